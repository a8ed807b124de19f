/*
 * Starts nvl72_cap_watcher, which takes care of the caps that this slurmd leaves behind. slurmd
 * tells its plugins nothing of a reconfigure or a crash, so it must run before there is any cap.
 */
#ifndef NVL72_POWER_HANDOVER_H
#define NVL72_POWER_HANDOVER_H

#include <stdbool.h>

/* Starts the watcher for that folder unless it runs, and returns whether it does. */
bool handover_prepare(char *folder);

#endif
