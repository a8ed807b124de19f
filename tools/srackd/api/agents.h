/*
 * Taking in the messages of the nodes. Only root, SlurmUser and SlurmdUser may speak for a node.
 */
#ifndef NVL72_SRACKD_API_AGENTS_H
#define NVL72_SRACKD_API_AGENTS_H

#include "tools/srackd/model/node.h"

void agents_admit(struct connection *connection, json_object *hello);
void agents_receive(struct node *node, json_object *message);

#endif
