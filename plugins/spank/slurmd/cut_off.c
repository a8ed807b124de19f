#include "plugins/spank/slurmd/cut_off.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "plugins/node/linked.h"
#include "plugins/node/thread.h"
#include "plugins/node/uplink.h"
#include "plugins/spank/slurmd/contacts.h"
#include "plugins/spank/slurmd/pause.h"
#include "plugins/spank/slurmd/relay.h"

#define REST_US 250000
#define PAUSED_TRY_MS 1000
#define ASK_AGAIN_S 2

/* A srackd that does not answer in this time is away, and sets no node DOWN. */
#define SETTLE_MS 15000

static json_object *_Atomic new_terms;
static atomic_bool settled;

/* For the watching thread alone. */
static struct {
	struct link_site site;
	struct contacts contacts;
	int64_t reached_ms;
	uint32_t failed_tries;
} watch;

void cut_off_take_terms(json_object *message)
{
	json_object *copy = NULL;

	/* json-c's counts of references are not for two threads. */
	if (json_object_deep_copy(message, &copy, NULL) == 0)
		json_object_put(atomic_exchange(&new_terms, copy));
}

void cut_off_take_settled(void)
{
	settled = true;
}

static void note_contact(int64_t at_ms)
{
	if (at_ms <= watch.reached_ms)
		return;
	watch.reached_ms = at_ms;
	watch.failed_tries = 0;
}

static bool try_contacts(int64_t timeout_ms)
{
	int64_t began_ms = monotonic_ms();
	enum contact_result result = contacts_try(&watch.contacts, timeout_ms);

	if (result == CONTACT_MADE)
		note_contact(began_ms);
	watch.failed_tries += result == CONTACT_FAILED;
	return result == CONTACT_MADE;
}

/* srackd may be about to set the node DOWN, which would outdate what slurmctld says now. */
static void wait_for_srackd(void)
{
	int64_t until_ms = monotonic_ms() + SETTLE_MS;

	settled = false;
	uplink_reconnect();
	while (!settled && monotonic_ms() < until_ms) {
		uplink_send(message_create("paused"));
		usleep(REST_US);
	}
}

/* Returns once slurmctld has said which jobs have left the node. */
static struct job_ids wait_for_network(void)
{
	struct job_ids leftovers;

	for (bool complained = false;; complained = true) {
		struct diag diag = {0};

		while (!try_contacts(PAUSED_TRY_MS))
			pause_include_new(true);
		pause_include_new(false);
		wait_for_srackd();
		if (leftovers_find(true, &leftovers, &diag))
			return leftovers;
		if (!complained)
			slurm_info("nvl72: the steps stay paused: %s", diag.error);
		sleep(ASK_AGAIN_S);
	}
}

static void pause_until_connected(int64_t silent_ms)
{
	if (!pause_begin()) {
		sleep(ASK_AGAIN_S);
		return;
	}
	slurm_error(
		"nvl72: pausing all steps: this node has reached neither the controller nor its "
		"rack for %.1f s",
		(double)silent_ms / 1000);

	struct job_ids leftovers = wait_for_network();

	leftovers_abort(&leftovers);
	pause_end(&leftovers);
	slurm_info("nvl72: connected again: the steps of %u jobs are killed, and any others go on",
		   leftovers.count);
	free(leftovers.at);
	note_contact(monotonic_ms());
}

/* With a long DeadAfter, what counts is how things stood when the silence began. */
static bool is_srackd_expected(void)
{
	if (!watch.contacts.dead_after_ms)
		return false;
	return (watch.reached_ms && watch.reached_ms == uplink_heard_ms()) || linked_lately();
}

static struct cut_off_facts gather_facts(void)
{
	note_contact(uplink_heard_ms());
	return (struct cut_off_facts){
		.dead_after_ms = watch.contacts.dead_after_ms,
		.srackd_expected = is_srackd_expected(),
		.has_steps = relay_has_steps(),
		.peer_count = watch.contacts.peer_count,
		.silent_ms = monotonic_ms() - watch.reached_ms,
		.failed_tries = watch.failed_tries,
	};
}

static void *run_watch(void *unused)
{
	(void)unused;
	contacts_load(&watch.contacts);
	/* An earlier slurmd may have paused the steps, so the tries alone decide. */
	note_contact(monotonic_ms() - watch.contacts.dead_after_ms);
	for (;;) {
		json_object *terms = atomic_exchange(&new_terms, NULL);

		if (terms)
			contacts_take(&watch.contacts, terms, &watch.site);
		json_object_put(terms);

		struct cut_off_facts facts = gather_facts();

		switch (cut_off_next_step(&facts)) {
		case CUT_OFF_REST:
			watch.failed_tries = 0;
			usleep(REST_US);
			break;
		case CUT_OFF_TRY:
			try_contacts(cut_off_try_ms(&facts));
			break;
		case CUT_OFF_PAUSE:
			pause_until_connected(facts.silent_ms);
			break;
		}
	}
	return NULL;
}

void cut_off_start(void)
{
	/* The uplink has reported any error. */
	if (link_site_load(&watch.site, &(struct diag){0}))
		thread_start("nvl72-cut-off", run_watch, NULL);
}
