/* 'srack check' tries the link to srackd, and asks it about the nodes. */
#ifndef NVL72_SRACK_CHECK_CONTACT_H
#define NVL72_SRACK_CHECK_CONTACT_H

#include "tools/srack/check/findings.h"
#include "tools/srack/check/slurm_conf.h"

struct contact {
	bool linked;
	struct names unheard;	 /* the nodes in service that do not report to srackd */
	struct names imex_waits; /* those whose IMEX waits for ever for a dead node */
};

/* The caller clears the lists. */
struct contact contact_check(const struct site *site, struct findings *findings);

#endif
