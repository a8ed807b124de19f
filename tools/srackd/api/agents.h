/* What the nodes' agents say. Only root, SlurmUser and slurmd's user may be a node. */
#ifndef NVL72_SRACKD_API_AGENTS_H
#define NVL72_SRACKD_API_AGENTS_H

#include "tools/srackd/model/node.h"

void agents_admit(struct connection *connection, json_object *hello);
void agents_receive(struct node *node, json_object *message);

#endif
