/*
 * A node's record: its latest faults, and how they count against it. A fault that is held against
 * the node is a strike.
 */
#ifndef NVL72_HEALTH_FAULT_RECORD_H
#define NVL72_HEALTH_FAULT_RECORD_H

#include "common/base/json.h"
#include "common/config/config.h"
#include "common/health/cause.h"

#define RECORD_MOST_ENTRIES (MAX_STRIKES + 4)

/* How a fault counts. */
enum blame {
	BLAME_NONE,  /* it was a job's, an operator's, or shared by the rack */
	BLAME_MARK,  /* the node is chosen last */
	BLAME_STRIKE /* and stays out after too many */
};

struct record_entry {
	int64_t time_ms; /* since 1970 */
	struct cause cause;
	enum blame blame;
	char *evidence;
};

/* It starts zeroed. */
struct fault_record {
	struct record_entry *entries; /* the oldest first */
	uint32_t count;
	bool struck_out; /* until an operator returns it */
};

/* How late a node is chosen: from 0 for no recent fault, up to this for the latest. */
#define WARINESS_MOST 3

/* Adds a fault, with a copy of its evidence. A strike may leave the node struck out. */
void fault_record_add(struct fault_record *record, struct record_entry entry,
		      struct strike_policy policy);

/* Lowers the blame for one entry. The node is no longer struck out if that took the strike. */
void fault_record_excuse(struct fault_record *record, struct record_entry *entry,
			 struct strike_policy policy);

/* An operator has returned a node that was struck out: its strikes become marks. */
void fault_record_forgive(struct fault_record *record);

/* NULL if there is none. */
struct record_entry *fault_record_latest(const struct fault_record *record);

uint32_t fault_record_strikes(const struct fault_record *record, struct strike_policy policy,
			      int64_t now_ms);
uint32_t fault_record_wariness(const struct fault_record *record, struct strike_policy policy,
			       int64_t now_ms);

/* Drops the entries that are too old to matter or to be of interest. */
void fault_record_prune(struct fault_record *record, struct strike_policy policy, int64_t now_ms);
void fault_record_clear(struct fault_record *record);

void fault_record_put(json_object *object, const struct fault_record *record);
void fault_record_read(json_object *object, struct fault_record *record, bool *ok);

#endif
