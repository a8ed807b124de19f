#include "common/failover/mark.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/json.h"

/* With the format's version. */
#define PREFIX "nvl72 restart 1 "

char *mark_encode(const struct mark *mark)
{
	json_object *object = json_object_new_object();

	json_put_int(object, "job_id", mark->job_id);
	json_put_int(object, "run", mark->run);
	json_put_int(object, "until_s", mark->until_s);
	json_put_string(object, "without", mark->without);
	json_put_string(object, "reason", mark->reason);
	json_put_string(object, "cause", mark->cause ? mark->cause : "");
	json_put_string(object, "detail", mark->detail ? mark->detail : "");

	char *text = alloc_format(PREFIX "%s",
				  json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN));

	json_object_put(object);
	return text;
}

bool mark_decode(const char *text, struct mark *mark)
{
	*mark = (struct mark){0};
	if (!text || strncmp(text, PREFIX, strlen(PREFIX)) != 0)
		return false;

	json_object *object = json_tokener_parse(text + strlen(PREFIX));
	bool ok = true;

	*mark = (struct mark){
		.job_id = json_read_u32(object, "job_id", &ok),
		.run = json_read_u32(object, "run", &ok),
		.until_s = json_read_i64(object, "until_s", &ok),
		.without = alloc_string(json_read_string(object, "without", &ok)),
		.reason = alloc_string(json_read_string(object, "reason", &ok)),
		.cause = alloc_string(json_read_string(object, "cause", &(bool){true})),
		.detail = alloc_string(json_read_string(object, "detail", &(bool){true})),
	};
	json_object_put(object);
	if (!ok)
		mark_clear(mark);
	return ok;
}

void mark_clear(struct mark *mark)
{
	free(mark->without);
	free(mark->reason);
	free(mark->cause);
	free(mark->detail);
	*mark = (struct mark){0};
}
