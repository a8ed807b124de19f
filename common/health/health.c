#include "common/health/health.h"

#include <stdarg.h>
#include <stdio.h>

static bool is_worse(const struct health *a, const struct health *b)
{
	if (a->verdict != b->verdict)
		return a->verdict > b->verdict;
	if (a->breaking != b->breaking)
		return a->breaking;
	return a->doubtful && !b->doubtful;
}

void health_merge(struct health *health, const struct health *other)
{
	bool breaking = health->breaking || other->breaking;

	if (is_worse(other, health))
		*health = *other;
	health->breaking = breaking;
}

void health_note(struct health *health, struct finding finding, const char *format, ...)
{
	struct health found = {finding.verdict, true, finding.breaking, CAUSE(finding.cause), ""};
	va_list args;

	va_start(args, format);
	vsnprintf(found.evidence, sizeof(found.evidence), format, args);
	va_end(args);
	health_merge(health, &found);
}

void health_put(json_object *object, const struct health *health)
{
	json_put_int(object, "verdict", health->verdict);
	json_put_string(object, "evidence", health->evidence);
	json_put_string(object, "cause", cause_name(health->cause).text);
	json_put_bool(object, "doubtful", health->doubtful);
	json_put_bool(object, "breaking", health->breaking);
}

struct health health_read(json_object *object, bool *ok)
{
	uint32_t verdict = json_read_u32(object, "verdict", ok);
	bool is_recent = true;
	struct health health = {
		.doubtful = json_read_bool(object, "doubtful", &is_recent) || verdict,
		.breaking = json_read_bool(object, "breaking", &is_recent),
		.cause = cause_named(json_read_string(object, "cause", &is_recent)),
	};

	if (!is_recent)
		health.cause = CAUSE(CAUSE_GPU);
	if (verdict <= VERDICT_FAULT)
		health.verdict = (enum verdict)verdict;
	else
		*ok = false;
	snprintf(health.evidence, sizeof(health.evidence), "%s",
		 json_read_string(object, "evidence", ok));
	return health;
}
