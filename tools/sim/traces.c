#include "tools/sim/traces.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/number.h"
#include "tools/sim/table.h"

/* Times since 1970 fit, since a job trace is moved to begin at 0. */
#define MOST_S 1e10
#define MOST_DAYS 36500

static const char *const job_columns[] = {"submission_time", "duration", "num_gpu", NULL};
static const double job_column_most[ARRAY_COUNT(job_columns)] = {MOST_S, MOST_S, SIM_MAX_GPUS};

static bool take_job(void *context, const struct row *row, struct diag *diag)
{
	struct job_trace *trace = context;
	double values[3] = {0};

	for (uint32_t c = 0; job_columns[c]; c++) {
		if (!row_read_number(row, c, job_columns[c], job_column_most[c], &values[c], diag))
			return false;
	}
	if (values[2] < 1 || values[2] != floor(values[2]))
		return diag_fail_at(diag, row->at, "num_gpu '%.40s' is not a whole number above 0",
				    row->cells[2]);
	trace->jobs = alloc_grow(trace->jobs, trace->count, sizeof(*trace->jobs));
	trace->jobs[trace->count] =
		(struct traced_job){values[0], values[1], (uint32_t)values[2], trace->count};
	trace->count++;
	return true;
}

static int by_submission(const void *left, const void *right)
{
	const struct traced_job *a = left, *b = right;

	if (a->submit_s != b->submit_s)
		return order_doubles(&a->submit_s, &b->submit_s);
	return compare_u64(a->row, b->row);
}

bool job_trace_read(const char *path, struct job_trace *trace, struct diag *diag)
{
	if (!table_read(path, &(struct table){job_columns, 3, take_job, trace}, diag))
		return false;
	if (!trace->count)
		return diag_fail_at(diag, (struct origin){path, 0}, "it has no jobs");
	qsort(trace->jobs, trace->count, sizeof(*trace->jobs), by_submission);
	for (uint32_t i = trace->count; i-- > 0;)
		trace->jobs[i].submit_s -= trace->jobs[0].submit_s;
	return true;
}

enum {
	NODE,
	TIME,
	TYPE,
	XID,
	DESCRIPTION
};

static const char *const fault_columns[] = {"node_id", "event_time", "event_type",
					    "xid",     "desc",	     NULL};

struct fault_event {
	char *node;
	double time_s;
	bool starts;
	uint32_t xid;
	uint32_t row;
};

struct fault_events {
	struct fault_event *items;
	uint32_t count;
};

/* Only what a GPU's driver would report is seen at once; any other fault shows as silence. */
static uint32_t xid_of_description(const char *text)
{
	static const struct {
		const char *words;
		uint32_t xid;
	} signs[] = {{"Double Bit", 48},
		     {"GPU Lost", 79},
		     {"xid", 79},
		     {"GPU device", 79},
		     {"nvidia-smi Timeout", 119}};

	for (size_t i = 0; i < ARRAY_COUNT(signs); i++) {
		if (strcasestr(text, signs[i].words))
			return signs[i].xid;
	}
	return 0;
}

static bool take_fault(void *context, const struct row *row, struct diag *diag)
{
	struct fault_events *events = context;
	bool starts = strcasecmp(row->cells[TYPE], "fault_start") == 0;
	double days = 0, xid = xid_of_description(row->cells[DESCRIPTION]);

	if (!*row->cells[NODE])
		return diag_fail_at(diag, row->at, "node_id is missing");
	if (!starts && strcasecmp(row->cells[TYPE], "fault_end") != 0)
		return diag_fail_at(diag, row->at,
				    "event_type '%.40s' is neither fault_start nor fault_end",
				    row->cells[TYPE]);
	if (!row_read_number(row, TIME, "event_time, in days,", MOST_DAYS, &days, diag) ||
	    (*row->cells[XID] && !row_read_number(row, XID, "xid", 9999, &xid, diag)))
		return false;
	events->items = alloc_grow(events->items, events->count, sizeof(*events->items));
	events->items[events->count] = (struct fault_event){
		alloc_string(row->cells[NODE]), days * DAY_S, starts, (uint32_t)xid, events->count};
	events->count++;
	return true;
}

/* At one moment a start comes first, so that an outage may last no time. */
static int by_node_and_time(const void *left, const void *right)
{
	const struct fault_event *a = left, *b = right;

	if (strcmp(a->node, b->node) != 0)
		return strcmp(a->node, b->node);
	if (a->time_s != b->time_s)
		return order_doubles(&a->time_s, &b->time_s);
	if (a->starts != b->starts)
		return b->starts - a->starts;
	return compare_u64(a->row, b->row);
}

/* An end closes the node's oldest open outage. */
static void pair_events(const struct fault_events *events, struct fault_trace *trace)
{
	uint32_t count = 0, oldest = 0;

	trace->outages = alloc_array(events->count, sizeof(*trace->outages));
	trace->firsts = alloc_array(events->count + 1, sizeof(*trace->firsts));
	for (const struct fault_event *e = events->items; e < events->items + events->count; e++) {
		if (e == events->items || strcmp(e->node, e[-1].node) != 0) {
			names_add(&trace->nodes, e->node);
			oldest = count;
		}
		if (e->starts)
			trace->outages[count++] =
				(struct traced_outage){e->time_s, INFINITY, e->xid};
		else if (oldest < count)
			trace->outages[oldest++].end_s = e->time_s;
		trace->firsts[trace->nodes.count] = count;
		trace->span_s = fmax(trace->span_s, e->time_s);
	}
}

bool fault_trace_read(const char *path, struct fault_trace *trace, struct diag *diag)
{
	struct fault_events events = {0};
	bool ok = table_read(path, &(struct table){fault_columns, 3, take_fault, &events}, diag);

	if (ok && !events.count) {
		ok = diag_fail_at(diag, (struct origin){path, 0}, "it has no faults");
	} else if (ok) {
		qsort(events.items, events.count, sizeof(*events.items), by_node_and_time);
		pair_events(&events, trace);
	}
	for (uint32_t i = 0; i < events.count; i++)
		free(events.items[i].node);
	free(events.items);
	return ok;
}

void fault_trace_clear(struct fault_trace *trace)
{
	names_clear(&trace->nodes);
	free(trace->outages);
	free(trace->firsts);
	*trace = (struct fault_trace){0};
}
