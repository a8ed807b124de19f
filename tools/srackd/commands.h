/* srack's requests: one a connection, answered by any number of "row" messages and then "done". */
#ifndef SRACKD_COMMANDS_H
#define SRACKD_COMMANDS_H

#include "tools/srackd/world.h"

void commands_receive(struct connection *connection, json_object *request);

#endif
