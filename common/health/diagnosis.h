/*
 * What a node's symptoms come to. A symptom makes the node doubtful at once, and becomes a verdict
 * when it has outlasted its grace period. A part that has not worked since the driver started gets
 * longer, or is left to the comparison with the rack.
 */
#ifndef NVL72_HEALTH_DIAGNOSIS_H
#define NVL72_HEALTH_DIAGNOSIS_H

#include "common/health/health.h"
#include "common/health/symptoms.h"

struct health diagnose(const struct symptoms *symptoms, int64_t now_ms);

#endif
