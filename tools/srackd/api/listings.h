/*
 * The answers to 'srack events', 'jobs' and 'goodput', as far as PrivateData lets the user see
 * them.
 */
#ifndef NVL72_SRACKD_API_LISTINGS_H
#define NVL72_SRACKD_API_LISTINGS_H

#include "tools/srackd/runtime/server.h"

/* The job that a request names, also as an array's task; 0 if it names none, NO_VAL if unknown. */
uint32_t listings_job_id(json_object *request);

/* An answer with rows, as far as it has been sent. Jobs and events come and go between slices. */
struct listing {
	struct connection *connection;
	json_object *request;
	struct diag diag;
	uint64_t slice_start; /* the connection's sent bytes when this slice began */

	/* Where the step goes on; all 0 at first. */
	uint32_t part;
	uint64_t next;
	uint64_t end;
	uint32_t rows;
	struct names wanted; /* the names that the request lists, if the step has expanded them */
	struct name_index *wanted_index;
};

/* Sends rows until the slice is full, and returns whether more are to come. */
typedef bool listing_step(struct listing *listing);

bool listings_events(struct listing *listing);
bool listings_jobs(struct listing *listing);
bool listings_goodput(struct listing *listing);

bool listings_slice_is_full(const struct listing *listing);
bool listings_may_see_job(const struct connection *connection, uint32_t user);

/* Releases the row. */
void listings_send_row(struct connection *connection, json_object *row);

#endif
