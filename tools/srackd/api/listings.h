/*
 * The answers to 'srack events', 'jobs' and 'goodput', as far as PrivateData lets the user see
 * them.
 */
#ifndef NVL72_SRACKD_API_LISTINGS_H
#define NVL72_SRACKD_API_LISTINGS_H

#include "tools/srackd/runtime/server.h"

/* The job that a request names, also as an array's task; 0 if it names none, NO_VAL if unknown. */
uint32_t listings_job_id(json_object *request);

bool listings_events(struct connection *connection, json_object *request, struct diag *diag);
bool listings_jobs(struct connection *connection, json_object *request, struct diag *diag);
bool listings_goodput(struct connection *connection, json_object *request, struct diag *diag);

bool listings_may_see_job(const struct connection *connection, uint32_t user);

/* Releases the row. */
void listings_send_row(struct connection *connection, json_object *row);

#endif
