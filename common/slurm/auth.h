/* Slurm's authentication, from its internal headers. Its commands and daemons all have it. */
#ifndef NVL72_SLURM_AUTH_H
#define NVL72_SLURM_AUTH_H

#include <config.h>

#include <src/common/pack.h>
#include <src/common/read_config.h>
#include <src/common/slurm_protocol_common.h>
#include <src/common/xmalloc.h>
#include <src/interfaces/auth.h>

#endif
