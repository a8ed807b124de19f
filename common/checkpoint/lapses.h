/*
 * What the journal says of one job's lapses, which are its hangs and crashes. It is a part of the
 * ledger.
 */
#ifndef NVL72_CHECKPOINT_LAPSES_H
#define NVL72_CHECKPOINT_LAPSES_H

#include "common/base/json.h"

#define EVENT_PACE "pace" /* what has been learnt of how the job makes progress */
#define EVENT_STRIKE "strike"

/* A run that has lasted this long has made progress, even if it has confirmed no checkpoint. */
#define PROGRESS_MS (3600 * INT64_C(1000))

/* A lapse's point is the time from the start of its run to the end of progress. It starts zeroed.
 */
struct lapses {
	bool gpus_have_worked;
	int64_t longest_pause_ms; /* that it has come back from */

	/* Since it last made progress: */
	uint32_t restarts;
	uint32_t hangs;

	int64_t crash_point_ms; /* of its last crash, if it has saved nothing since; else 0 */
	int64_t point_ms;	/* of its last lapse */
	char *suspect;		/* the node that that one pointed to, or NULL */

	char *accused; /* a suspect that the job has left, and that has no strike for it yet */
	bool accused_of_hang;
	int64_t proof_ms; /* it gets one when a run has made progress for this long */
};

void lapses_take_pace(struct lapses *lapses, json_object *event);
void lapses_put_pace(json_object *event, bool gpus_have_worked, int64_t longest_pause_ms);

/* A run has ended in a hang or a crash, as this event says. */
void lapses_take_end(struct lapses *lapses, json_object *event, bool is_hang);

/* The job has saved a checkpoint, or has been released from a hold. */
void lapses_start_anew(struct lapses *lapses);

void lapses_clear(struct lapses *lapses);

#endif
