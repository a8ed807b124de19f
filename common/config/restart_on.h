/*
 * What a job restarts for beside hardware faults: its --restart-on and --hang-timeout, and the
 * site's RestartOn and HangTimeout.
 */
#ifndef NVL72_CONFIG_RESTART_ON_H
#define NVL72_CONFIG_RESTART_ON_H

#include "common/base/json.h"

#define RESTART_ON_HANG 1U
#define RESTART_ON_CRASH 2U

#define HANG_TIMEOUT_AUTO UINT32_MAX

/* All zero if neither was given. */
struct restart_options {
	bool has_causes;
	uint32_t causes; /* a set */
	uint32_t hang_timeout_s;
};

/* Each returns NULL, or what is wrong with the value, in words that follow it. */
const char *restart_parse_causes(const char *text, struct restart_options *options);
const char *restart_parse_timeout(const char *text, struct restart_options *options);

/* The job's options, with the site's for those that it has not given. */
struct restart_options restart_options_in_force(struct restart_options job,
						struct restart_options site);

/* A node of an earlier release sends none. */
void restart_options_put(json_object *object, const struct restart_options *options);
struct restart_options restart_options_read(json_object *object);

#endif
