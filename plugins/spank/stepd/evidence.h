/* The batch step's part in the evidence of a hang: it asks NCCL, and writes the report. */
#ifndef NVL72_SPANK_STEPD_EVIDENCE_H
#define NVL72_SPANK_STEPD_EVIDENCE_H

#include <slurm/spank.h>

#include "common/base/json.h"
#include "plugins/spank/stepd/owner.h"

/* The owner must last. */
void evidence_prepare(spank_t spank, const struct identity *owner);

/* Answers an "evidence" message on a thread of its own, unless the last one is still at work. */
void evidence_take_question(json_object *question);

#endif
