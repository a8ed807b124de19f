/*
 * The list of failovers under way, one for each job that is being restarted after a node failure.
 * Slurm's job and node write locks guard it.
 */
#ifndef NVL72_FAILOVER_STATE_H
#define NVL72_FAILOVER_STATE_H

#include "plugins/ctld/racks.h"

#include "common/base/clock.h"
#include "common/failover/record.h"

/* Steps that a crashed controller may have started and forgotten. */
#define FORGOTTEN_STEPS 32

enum phase {
	PHASE_HOLDING,	/* from the fault until the new run has its nodes */
	PHASE_WATCHING, /* then, until no crash or late message can undo that */
};

struct failover {
	struct failover *next;
	struct failover_record record;
	enum phase phase;
	bitstr_t *previous;   /* the nodes that the job ran on */
	bitstr_t *failed;     /* those, or held ones, that have gone down or been drained */
	bitstr_t *held;	      /* the nodes that are kept free for it */
	bool has_replacement; /* `held` is a whole new allocation, not just the survivors */
	struct aborter *aborter;
	uint64_t record_version; /* the one that must be on disk before the next step */
	time_t revoked_at;	 /* the last second in which credentials may have been revoked */
	bool end_time_set;

	/* On the monotonic clock: */
	int64_t began_ms;
	int64_t recorded_ms;
	int64_t planned_ms;
	int64_t aborted_ms;
	int64_t not_before_ms;
	int64_t awaited_since_ms;  /* 0 until only a silent node delays the restart */
	int64_t no_place_since_ms; /* 0 until a restart fails */
	int64_t restarted_ms;
};

/* The oldest failover, or NULL. `next` leads through the rest, in the order of their faults. */
struct failover *failovers_first(void);
struct failover *failovers_find(uint32_t job_id);

/*
 * Adds a failover for a job that ran on the nodes `previous`. It takes over the record and the
 * bitmap.
 */
struct failover *failovers_add(struct failover_record *record, bitstr_t *previous);

/* Releases its nodes and forgets it. */
void failovers_remove(struct failover *failover);

/* Forgets all without touching a node: the controller has read its nodes anew. */
void failovers_forget(void);

/*
 * Has the record of every failover written to disk. If `changed` is not NULL, that failover's next
 * step waits for the write.
 */
void failovers_save(struct failover *changed);

/* Adds the failover's nodes that have gone out, and notes those that are back. True if any. */
bool failover_note_outages(struct failover *failover);

void failovers_list_holds(struct rack_state *state);

#endif
