#include "common/health/fault_record.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/number.h"

#define DAY_MS INT64_C(86400000)
#define LEAST_KEPT_DAYS 90

static const char *const blame_names[] = {
	[BLAME_NONE] = "none",
	[BLAME_MARK] = "mark",
	[BLAME_STRIKE] = "strike",
};

static bool is_recent(const struct record_entry *entry, uint32_t days, int64_t now_ms)
{
	return days && entry->time_ms > now_ms - days * DAY_MS;
}

static void drop(struct fault_record *record, struct record_entry *entry)
{
	free(entry->evidence);
	memmove(entry, entry + 1,
		(size_t)(record->entries + --record->count - entry) * sizeof(*entry));
}

/* Other entries never push a strike out. */
static struct record_entry *least_needed(const struct fault_record *record)
{
	for (uint32_t i = 0; i < record->count; i++) {
		if (record->entries[i].blame != BLAME_STRIKE)
			return &record->entries[i];
	}
	return record->entries;
}

static void append(struct fault_record *record, struct record_entry entry)
{
	if (record->count == RECORD_MOST_ENTRIES)
		drop(record, least_needed(record));
	entry.evidence = alloc_string(entry.evidence);
	record->entries = alloc_grow(record->entries, record->count, sizeof(entry));
	record->entries[record->count++] = entry;
}

static bool has_too_many(const struct fault_record *record, struct strike_policy policy,
			 int64_t now_ms)
{
	return policy.strikes && fault_record_strikes(record, policy, now_ms) >= policy.strikes;
}

void fault_record_add(struct fault_record *record, struct record_entry entry,
		      struct strike_policy policy)
{
	append(record, entry);
	if (entry.blame == BLAME_STRIKE && has_too_many(record, policy, entry.time_ms))
		record->struck_out = true;
}

void fault_record_excuse(struct fault_record *record, struct record_entry *entry,
			 struct strike_policy policy)
{
	bool was_strike = entry->blame == BLAME_STRIKE;

	entry->blame = BLAME_NONE;
	if (was_strike && !has_too_many(record, policy, entry->time_ms))
		record->struck_out = false;
}

void fault_record_forgive(struct fault_record *record)
{
	for (uint32_t i = 0; i < record->count; i++) {
		if (record->entries[i].blame == BLAME_STRIKE)
			record->entries[i].blame = BLAME_MARK;
	}
	record->struck_out = false;
}

struct record_entry *fault_record_latest(const struct fault_record *record)
{
	return record->count ? &record->entries[record->count - 1] : NULL;
}

uint32_t fault_record_strikes(const struct fault_record *record, struct strike_policy policy,
			      int64_t now_ms)
{
	uint32_t strikes = 0;

	for (uint32_t i = 0; i < record->count; i++)
		strikes += record->entries[i].blame == BLAME_STRIKE &&
			   is_recent(&record->entries[i], policy.days, now_ms);
	return strikes;
}

/* A fault recurs most often within a day or a week. */
uint32_t fault_record_wariness(const struct fault_record *record, struct strike_policy policy,
			       int64_t now_ms)
{
	for (uint32_t i = record->count; i-- > 0;) {
		const struct record_entry *entry = &record->entries[i];

		if (entry->blame != BLAME_NONE && is_recent(entry, policy.days, now_ms))
			return 1U + is_recent(entry, 7, now_ms) + is_recent(entry, 1, now_ms);
	}
	return 0;
}

void fault_record_prune(struct fault_record *record, struct strike_policy policy, int64_t now_ms)
{
	while (record->count && !record->struck_out &&
	       !is_recent(record->entries, max_u32(policy.days, LEAST_KEPT_DAYS), now_ms))
		drop(record, record->entries);
}

void fault_record_clear(struct fault_record *record)
{
	for (uint32_t i = 0; i < record->count; i++)
		free(record->entries[i].evidence);
	free(record->entries);
	*record = (struct fault_record){0};
}

void fault_record_put(json_object *object, const struct fault_record *record)
{
	json_put_bool(object, "struck_out", record->struck_out);

	json_object *entries = json_put_array(object, "record");

	for (uint32_t i = 0; i < record->count; i++) {
		const struct record_entry *entry = &record->entries[i];
		json_object *item = json_append_object(entries);

		json_put_int(item, "time_ms", entry->time_ms);
		json_put_string(item, "cause", cause_name(entry->cause).text);
		json_put_string(item, "blame", blame_names[entry->blame]);
		json_put_string(item, "evidence", entry->evidence);
	}
}

static enum blame blame_named(const char *name)
{
	enum blame blame = BLAME_STRIKE;

	while (blame != BLAME_NONE && strcmp(name, blame_names[blame]) != 0)
		blame--;
	return blame;
}

void fault_record_read(json_object *object, struct fault_record *record, bool *ok)
{
	uint32_t count = 0;
	json_object *entries = json_read_array(object, "record", &count, ok);

	record->struck_out = json_read_bool(object, "struck_out", ok);
	for (uint32_t i = 0; *ok && i < count; i++) {
		json_object *item = json_object_array_get_idx(entries, i);

		append(record, (struct record_entry){
				       .time_ms = json_read_i64(item, "time_ms", ok),
				       .cause = cause_named(json_read_string(item, "cause", ok)),
				       .blame = blame_named(json_read_string(item, "blame", ok)),
				       .evidence = (char *)json_read_string(item, "evidence", ok),
			       });
	}
}
