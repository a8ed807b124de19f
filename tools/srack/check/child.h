/*
 * Asking a live daemon for 'srack check'. That is done in a child process, since Slurm's library
 * exits on a bad slurm.conf, and waits long for a dead controller.
 */
#ifndef NVL72_SRACK_CHECK_CHILD_H
#define NVL72_SRACK_CHECK_CHILD_H

#include "tools/srack/check/slurm_conf.h"

/*
 * Runs `ask` with Slurm's library set up for the site. Returns what it has written to the
 * descriptor, for the caller to free; NULL if it returns false, or takes over `patience_s`.
 */
char *child_ask(const struct site *site, unsigned patience_s, bool (*ask)(int fd));

#endif
