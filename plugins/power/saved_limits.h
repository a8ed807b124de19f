/*
 * Keeps the site's own GPU power limits on disk while GPUs are capped. If slurmd dies, the next one
 * can then tell a cap from the site's limit.
 */
#ifndef NVL72_POWER_SAVED_LIMITS_H
#define NVL72_POWER_SAVED_LIMITS_H

#include "common/power/node_files.h"

/*
 * Only the process that has the folder's lock sets limits. Returns a descriptor, or -1. The lock
 * ends when that is closed, or with an exit or exec; no child inherits it.
 */
int saved_limits_lock(const char *folder, bool wait);

/* Reads the saved limits. False if the node has booted since they were saved. */
bool saved_limits_load(const char *folder, struct saved_limits *memory);

/* Writes the limits to disk, if they have changed. */
void saved_limits_save(const struct saved_limits *memory);

#endif
