/* Asking srackd. */
#ifndef SRACK_DAEMON_H
#define SRACK_DAEMON_H

#include "common/link.h"

/* Releases the request. Returns the answer's rows as an array, or NULL after saying why not. */
json_object *daemon_ask(json_object *request);

/* Names a job, "12" or "12_3", in the request. False, after saying so, for any other text. */
bool daemon_name_job(json_object *request, const char *text);

/* Asks, and prints what came of a request that has no rows. Returns the exit status. */
int daemon_order(json_object *request, bool json, const char *success);

#endif
