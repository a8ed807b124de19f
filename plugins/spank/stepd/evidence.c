#include "plugins/spank/stepd/evidence.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/node/thread.h"
#include "plugins/spank/stepd/downlink.h"
#include "plugins/spank/stepd/job_vars.h"
#include "plugins/spank/stepd/nccl.h"
#include "plugins/spank/stepd/step_record.h"

static struct {
	const struct identity *owner;
	char *folder;
	uint16_t nccl_port;

	/* Whoever has set `busy` owns the rest. */
	atomic_bool busy;
	char *nccl_report;
	char *path, *text;
	int error;
} evidence;

void evidence_prepare(spank_t spank, const struct identity *owner)
{
	evidence.owner = owner;
	evidence.folder = alloc_string(step_record_folder(spank));
	evidence.nccl_port = nccl_port(job_var(spank, "NCCL_RAS_ADDR"));
}

static void answer(const char *question, json_object *message)
{
	json_put_string(message, "of", question);
	evidence.busy = false;
	downlink_send(message);
}

static void *ask_nccl(void *unused)
{
	json_object *message = downlink_message("evidence");
	struct ras_rank laggard;

	(void)unused;
	free(evidence.nccl_report);
	evidence.nccl_report = nccl_ask(evidence.nccl_port, evidence.owner->user, &laggard);
	json_put_string(message, "host", laggard.host);
	json_put_int(message, "pid", laggard.pid);
	answer("nccl", message);
	return NULL;
}

/* It never replaces a file, nor follows a link in the file's place. */
static void write_file(void *unused)
{
	FILE *file = fopen(evidence.path, "wxe");
	const char *nccl = evidence.nccl_report;

	(void)unused;
	if (file)
		fprintf(file, "%s\nNCCL's RAS report:\n%s", evidence.text,
			nccl && *nccl ? nccl : "none\n");
	evidence.error = file && fclose(file) == 0 ? 0 : errno;
}

static void *write_report(void *unused)
{
	json_object *message = downlink_message("evidence");
	bool ok = true;

	(void)unused;
	evidence.path = alloc_format("%s/nvl72-hang.%u.%u.txt", evidence.folder,
				     json_read_u32(message, "job_id", &ok),
				     json_read_u32(message, "run", &ok));
	evidence.error = EPERM;
	owner_call(evidence.owner, write_file, NULL);

	char *outcome = evidence.error
				? alloc_format("the evidence could not be written to %.250s: %s",
					       evidence.path, strerror(evidence.error))
				: alloc_format("the evidence is in %.350s", evidence.path);

	json_put_string(message, "text", outcome);
	free(outcome);
	free(evidence.path);
	answer("report", message);
	return NULL;
}

void evidence_take_question(json_object *question)
{
	bool ok = true;
	bool is_for_nccl = strcmp(json_read_string(question, "of", &ok), "nccl") == 0;

	if (atomic_exchange(&evidence.busy, true))
		return;
	alloc_replace(&evidence.text, json_read_string(question, "text", &ok));
	if (!thread_start("nvl72-evidence", is_for_nccl ? ask_nccl : write_report, NULL))
		evidence.busy = false;
}
