/* The jobs' batch steps, and the programs in them. */
#include <stdio.h>

#include "tests/unit/srackd/site.h"
#include "tools/srackd/model/job.h"

#define SAVE_MS 2000
#define KEPT_OPEN_MS 8000

struct host *batch_host(const struct site_job *job)
{
	return &site.hosts[__builtin_ctz(job->nodes)];
}

void step_register(struct site_job *job)
{
	json_object *message = job_message("register", job->id, job->run);

	json_put_int(message, "step_id", SLURM_BATCH_SCRIPT);
	checkpoint_options_put(message, &job->options);
	host_send(batch_host(job), message);
}

void step_confirm(struct site_job *job, const char *path)
{
	json_object *message = job_message("confirm", job->id, job->run);

	json_put_string(message, "path", path);
	host_send(batch_host(job), message);
}

void step_exit(struct site_job *job, int code)
{
	json_object *message = job_message("exiting", job->id, job->run);

	job->exited_ms = now_ms();
	job->exit_code = code;
	json_put_bool(message, "succeeded", code == 0);
	host_send(batch_host(job), message);
}

static void end_step(struct site_job *job)
{
	slurm_end_job(job, job->exit_code ? JOB_FAILED : JOB_COMPLETE);
}

static void take_signal(struct site_job *job)
{
	json_object *message = job_message("signalled", job->id, job->run);

	job->times_asked++;
	if (job->program != HANGS && job->program != HAS_NO_HANDLER)
		job->saving_until_ms = now_ms() + SAVE_MS;
	json_put_int(message, "signalled", job->program != HAS_NO_HANDLER);
	json_put_int(message, "unhandled", job->program == HAS_NO_HANDLER);
	host_send(batch_host(job), message);
}

void step_receive(struct site_job *job, json_object *message)
{
	bool ok = true;

	if (json_read_u32(message, "job_id", &ok) != job->id ||
	    !runs(job, json_read_u32(message, "run", &ok)))
		return;
	if (message_is(message, "checkpoint"))
		take_signal(job);
	else if (message_is(message, "release"))
		end_step(job);
	else if (message_is(message, "registered"))
		snprintf(job->resumed_from, sizeof(job->resumed_from), "%s",
			 json_read_string(message, "last_checkpoint", &ok));
}

static void end_saving(struct site_job *job)
{
	char path[32];

	job->saving_until_ms = 0;
	snprintf(path, sizeof(path), "/saved/%u", ++job->saves);
	if (job->program == SAVES_AND_EXITS)
		step_exit(job, 0);
	else if (job->program == SAVES_AND_REQUEUES)
		slurm_requeue_job(job);
	else
		step_confirm(job, path);
}

void steps_tick(void)
{
	for (struct site_job *job = site.jobs; job < site.jobs + site.job_count; job++) {
		if (job->state != JOB_RUNNING || batch_host(job)->frozen)
			continue;
		if (job->exited_ms && ms_since(job->exited_ms) >= KEPT_OPEN_MS)
			end_step(job);
		else if (job->saving_until_ms && now_ms() >= job->saving_until_ms)
			end_saving(job);
	}
}
