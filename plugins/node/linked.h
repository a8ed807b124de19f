/*
 * Remembers when the node was last connected to srackd, as the time of a file in SlurmdSpoolDir.
 * That tells a cluster whose srackd is away from one that runs none.
 */
#ifndef NVL72_NODE_LINKED_H
#define NVL72_NODE_LINKED_H

#include <stdbool.h>

/* slurmd calls linked_note() at least this often while it is connected. */
#define LINKED_NOTE_MS 30000

void linked_note(void);

/* Whether it has been connected in the last ten minutes. For slurmd and slurmstepd. */
bool linked_lately(void);

#endif
