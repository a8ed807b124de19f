/* How long the site's Prolog and Epilog may take. */
#ifndef NVL72_SLURM_SCRIPTS_H
#define NVL72_SLURM_SCRIPTS_H

#include <slurm/slurm.h>

#include "common/slurm/release.h"

/* For a site that sets no timeout. */
#define SCRIPTS_USUAL_LONGEST_S 900

static inline int64_t scripts_longest_ms(uint32_t count, uint16_t timeout_s)
{
	if (!count)
		return 0;
	return 1000 *
	       (int64_t)(timeout_s && timeout_s < NO_VAL16 ? timeout_s : SCRIPTS_USUAL_LONGEST_S);
}

/* Without PrologFlags=Alloc, it runs on the batch host first, and then on the other nodes. */
static inline int64_t scripts_prolog_ms(const slurm_conf_t *conf)
{
	return 2 * scripts_longest_ms(conf->prolog_cnt, conf->RELEASE_TIMEOUT_OF(prolog));
}

static inline int64_t scripts_epilog_ms(const slurm_conf_t *conf)
{
	return scripts_longest_ms(conf->epilog_cnt, conf->RELEASE_TIMEOUT_OF(epilog));
}

#endif
