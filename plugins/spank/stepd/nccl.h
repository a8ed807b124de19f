/* Asking NCCL's RAS, on this node, how far each of a job's ranks has got. */
#ifndef NVL72_SPANK_STEPD_NCCL_H
#define NVL72_SPANK_STEPD_NCCL_H

#include <stdint.h>
#include <sys/types.h>

#include "common/health/ras.h"

/* From the value of NCCL_RAS_ADDR, which may be NULL. Its host is ignored. */
uint16_t nccl_port(const char *address);

/*
 * It blocks for up to RAS_MOST_MS, and asks only a listener of that user, on loopback. Returns the
 * start of the report, which the caller frees; NULL without one. `laggard` is zeroed if none is.
 */
char *nccl_ask(uint16_t port, uid_t user, struct ras_rank *laggard);

#endif
