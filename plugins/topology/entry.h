/*
 * What the entry_*.c files share. They hold the functions that each Slurm release calls in a
 * topology plugin, and pass all but placement and node ranking on to Slurm's own plugin.
 */
#ifndef NVL72_TOPOLOGY_ENTRY_H
#define NVL72_TOPOLOGY_ENTRY_H

#include "plugins/ctld/racks.h"

#include "plugins/ctld/layout.h"
#include "plugins/ctld/routes.h"
#include "plugins/topology/eval.h"
#include "plugins/topology/reply.h"
#include "plugins/topology/stock.h"

#endif
