/*
 * Telling srackd how a step ends. A batch step then stays open until srackd has decided, because
 * once Slurm has seen the script's exit the job is over, and its dependents have fired.
 */
#ifndef NVL72_SPANK_STEPD_ENDING_H
#define NVL72_SPANK_STEPD_ENDING_H

#include <slurm/spank.h>

#include "common/base/json.h"
#include "plugins/spank/stepd/owner.h"

void ending_prepare(spank_t spank, uint32_t job_id, uint32_t run, const struct identity *owner,
		    bool is_batch);

/* On the downlink's thread: srackd has sent this to the step's own run. */
void ending_receive(json_object *message);

void ending_note_task_exit(spank_t spank);

/* For a batch step. It may wait for minutes, though only while srackd asks it to. */
void ending_await_decision(spank_t spank);

#endif
