#include "tools/srackd/jobs/evacuate.h"

#include "common/base/number.h"
#include "common/racks/roles.h"
#include "tools/srackd/jobs/checkpoints.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/journal.h"
#include "tools/srackd/slurmctld/poll.h"
#include "tools/srackd/slurmctld/requests.h"

#define FRESH_RACKS_MS 2000

static bool is_hopeless(const struct job *job)
{
	const struct ledger_job *known = ledger_find(journal_ledger(), job->id);

	return world_policy()->max_failovers && known &&
	       known->faults_without_progress >= world_policy()->max_failovers;
}

static void hold_job_in_slurm(struct job *job)
{
	static const char format[] =
		"job %u is held: it has failed over %u times without a new "
		"checkpoint (MaxFailovers); 'scontrol release' lets it run again";

	journal_add(job_event(event_create("held", format, job->id, world_policy()->max_failovers),
			      job->id, job->slurm.user));
	request_job_notice(job->id, format, job->id, world_policy()->max_failovers);
	request_requeue(job, END_FAULT, true);
}

void evacuate_hold_hopeless_jobs(const struct node *node)
{
	for (uint32_t i = 0; i < job_count(); i++) {
		struct job *job = job_at(i);

		for (uint32_t n = 0; n < job->slurm.node_count; n++) {
			if (job->slurm.nodes[n] == node && job->slurm.requeueable &&
			    !job->requeue.asked && is_hopeless(job))
				hold_job_in_slurm(job);
		}
	}
}

static uint32_t count_free(const struct rack *rack)
{
	return roles_count(rack, world_racks()->state.roles, ROLE_IDLE) +
	       roles_count(rack, world_racks()->state.roles, ROLE_SPARE) +
	       roles_count(rack, world_racks()->state.roles, ROLE_LENT);
}

/* Whether the node's rack has spares for the job's retired nodes, or another has room for all. */
static bool has_somewhere_to_go(const struct job *job, const struct node *node)
{
	const struct cluster *cluster = world_racks()->cluster;
	uint32_t in_rack = 0, leaving = 0;

	for (uint32_t n = 0; n < job->slurm.node_count; n++) {
		in_rack += job->slurm.nodes[n]->slurm.rack == node->slurm.rack;
		leaving += job->slurm.nodes[n]->slurm.rack == node->slurm.rack &&
			   node_is_out(job->slurm.nodes[n]);
	}
	for (uint32_t r = 0; node->slurm.rack >= 0 && r < cluster->rack_count; r++) {
		if ((int32_t)r == node->slurm.rack
			    ? count_free(&cluster->racks[r]) >= leaving
			    : min_u32(count_free(&cluster->racks[r]),
				      minus_u32(cluster->racks[r].slice_nodes,
						roles_count_used(&cluster->racks[r],
								 world_racks()->state.roles))) >=
				      in_rack)
			return true;
	}
	return false;
}

/* A job that still runs is not stopped just to wait in the queue. */
static bool may_begin_swap(struct job *job, const struct node *node)
{
	if (ms_since(world_racks_ms()) > FRESH_RACKS_MS) {
		poll_racks_soon();
		if (!job->evacuation.deferred)
			poll_soon();
		return false;
	}
	if (has_somewhere_to_go(job, node))
		return true;
	if (!job->evacuation.deferred)
		journal_add(job_event(event_create("swap_deferred",
						   "job %u stays on %s until a spare is free",
						   job->id, node->name),
				      job->id, job->slurm.user));
	job->evacuation.deferred = true;
	return false;
}

/* A program should not save from a GPU that may be broken. */
static bool may_have_fault(const struct job *job)
{
	for (uint32_t n = 0; n < job->slurm.node_count; n++) {
		const struct node *node = job->slurm.nodes[n];

		if (node->xids.unjudged || node->verdict.pending >= VERDICT_FAULT)
			return true;
	}
	return false;
}

static void swap(struct job *job, const struct node *node)
{
	if (job->checkpoint.swap_ready) {
		request_requeue(job, END_SWAP, false);
	} else if (job->checkpoint.request.why != WHY_SWAP && !job->slurm.suspended &&
		   checkpoints_know_options(job) && !may_have_fault(job) &&
		   may_begin_swap(job, node)) {
		checkpoints_ask(job, WHY_SWAP);
	}
}

void evacuate_tick(void)
{
	for (uint32_t i = 0; i < job_count(); i++) {
		struct job *job = job_at(i);
		const struct node *node =
			job->requeue.asked || !job->slurm.requeueable ? NULL : job_worst_node(job);

		if (!node) {
			checkpoints_forget_swap(job);
		} else if (node_applied_verdict(node) < VERDICT_FAULT) {
			swap(job, node);
		} else if (node_is_down(node)) {
			continue; /* Slurm has seen to it */
		} else if (is_hopeless(job)) {
			hold_job_in_slurm(job);
		} else {
			request_requeue(job, END_FAULT, false);
		}
	}
}
