/*
 * A credential carries a few bytes, and says which user made it. It comes from munge or from
 * Slurm's auth/slurm, as AuthType says. Making and checking one may wait for a local daemon.
 */
#ifndef NVL72_LINK_CREDENTIAL_H
#define NVL72_LINK_CREDENTIAL_H

#include <stdint.h>
#include <sys/types.h>

#include "common/base/diag.h"

enum credential_kind {
	CREDENTIAL_MUNGE,
	CREDENTIAL_SLURM,
};

/* Who makes and checks credentials on this host. */
struct issuer {
	enum credential_kind kind;
	char *munge_socket; /* NULL: munge's default */
};

struct bytes {
	uint8_t *bytes;
	size_t size;
};

enum credential_kind credential_kind_of(const uint8_t *credential, size_t size);

/* The caller frees the result's bytes. There are none on a failure. */
struct bytes credential_create(struct issuer issuer, const void *payload, size_t size,
			       struct diag *diag);

/* Returns the payload, likewise. */
struct bytes credential_verify(struct issuer issuer, const uint8_t *credential, size_t size,
			       uid_t *user, struct diag *diag);

#endif
