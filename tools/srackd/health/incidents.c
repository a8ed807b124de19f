#include "tools/srackd/health/incidents.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "tools/srackd/health/take_out.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/journal.h"

#define GATHER_MS 1000

/* For this long after a fault, errors on its rack's links are put down to it. */
#define AFTERMATH_MS 4000

/* Past the first, only Xids that could condemn a node are kept. */
#define MANY_SIGHTINGS 128
#define MAX_SIGHTINGS 512

struct incident {
	LIST_ENTRY(incident) entry;
	const struct node *first; /* stands for its rack or, outside the racks, for itself */
	int64_t opened_ms;	  /* 0: judged, and in its aftermath */
	int64_t blamed_ms;
	struct sighting sightings[MAX_SIGHTINGS];
	struct node *nodes[MAX_SIGHTINGS];
	int64_t logged_ms[MAX_SIGHTINGS];
	uint32_t count;
};

static LIST_HEAD(, incident) incidents = LIST_HEAD_INITIALIZER(incidents);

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

static bool same_xid(const struct xid *a, const struct xid *b)
{
	return a->number == b->number && a->gpu == b->gpu;
}

void incidents_add(struct node *node, const struct xid *xid, int64_t age_ms)
{
	struct incident *incident = incident_of(node);
	bool is_serious = xid_classify(xid) >= XID_DEGRADED;

	if (!incident) {
		incident = alloc_array(1, sizeof(*incident));
		incident->first = node;
		LIST_INSERT_HEAD(&incidents, incident, entry);
	}
	if (!incident->opened_ms)
		incident->opened_ms = now_ms();
	if (is_serious)
		node->xids.serious_ms = now_ms() - age_ms;

	uint32_t number = incident->count;

	for (uint32_t i = incident->count; i-- > 0;) {
		struct xid *earlier = &incident->sightings[i].xid;

		if (incident->nodes[i] != node)
			continue;
		number = i;
		/* NVML and the kernel log report the same error, and only the log has its severity.
		 */
		if (same_xid(earlier, xid) && !(earlier->fatal_link && xid->fatal_link)) {
			if (xid_classify(xid) > xid_classify(earlier))
				*earlier = *xid;
			node->xids.unjudged |= is_serious;
			return;
		}
	}
	if (incident->count >= (is_serious ? MAX_SIGHTINGS : MANY_SIGHTINGS))
		return;
	node->xids.unjudged |= is_serious;
	incident->logged_ms[incident->count] = now_ms() - age_ms;
	incident->nodes[incident->count] = node;
	incident->sightings[incident->count++] = (struct sighting){.node = number, .xid = *xid};
}

static void journal_incident(const struct incident *incident, const struct names *culprits)
{
	char text[800] = "", xid[REASON_SIZE],
	     *blamed = names_compress(culprits->name, culprits->count);

	for (uint32_t i = 0; i < incident->count; i++) {
		verdict_describe_xid(xid, sizeof(xid), &incident->sightings[i].xid);
		snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s%s %s", i ? ", " : "",
			 incident->nodes[i]->name, xid);
	}

	json_object *event =
		event_create("incident", "%s%s to blame: %s", culprits->count ? blamed : "no node",
			     culprits->count > 1 ? " are" : " is", text);

	json_put_string(event, "blamed", blamed);
	json_put_int(event, "xids", incident->count);
	journal_add(event);
	free(blamed);
}

static void judge(struct incident *incident)
{
	bool explained =
		incident->blamed_ms && incident->opened_ms - incident->blamed_ms < AFTERMATH_MS;
	bool only_echoes = explained;
	struct names culprits = {0};
	char evidence[REASON_SIZE];

	verdict_judge_incident(incident->sightings, incident->count, explained);
	for (uint32_t i = 0; i < incident->count; i++) {
		const struct sighting *sighting = &incident->sightings[i];

		incident->nodes[i]->xids.unjudged = false;
		only_echoes &= xid_classify(&sighting->xid) == XID_FOLLOWER;
		if (!sighting->verdict ||
		    incident->nodes[i]->agent.rebooted_ms > incident->logged_ms[i])
			continue;
		names_add(&culprits, incident->nodes[i]->name);
		verdict_describe_xid(evidence, sizeof(evidence), &sighting->xid);
		take_out_node(incident->nodes[i], sighting->verdict, evidence,
			      now_wall_ms() - ms_since(incident->logged_ms[i]));
		if (sighting->verdict == VERDICT_FAULT)
			incident->blamed_ms = now_ms();
	}
	if (!only_echoes)
		journal_incident(incident, &culprits);
	names_clear(&culprits);
	incident->opened_ms = incident->count = 0;
}

void incidents_tick(void)
{
	for (struct incident *incident = LIST_FIRST(&incidents), *next; incident; incident = next) {
		next = LIST_NEXT(incident, entry);
		if (incident->opened_ms && ms_since(incident->opened_ms) >= GATHER_MS)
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
}

void incidents_note_victim(struct node *node, uint32_t job_id, uint32_t run)
{
	node->xids.after_job_id = job_id;
	node->xids.after_run = run;
}
