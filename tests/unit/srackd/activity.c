/* What the nodes see of their jobs' progress, and the evidence that they give of a hang. */
#include <stdio.h>

#include "tests/unit/srackd/site.h"
#include "tools/srackd/model/job.h"

void set_doing(uint32_t first, uint32_t last, enum doing doing)
{
	for (uint32_t n = first; n <= last; n++)
		host(n)->doing = doing;
}

void host_observe(struct host *host)
{
	const struct site_job *job = host->job;
	bool has_run = job && job->state == JOB_RUNNING;
	enum doing doing = has_run && !job->exited_ms ? host->doing : SLEEPS;
	struct gpu_load load = {true, doing == WORKS || doing == SPINS ? 100 : 0, doing == WORKS,
				0};
	struct process_reading reading = {.has_program = doing != SLEEPS,
					  .stopped = doing == IS_STOPPED};
	struct job_trace *trace = &host->job_trace;
	struct activity activity = {.job_count = has_run};
	json_object *message = message_create("activity");

	if (has_run && (trace->activity.job_id != job->id || trace->activity.run != job->run))
		*trace = (struct job_trace){.activity = {.job_id = job->id, .run = job->run}};
	if (activity_take_load(&host->gpu_trace, &load, now_ms()))
		trace->activity.worked_gpus = (1 << NODE_GPUS) - 1;
	activity_take_processes(trace, &reading, now_ms());
	memset(activity.gpus, activity_of_gpu(&host->gpu_trace, now_ms()), NODE_GPUS);
	activity.jobs[0] = trace->activity;
	activity_put(message, &activity);
	host_send(host, message);
}

void host_give_evidence(struct host *host, json_object *question)
{
	struct site_job *job = host->job;
	bool ok = true;
	const char *of = json_read_string(question, "of", &ok);

	if (!job || job->ignores_questions)
		return;

	json_object *answer = job_message("evidence", job->id, job->run);

	json_put_string(answer, "of", of);
	if (strcmp(of, "processes") == 0) {
		json_put_string(answer, "text",
				host->doing == IS_STOPPED ? "  1 stopped: python\n"
							  : "  1 running: python\n");
		json_put_bool(answer, "behind", host->is_behind);
	} else if (strcmp(of, "report") == 0) {
		snprintf(job->report, sizeof(job->report), "%s",
			 json_read_string(question, "text", &ok));
		json_put_string(answer, "text", "the evidence is in a file");
	}
	host_send(host, answer);
}
