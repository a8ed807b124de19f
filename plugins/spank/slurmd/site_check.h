/* Runs the site's own test of a repaired node: the program that check= names in plugstack.conf. */
#ifndef NVL72_SPANK_SLURMD_SITE_CHECK_H
#define NVL72_SPANK_SLURMD_SITE_CHECK_H

#include "common/base/diag.h"

/* Runs the program with the node's name, for a bounded time. It passes by exiting with 0. */
bool site_check_run(const char *program, const char *node_name, struct diag *diag);

#endif
