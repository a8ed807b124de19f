/*
 * Pauses the node's steps while it is cut off from the network. Once it is back they go on, or are
 * killed if their job has left the node.
 */
#ifndef NVL72_SPANK_SLURMD_CUT_OFF_H
#define NVL72_SPANK_SLURMD_CUT_OFF_H

#include "common/link/link.h"

void cut_off_start(void);

/* These take srackd's "cut_off" and "settled" messages, and do not block. */
void cut_off_take_terms(json_object *message);
void cut_off_take_settled(void);

#endif
