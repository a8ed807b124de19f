#include "tools/srackd/health/incidents.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/base/number.h"
#include "tools/srackd/health/hits.h"
#include "tools/srackd/health/take_out.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/journal.h"

#define GATHER_MS 1000

/* While fatal link errors reach one node after another, the gathering goes on. */
#define SPREAD_MS 700
#define LONGEST_GATHER_MS 5000

/* For this long after a fault, errors on its rack's links are put down to it. */
#define AFTERMATH_MS 4000

/* A timeout follows the error of a program within this time. */
#define PROGRAM_ERROR_MS 60000

/* Past each number, only Xids that can restart a job, and then only those that can condemn a node,
 * are kept. */
#define MANY_SIGHTINGS 128
#define MORE_SIGHTINGS 320
#define MAX_SIGHTINGS 512

/* So many fit into an event's text. */
#define LISTED_IN_ORDER 12

struct incident {
	LIST_ENTRY(incident) entry;
	const struct node *first; /* stands for its rack or, outside the racks, for itself */
	int64_t opened_ms;	  /* 0: judged, and in its aftermath */
	int64_t judge_at_ms;
	int64_t blamed_ms;
	uint32_t broken_nodes; /* that have had a fatal link error */
	struct sighting sightings[MAX_SIGHTINGS];
	struct node *nodes[MAX_SIGHTINGS];
	int64_t logged_ms[MAX_SIGHTINGS];
	uint32_t count;
};

static LIST_HEAD(, incident) incidents = LIST_HEAD_INITIALIZER(incidents);
static uint32_t counts[INCIDENTS_LAST_COUNTED + 1][XID_CLASSES];

static struct incident *incident_of(const struct node *node)
{
	struct incident *incident;

	LIST_FOREACH(incident, &incidents, entry)
	{
		if (incident->first == node ||
		    (node->slurm.rack >= 0 && incident->first->slurm.rack == node->slurm.rack))
			return incident;
	}
	return NULL;
}

static uint32_t room_for(enum xid_class class)
{
	if (class >= XID_DEGRADED)
		return MAX_SIGHTINGS;
	return class == XID_RESTART ? MORE_SIGHTINGS : MANY_SIGHTINGS;
}

static bool has_broken_link(const struct incident *incident, const struct node *node)
{
	for (uint32_t i = 0; i < incident->count; i++) {
		if (incident->nodes[i] == node && incident->sightings[i].xid.fatal_link)
			return true;
	}
	return false;
}

static struct incident *open_incident(const struct node *node, const struct xid *xid)
{
	struct incident *incident = incident_of(node);

	if (!incident) {
		incident = alloc_array(1, sizeof(*incident));
		incident->first = node;
		LIST_INSERT_HEAD(&incidents, incident, entry);
	}
	if (!incident->opened_ms) {
		incident->opened_ms = now_ms();
		incident->judge_at_ms = now_ms() + GATHER_MS;
	}
	if (xid->fatal_link && !has_broken_link(incident, node) && incident->broken_nodes++ &&
	    ms_since(incident->opened_ms) < LONGEST_GATHER_MS &&
	    incident->judge_at_ms < now_ms() + SPREAD_MS)
		incident->judge_at_ms = now_ms() + SPREAD_MS;
	return incident;
}

/* Returns false if there is no room. */
static bool add_sighting(struct incident *incident, struct node *node, const struct xid *xid,
			 int64_t logged_ms)
{
	uint32_t number = incident->count;

	for (uint32_t i = incident->count; i-- > 0;) {
		struct xid *earlier = &incident->sightings[i].xid;

		if (incident->nodes[i] != node)
			continue;
		number = i;
		if (earlier->number != xid->number || earlier->gpu != xid->gpu)
			continue;
		/* NVML and the kernel log report the same error, and only the log has its severity.
		 */
		if (xid_classify(xid) > xid_classify(earlier) ||
		    (xid->link_note && !earlier->link_note && !earlier->fatal_link))
			*earlier = *xid;
		return true;
	}
	if (incident->count >= room_for(xid_classify(xid)))
		return false;
	incident->logged_ms[incident->count] = logged_ms;
	incident->nodes[incident->count] = node;
	incident->sightings[incident->count++] = (struct sighting){.node = number, .xid = *xid};
	return true;
}

void incidents_add(struct node *node, const struct xid *reported, int64_t age_ms)
{
	struct xid xid = *reported;

	if (xid_classify(&xid) == XID_APPLICATION)
		node->xids.program_error_ms = now_ms() - age_ms;
	xid.action = xid_rules_action(&world_policy()->xids, xid.number);
	if (!add_sighting(open_incident(node, &xid), node, &xid, now_ms() - age_ms))
		return;
	node->xids.unjudged |= xid_classify(&xid) >= XID_DEGRADED;
	node->xids.may_hit |= xid_classify(&xid) == XID_RESTART;
}

static uint32_t rack_size(const struct incident *incident)
{
	int32_t rack = incident->first->slurm.rack;

	return rack < 0 ? 1 : world_racks()->cluster->racks[rack].node_count;
}

static bool is_rack_wide(const struct incident *incident)
{
	return incident->first->slurm.rack >= 0 &&
	       verdict_is_rack_wide(incident->broken_nodes, rack_size(incident));
}

/* The culprits' Xids go first, since the text has room for only some. */
static void list_sightings(const struct incident *incident, char *text, size_t size)
{
	char xid[REASON_SIZE];

	for (uint32_t pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; i < incident->count; i++) {
			bool goes_first = incident->count < LISTED_IN_ORDER ||
					  incident->sightings[i].verdict ||
					  xid_classify(&incident->sightings[i].xid) == XID_UNKNOWN;

			if (goes_first == pass)
				continue;
			verdict_describe_xid(xid, sizeof(xid), &incident->sightings[i].xid);
			snprintf(text + strlen(text), size - strlen(text), "%s%s %s",
				 *text ? ", " : "", incident->nodes[i]->name, xid);
		}
	}
}

static json_object *create_event(const struct incident *incident, const struct names *culprits,
				 const char *blamed)
{
	char text[800] = "";

	list_sightings(incident, text, sizeof(text));
	if (is_rack_wide(incident) && culprits->count)
		return event_create("incident",
				    "the NVLink of rack %s has failed, as when a switch tray does, "
				    "so %s are out: %s",
				    world_racks()->cluster->racks[incident->first->slurm.rack].name,
				    blamed, text);
	if (culprits->count > 1)
		return event_create("incident", "%s are to blame: %s", blamed, text);
	return event_create("incident", "%s is to blame: %s", culprits->count ? blamed : "no node",
			    text);
}

static void journal_incident(const struct incident *incident, const struct names *culprits)
{
	char *blamed = names_compress(culprits->name, culprits->count);
	json_object *event = create_event(incident, culprits, blamed);
	struct names nodes = {0};

	for (uint32_t i = 0; i < incident->count; i++) {
		if (incident->sightings[i].node == i)
			names_add(&nodes, incident->nodes[i]->name);
	}
	names_sort(&nodes);
	json_put_string(event, "blamed", blamed);
	json_put_names(event, "nodes", nodes.name, nodes.count);
	json_put_int(event, "xids", incident->count);
	journal_add(event);
	names_clear(&nodes);
	free(blamed);
}

static void add_context(struct node *node, struct xid *xid, int64_t logged_ms)
{
	int64_t error_ms = node->xids.program_error_ms;

	xid->after_program_error = error_ms && logged_ms - error_ms < PROGRAM_ERROR_MS;
	if (xid_classify(xid) >= XID_RESTART && !world_policy()->observe_only)
		xid->follows_job = hits_blame_job(node, xid, logged_ms);
}

static void remember(struct node *node, const struct xid *xid, int64_t logged_ms)
{
	struct xid_hit hit = {*xid, logged_ms, now_ms()}, *hits = node->xids.hits;
	enum xid_class class = xid_classify(xid);

	counts[min_u32(xid->number, INCIDENTS_LAST_COUNTED)][class]++;
	node->xids.unjudged = node->xids.may_hit = false;
	/* A recovery action names no cause. */
	if (class >= XID_DEGRADED &&
	    (xid->number != XID_RECOVERY_ACTION || node->xids.serious.judged_ms != now_ms()))
		node->xids.serious = hit;
	if (class != XID_RESTART)
		return;
	memmove(hits + 1, hits, (NODE_KEPT_HITS - 1) * sizeof(hit));
	hits[0] = hit;
	hits_note(node, &hit);
}

static void judge(struct incident *incident)
{
	bool explained =
		incident->blamed_ms && incident->opened_ms - incident->blamed_ms < AFTERMATH_MS;
	bool only_echoes = explained;
	struct names culprits = {0};
	char evidence[REASON_SIZE];

	for (uint32_t i = 0; i < incident->count; i++)
		add_context(incident->nodes[i], &incident->sightings[i].xid,
			    incident->logged_ms[i]);
	verdict_judge_incident(incident->sightings, incident->count, explained);
	for (uint32_t i = 0; i < incident->count; i++) {
		const struct sighting *sighting = &incident->sightings[i];
		struct node *node = incident->nodes[i];

		remember(node, &sighting->xid, incident->logged_ms[i]);
		only_echoes &= xid_classify(&sighting->xid) == XID_FOLLOWER;
		if (!sighting->verdict || node->agent.rebooted_ms > incident->logged_ms[i])
			continue;
		names_add(&culprits, node->name);
		verdict_describe_xid(evidence, sizeof(evidence), &sighting->xid);
		take_out_node(node,
			      (struct charge){sighting->verdict,
					      {CAUSE_XID, sighting->xid.number},
					      evidence},
			      now_wall_ms() - ms_since(incident->logged_ms[i]));
		if (sighting->verdict == VERDICT_FAULT)
			incident->blamed_ms = now_ms();
	}
	names_sort(&culprits);
	if (!only_echoes)
		journal_incident(incident, &culprits);
	names_clear(&culprits);
	incident->opened_ms = incident->count = incident->broken_nodes = 0;
}

uint32_t incidents_count(uint32_t number, enum xid_class class)
{
	return counts[number][class];
}

void incidents_tick(void)
{
	for (struct incident *incident = LIST_FIRST(&incidents), *next; incident; incident = next) {
		next = LIST_NEXT(incident, entry);
		if (incident->opened_ms && now_ms() >= incident->judge_at_ms)
			judge(incident);
		if (!incident->opened_ms &&
		    (!incident->blamed_ms || ms_since(incident->blamed_ms) >= AFTERMATH_MS)) {
			LIST_REMOVE(incident, entry);
			free(incident);
		}
	}
}

void incidents_clear(void)
{
	for (struct incident *incident = LIST_FIRST(&incidents), *next; incident; incident = next) {
		next = LIST_NEXT(incident, entry);
		free(incident);
	}
	LIST_INIT(&incidents);
	memset(counts, 0, sizeof(counts));
}

void incidents_note_victim(struct node *node, uint32_t job_id, uint32_t run, int64_t age_ms)
{
	node->xids.after_ms = now_ms() - age_ms;
	node->xids.after_job_id = job_id;
	node->xids.after_run = run;
}
