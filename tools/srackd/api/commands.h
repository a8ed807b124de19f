/*
 * Answering srack. A connection carries one request, and gets any number of "row" messages and then
 * one "done".
 */
#ifndef NVL72_SRACKD_API_COMMANDS_H
#define NVL72_SRACKD_API_COMMANDS_H

#include "tools/srackd/runtime/server.h"

void commands_receive(struct connection *connection, json_object *request);

#endif
