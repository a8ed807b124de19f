/* In slurmd: passes messages between the node's steps and srackd. */
#ifndef NVL72_SPANK_SLURMD_RELAY_H
#define NVL72_SPANK_SLURMD_RELAY_H

#include "common/link/link.h"

void relay_start(const char *socket_path);

/* To the steps of the message's job. */
void relay_deliver(json_object *message);

/* Tells every step, so that none waits for a srackd that is gone. */
void relay_link_changed(bool up);

#endif
