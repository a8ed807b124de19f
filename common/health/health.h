/* What is wrong with a node now: the worst of all that has been found. */
#ifndef NVL72_HEALTH_HEALTH_H
#define NVL72_HEALTH_HEALTH_H

#include "common/base/json.h"
#include "common/health/cause.h"
#include "common/health/verdict.h"

struct health {
	enum verdict verdict; /* VERDICT_NONE also while a grace period runs */
	bool doubtful;	      /* something is wrong, so the node is not used as a spare */
	bool breaking;	      /* something is wrong that can end a program */
	struct cause cause;
	char evidence[REASON_SIZE];
};

/* What one finding comes to. */
struct finding {
	enum cause_kind cause;
	enum verdict verdict;
	bool breaking;
};

/* The node is doubtful from then on, and the evidence is that of the worst finding. */
void health_note(struct health *health, struct finding finding, const char *format, ...)
	PRINTF_LIKE(3, 4);

void health_merge(struct health *health, const struct health *other);

void health_put(json_object *object, const struct health *health);

/* A node of the first release gives only a verdict and its evidence. */
struct health health_read(json_object *object, bool *ok);

#endif
