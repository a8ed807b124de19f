#include "tools/srackd/health/records.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "tools/srackd/model/world.h"
#include "tools/srackd/runtime/journal.h"
#include "tools/srackd/runtime/kept_file.h"

#define FILE_NAME "nvl72_nodes"
#define FILE_VERSION 1
#define MOST_FILE_MB 256

/* A fault that is reported again, as to a new srackd, is dated about the same. */
#define SAME_FAULT_MS 1000

/* The nodes of a rack fail this close together of a part that they share. */
#define SHARED_FAULT_MS 120000

/* As long as a job's trail can be. */
#define TRAIL_MS (4 * INT64_C(3600000))

/* A slurmctld that crashes forgets what it was told in this time before. */
#define SETTLED_MS 15000

#define PRUNE_MS 3600000

static char *encode(void)
{
	json_object *root = json_object_new_object();

	json_put_int(root, FILE_NAME, FILE_VERSION);

	json_object *nodes = json_put_array(root, "nodes");

	for (uint32_t i = 0; i < node_count(); i++) {
		if (!node_at(i)->record.count)
			continue;

		json_object *item = json_append_object(nodes);

		json_put_string(item, "name", node_at(i)->name);
		fault_record_put(item, &node_at(i)->record);
	}
	return json_finish(root);
}

static struct kept_file file = {
	.encode = encode, .contents = "the nodes' records", .pause_ms = 1000};

static bool decode(json_object *root)
{
	bool ok = true;
	uint32_t count = 0;
	json_object *nodes = json_read_array(root, "nodes", &count, &ok);

	for (uint32_t i = 0; ok && i < count; i++) {
		json_object *item = json_object_array_get_idx(nodes, i);
		const char *name = json_read_string(item, "name", &ok);

		if (ok)
			fault_record_read(item, &node_find_or_add(name)->record, &ok);
	}
	return ok;
}

static void set_aside(void)
{
	char *aside = alloc_format("%s.damaged", file.path);
	bool moved = rename(file.path, aside) == 0;

	for (uint32_t i = 0; i < node_count(); i++)
		fault_record_clear(&node_at(i)->record);
	journal_add(event_create("records_lost", "%s is damaged%s; the nodes' records start anew",
				 file.path, moved ? ", and is set aside" : ""));
	free(aside);
}

bool records_open(const char *folder, struct diag *diag)
{
	if (!kept_file_open(&file, folder, FILE_NAME))
		return true;

	char *text = file_read(file.path, MOST_FILE_MB, &(size_t){0}, NOWHERE, diag);

	if (!text)
		return false;

	json_object *root = json_tokener_parse(text);
	uint32_t version = json_read_u32(root, FILE_NAME, &(bool){true});

	if (version > FILE_VERSION)
		diag_fail_at(diag, (struct origin){file.path, 0},
			     "it has format version %u, and this release reads %d; move it away to "
			     "drop the nodes' records",
			     version, FILE_VERSION);
	else if (!version || !decode(root))
		set_aside();
	json_object_put(root);
	free(text);
	return version <= FILE_VERSION;
}

bool records_keep_out(const struct node *node)
{
	return node->record.struck_out && world_policy()->strikes.strikes &&
	       world_policy()->strikes.days;
}

bool records_is_last_strike(const struct node *node)
{
	struct strike_policy policy = world_policy()->strikes;

	return policy.strikes && policy.days &&
	       fault_record_strikes(&node->record, policy, now_wall_ms()) + 1 >= policy.strikes;
}

void records_forgive(struct node *node)
{
	if (!node->record.struck_out)
		return;
	fault_record_forgive(&node->record);
	kept_file_note_change(&file);
}

static bool has_been_resumed(const struct node *node)
{
	const struct node_verdict *own = &node->verdict;

	return node->slurm.known && !node_is_out(node) &&
	       (node->slurm.state & NODE_STATE_BASE) != NODE_STATE_UNKNOWN && !own->pending &&
	       !own->unsaved && ms_since(own->applied_ms) >= SETTLED_MS;
}

void records_tick(void)
{
	static int64_t pruned_ms;
	bool prunes = ms_since(pruned_ms) >= PRUNE_MS;

	for (uint32_t i = 0; i < node_count(); i++) {
		struct node *node = node_at(i);

		if (node->record.struck_out && has_been_resumed(node))
			records_forgive(node);
		if (prunes && !node_is_out(node))
			fault_record_prune(&node->record, world_policy()->strikes, now_wall_ms());
	}
	if (prunes)
		pruned_ms = now_ms();
	kept_file_tend(&file);
}

/* The latest entry, if it is of that cause and about that time. */
static struct record_entry *find_alike(const struct node *node, const struct record_entry *entry,
				       int64_t within_ms)
{
	struct record_entry *latest = fault_record_latest(&node->record);

	if (!latest || latest->cause.kind != entry->cause.kind ||
	    latest->cause.xid != entry->cause.xid || latest->time_ms < entry->time_ms - within_ms ||
	    latest->time_ms > entry->time_ms + within_ms)
		return NULL;
	return latest;
}

/* Returns whether most of the node's rack has this fault, and then excuses the others. */
static bool excuse_if_shared(const struct node *node, const struct record_entry *entry)
{
	struct node *members[RACK_MAX_NODES];
	uint32_t count = 0, alike = 1;

	if (node->slurm.rack >= 0)
		count = nodes_of_rack(world_racks()->cluster, (uint32_t)node->slurm.rack, members);
	for (uint32_t i = 0; i < count; i++) {
		const struct node_verdict *other = &members[i]->verdict;
		bool is_due = other->pending &&
			      other->causes[other->pending].kind == entry->cause.kind &&
			      other->causes[other->pending].xid == entry->cause.xid;

		alike += members[i] != node &&
			 (is_due || find_alike(members[i], entry, SHARED_FAULT_MS));
	}
	if (!count || !verdict_is_rack_wide(alike, count))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		struct record_entry *theirs = find_alike(members[i], entry, SHARED_FAULT_MS);

		if (theirs)
			fault_record_excuse(&members[i]->record, theirs, world_policy()->strikes);
	}
	return true;
}

void records_add_verdict(struct node *node, struct record_entry entry, bool deepens)
{
	struct strike_policy policy = world_policy()->strikes;
	struct record_entry *latest = fault_record_latest(&node->record);
	bool was_struck_out = node->record.struck_out;

	if (find_alike(node, &entry, SAME_FAULT_MS))
		return;
	entry.blame = cause_is_weakness(entry.cause) && !excuse_if_shared(node, &entry)
			      ? BLAME_STRIKE
			      : BLAME_NONE;
	/* One outage is one strike, and a node that falls silent while out may be under repair. */
	if (deepens && latest && entry.blame == BLAME_STRIKE &&
	    (latest->blame != BLAME_NONE || entry.cause.kind == CAUSE_SILENT))
		entry.blame = BLAME_MARK;
	fault_record_add(&node->record, entry, policy);
	kept_file_note_change(&file);
	if (node->record.struck_out && !was_struck_out)
		journal_add(node_event(
			event_create("struck_out",
				     "%s has had %u faults in %u days (Strikes), and stays out "
				     "until 'srack retire --undo'",
				     node->name,
				     fault_record_strikes(&node->record, policy, entry.time_ms),
				     policy.days),
			node));
}

void records_add_hit(struct node *node, struct record_entry entry)
{
	/* The latest entry of a node that is out stays that of its verdict. */
	if (node_is_out(node) || find_alike(node, &entry, SAME_FAULT_MS))
		return;
	entry.blame = BLAME_MARK;
	fault_record_add(&node->record, entry, world_policy()->strikes);
	kept_file_note_change(&file);
}

void records_excuse(struct node *node, struct cause cause)
{
	for (uint32_t i = 0; i < node->record.count; i++) {
		struct record_entry *entry = &node->record.entries[i];

		if (entry->cause.kind == cause.kind && entry->cause.xid == cause.xid &&
		    entry->time_ms > now_wall_ms() - TRAIL_MS)
			fault_record_excuse(&node->record, entry, world_policy()->strikes);
	}
	kept_file_note_change(&file);
}

bool records_alarm_is_raised(void)
{
	return file.failing;
}
