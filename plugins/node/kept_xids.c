#include "plugins/node/kept_xids.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/health/run_end.h"
#include "common/link/link.h"

#define KEPT_XIDS 64

/* An application can log Xids without end, and a GPU logs one for each of its links. */
#define SAME_XID_MS 500
#define MINOR_XIDS_A_SECOND 16

/* By then an operator may have dealt with it. What still ails a GPU is in the node's health. */
#define XID_KEPT_MS 600000

/* The last task that failed on the node. */
struct failed_task {
	uint32_t job_id; /* 0: none */
	uint32_t run;
	int64_t at_ms;
};

struct kept_xid {
	struct xid xid;
	uint32_t sequence;
	int64_t at_ms;
	struct failed_task after;
};

static struct {
	struct kept_xid xids[KEPT_XIDS]; /* the oldest first */
	uint32_t kept_count;
	struct failed_task failed_task;
	uint32_t sequence;
	int64_t minor_second;
	uint32_t minor_count;
} store;

static json_object *xid_message(const struct kept_xid *kept)
{
	json_object *message = message_create("xid");

	json_put_int(message, "sequence", kept->sequence);
	json_put_int(message, "age_ms", monotonic_ms() - kept->at_ms);
	json_put_int(message, "number", kept->xid.number);
	json_put_int(message, "gpu", kept->xid.gpu);
	json_put_bool(message, "fatal_link", kept->xid.fatal_link);
	json_put_int(message, "recovery", kept->xid.recovery);
	json_put_int(message, "link_note", kept->xid.link_note);
	if (kept->after.job_id) {
		json_put_int(message, "after_job_id", kept->after.job_id);
		json_put_int(message, "after_run", kept->after.run);
	}
	return message;
}

static bool is_minor(const struct xid *xid)
{
	return xid_classify(xid) < XID_RESTART;
}

static bool is_same(const struct xid *a, const struct xid *b)
{
	return a->number == b->number && a->gpu == b->gpu && a->fatal_link == b->fatal_link &&
	       a->recovery == b->recovery && a->link_note == b->link_note;
}

static bool is_repeat(const struct kept_xid *new)
{
	for (const struct kept_xid *kept = store.xids; kept < store.xids + store.kept_count;
	     kept++) {
		if (is_same(&kept->xid, &new->xid) && new->at_ms - kept->at_ms < SAME_XID_MS &&
		    kept->after.job_id == new->after.job_id)
			return true;
	}
	return false;
}

static bool is_over_rate(const struct kept_xid *new)
{
	if (new->at_ms / 1000 != store.minor_second)
		store.minor_count = 0;
	store.minor_second = new->at_ms / 1000;
	return is_minor(&new->xid) && store.minor_count++ >= MINOR_XIDS_A_SECOND;
}

static void drop_xids(uint32_t first, uint32_t count)
{
	store.kept_count -= count;
	memmove(&store.xids[first], &store.xids[first + count],
		(store.kept_count - first) * sizeof(store.xids[0]));
}

/* Minor ones are kept too, since the site may have given them a meaning; but they make room. */
static void keep_xid(const struct kept_xid *new)
{
	uint32_t minor = 0;

	while (minor < store.kept_count && !is_minor(&store.xids[minor].xid))
		minor++;
	if (store.kept_count == KEPT_XIDS && minor < KEPT_XIDS)
		drop_xids(minor, 1);
	else if (store.kept_count == KEPT_XIDS && !is_minor(&new->xid))
		drop_xids(0, 1);
	if (store.kept_count < KEPT_XIDS)
		store.xids[store.kept_count++] = *new;
}

json_object *kept_xids_add(const struct xid *xid)
{
	struct kept_xid kept = {*xid, ++store.sequence, monotonic_ms(), {0}};

	if (kept.at_ms - store.failed_task.at_ms <= RUN_END_LATEST_CAUSE_MS)
		kept.after = store.failed_task;
	if (is_repeat(&kept) || is_over_rate(&kept))
		return NULL;
	keep_xid(&kept);
	return xid_message(&kept);
}

void kept_xids_note_failed_task(uint32_t job_id, uint32_t run)
{
	store.failed_task = (struct failed_task){job_id, run, monotonic_ms()};
}

void kept_xids_forget(uint32_t sequence)
{
	uint32_t count = 0;

	while (count < store.kept_count && store.xids[count].sequence <= sequence)
		count++;
	drop_xids(0, count);
}

void kept_xids_repeat(void (*send)(json_object *message))
{
	for (const struct kept_xid *kept = store.xids; kept < store.xids + store.kept_count;
	     kept++) {
		if (monotonic_ms() - kept->at_ms < XID_KEPT_MS)
			send(xid_message(kept));
	}
}
