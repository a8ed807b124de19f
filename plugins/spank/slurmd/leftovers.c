#include "plugins/spank/slurmd/leftovers.h"

/* The order matters: Slurm's headers expect its build settings. */
// clang-format off
#include <config.h>
#include <src/common/slurm_protocol_api.h>
#include <src/common/stepd_api.h>
#include <src/slurmd/slurmd/slurmd.h>
// clang-format on

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/health/cut_off.h"
#include "common/slurm/release.h"
#include "plugins/node/identity.h"
#include "plugins/node/thread.h"

#define VISIT_MS 5000
#define SLURM_ABORTS_MS 2000
#define CLEAR_MS 120000
#define POLL_US 20000
#define RETRY_US 250000

/* A call on each slurmstepd of some jobs. It has a thread of its own, since one may be stuck. */
struct visit {
	struct job_ids jobs;
	bool aborts;
	_Atomic uint32_t job_id; /* of the last step that is there, or that has yet to answer */
	atomic_int users;
};

bool job_ids_contain(const struct job_ids *jobs, uint32_t id)
{
	for (uint32_t i = 0; i < jobs->count; i++) {
		if (jobs->at[i] == id)
			return true;
	}
	return false;
}

static void add_job(struct job_ids *jobs, uint32_t id)
{
	if (job_ids_contain(jobs, id))
		return;
	jobs->at = alloc_grow(jobs->at, jobs->count, sizeof(id));
	jobs->at[jobs->count++] = id;
}

/* By their sockets, which a step that has crashed leaves behind. */
static list_t *list_steps(void)
{
	char *spool = identity_spool_path(".");
	list_t *steps = stepd_available(spool, identity_node_name());

	free(spool);
	return steps ? steps : list_create(NULL);
}

static bool includes_this_node(const char *nodes)
{
	hostlist_t *list = hostlist_create(nodes);
	bool included = list && hostlist_find(list, identity_node_name()) >= 0;

	FREE_NULL_HOSTLIST(list);
	return included;
}

static bool ask_about(uint32_t job_id, struct leftover_facts *facts, struct diag *diag)
{
	job_info_msg_t *answer = NULL;

	if (slurm_load_job(&answer, release_job(job_id), SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
		return errno == ESLURM_INVALID_JOB_ID ||
		       diag_fail(diag, "cannot ask slurmctld about job %u: %s", job_id,
				 slurm_strerror(errno));
	for (uint32_t i = 0; i < answer->record_count; i++) {
		const job_info_t *job = &answer->job_array[i];

		if (job->job_id != job_id)
			continue;
		facts->running = IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job);
		facts->completing = IS_JOB_COMPLETING(job);
		facts->has_node = includes_this_node(job->nodes);
	}
	slurm_free_job_info_msg(answer);
	return true;
}

bool leftovers_find(bool paused, struct job_ids *leftovers, struct diag *diag)
{
	list_t *steps = list_steps();
	list_itr_t *each = list_iterator_create(steps);
	struct job_ids jobs = {0};
	bool answered = true;

	/* slurmctld knows nothing of a step of srun --no-allocate. */
	for (const step_loc_t *step; (step = list_next(each));) {
		if (step->step_id.job_id && step->step_id.job_id < MIN_NOALLOC_JOBID)
			add_job(&jobs, step->step_id.job_id);
	}
	list_destroy(steps);
	*leftovers = (struct job_ids){0};
	for (uint32_t i = 0; answered && i < jobs.count; i++) {
		struct leftover_facts facts = {.paused = paused};

		answered = ask_about(jobs.at[i], &facts, diag);
		if (answered && cut_off_is_leftover(&facts))
			add_job(leftovers, jobs.at[i]);
	}
	free(jobs.at);
	if (!answered) {
		free(leftovers->at);
		*leftovers = (struct job_ids){0};
	}
	return answered;
}

static void leave(struct visit *visit)
{
	if (atomic_fetch_sub(&visit->users, 1) > 1)
		return;
	free(visit->jobs.at);
	free(visit);
}

static void visit_step(struct visit *visit, step_loc_t *step)
{
	uint32_t earlier = atomic_exchange(&visit->job_id, step->step_id.job_id);
	int fd = stepd_connect(step->directory, step->nodename, &step->step_id,
			       &step->protocol_version);

	if (fd < 0) {
		visit->job_id = earlier;
		return;
	}
	if (visit->aborts) {
		slurm_info("nvl72: killing a step of job %u, which no longer runs on this node",
			   step->step_id.job_id);
		stepd_signal_container(fd, step->protocol_version, SIG_ABORT, 0, NULL, getuid());
	}
	close(fd);
}

static void *run_visit(void *data)
{
	struct visit *visit = data;
	list_t *steps = list_steps();
	list_itr_t *each = list_iterator_create(steps);

	for (step_loc_t *step; (step = list_next(each));) {
		if (job_ids_contain(&visit->jobs, step->step_id.job_id))
			visit_step(visit, step);
	}
	list_destroy(steps);
	leave(visit);
	return NULL;
}

/* Returns one of the jobs that may still have a step, or 0. */
static uint32_t visit_steps(const struct job_ids *jobs, bool aborts, int64_t until_ms)
{
	if (!jobs->count)
		return 0;

	struct visit *visit = alloc_array(1, sizeof(*visit));

	for (uint32_t i = 0; i < jobs->count; i++)
		add_job(&visit->jobs, jobs->at[i]);
	visit->aborts = aborts;
	visit->users = 2;

	bool started = thread_start("nvl72-leftovers", run_visit, visit);

	if (!started)
		visit->users = 1;
	while (visit->users > 1 && monotonic_ms() < until_ms)
		usleep(POLL_US);

	bool ended = started && visit->users == 1;
	uint32_t job_id = visit->job_id;

	leave(visit);
	return ended || job_id ? job_id : jobs->at[0];
}

/* Returns as visit_steps() does. */
static uint32_t await_end(const struct job_ids *jobs, int64_t until_ms)
{
	uint32_t job_id = visit_steps(jobs, false, until_ms + VISIT_MS);

	while (job_id && monotonic_ms() < until_ms) {
		usleep(RETRY_US);
		job_id = visit_steps(jobs, false, until_ms + VISIT_MS);
	}
	return job_id;
}

/*
 * slurmctld aborts the jobs that a node should not have registered, and only that makes slurmd
 * forget them. It would otherwise take a later run here for a duplicate, and have the node drained.
 */
void leftovers_abort(const struct job_ids *leftovers)
{
	if (!leftovers->count)
		return;
	send_registration_msg(SLURM_SUCCESS);
	if (await_end(leftovers, monotonic_ms() + SLURM_ABORTS_MS))
		visit_steps(leftovers, true, monotonic_ms() + VISIT_MS);
}

bool leftovers_clear(struct diag *diag)
{
	int64_t until_ms = monotonic_ms() + CLEAR_MS;
	struct job_ids leftovers;
	struct diag attempt = {0};

	while (!leftovers_find(false, &leftovers, &attempt)) {
		if (monotonic_ms() >= until_ms)
			return diag_fail(diag, "%s", attempt.error);
		sleep(1);
	}

	leftovers_abort(&leftovers);

	uint32_t job_id = await_end(&leftovers, until_ms);

	free(leftovers.at);
	return !job_id || diag_fail(diag, "a step of job %u does not end", job_id);
}
