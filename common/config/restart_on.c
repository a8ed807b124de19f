#include "common/config/restart_on.h"

#include <string.h>
#include <strings.h>

#include "common/base/duration.h"

/* A node takes a few seconds to notice that a job has stopped. */
#define LEAST_TIMEOUT_S 5

static bool is_word(const char *text, size_t length, const char *word)
{
	return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

const char *restart_parse_causes(const char *text, struct restart_options *options)
{
	options->has_causes = true;
	options->causes = 0;
	if (strcasecmp(text, "none") == 0)
		return NULL;
	do {
		size_t length = strcspn(text, ",");

		if (is_word(text, length, "hang"))
			options->causes |= RESTART_ON_HANG;
		else if (is_word(text, length, "crash"))
			options->causes |= RESTART_ON_CRASH;
		else
			return "is not one of hang, crash, hang,crash and none";
		text += length;
	} while (*text++);
	return NULL;
}

const char *restart_parse_timeout(const char *text, struct restart_options *options)
{
	options->hang_timeout_s = HANG_TIMEOUT_AUTO;
	if (strcasecmp(text, "auto") == 0)
		return NULL;
	options->hang_timeout_s = duration_parse(text);
	if (options->hang_timeout_s >= LEAST_TIMEOUT_S)
		return NULL;
	return "is neither auto nor a time from 5 seconds to a year, such as 90s, 30m or 1:30:00; "
	       "a plain number is minutes";
}

struct restart_options restart_options_in_force(struct restart_options job,
						struct restart_options site)
{
	if (!job.has_causes)
		job.causes = site.causes;
	if (!job.hang_timeout_s)
		job.hang_timeout_s = site.hang_timeout_s ? site.hang_timeout_s : HANG_TIMEOUT_AUTO;
	return job;
}

void restart_options_put(json_object *object, const struct restart_options *options)
{
	if (options->has_causes)
		json_put_int(object, "restart_on", options->causes);
	json_put_int(object, "hang_timeout_s", options->hang_timeout_s);
}

struct restart_options restart_options_read(json_object *object)
{
	struct restart_options options = {.has_causes = true};

	options.causes = json_read_u32(object, "restart_on", &options.has_causes);
	options.hang_timeout_s = json_read_u32(object, "hang_timeout_s", &(bool){true});
	return options;
}
