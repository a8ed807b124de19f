#include "common/link/credential.h"

#include <munge.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/slurm/auth.h"

#define SACK_HINT "auth/slurm needs slurmctld, slurmd or sackd running on this host"

static struct bytes copy_of(const void *bytes, size_t size)
{
	struct bytes copy = {alloc_array(size + 1, 1), size};

	if (size)
		memcpy(copy.bytes, bytes, size);
	return copy;
}

/* Slurm packs a credential behind its plugin's number, whose first byte is 0. munge's is text. */
enum credential_kind credential_kind_of(const uint8_t *credential, size_t size)
{
	return size && !credential[0] ? CREDENTIAL_SLURM : CREDENTIAL_MUNGE;
}

/*
 * A credential has munge's default lifetime, which is also how far two hosts' clocks may differ.
 * A shorter one would add no safety: it is useless without the secret key.
 */
static munge_ctx_t munge_context(struct issuer issuer)
{
	munge_ctx_t context = munge_ctx_create();

	if (!context)
		abort();
	if (issuer.munge_socket)
		munge_ctx_set(context, MUNGE_OPT_SOCKET, issuer.munge_socket);
	return context;
}

/* Frees the context. Returns whether there was no error. */
static bool munge_finish(munge_ctx_t context, munge_err_t error, struct diag *diag)
{
	const char *detail = munge_ctx_strerror(context);

	if (error != EMUNGE_SUCCESS)
		diag_fail(diag, "munge: %s", detail ? detail : munge_strerror(error));
	munge_ctx_destroy(context);
	return error == EMUNGE_SUCCESS;
}

static struct bytes create_with_munge(struct issuer issuer, const void *payload, size_t size,
				      struct diag *diag)
{
	munge_ctx_t context = munge_context(issuer);
	char *text = NULL;

	if (!munge_finish(context, munge_encode(&text, context, payload, (int)size), diag))
		return (struct bytes){0};
	return (struct bytes){(uint8_t *)text, strlen(text)};
}

static struct bytes verify_with_munge(struct issuer issuer, const uint8_t *credential, size_t size,
				      uid_t *user, struct diag *diag)
{
	munge_ctx_t context = munge_context(issuer);
	struct bytes text = copy_of(credential, size), result = {0};
	void *payload = NULL;
	int length = 0;
	munge_err_t error =
		munge_decode((char *)text.bytes, context, &payload, &length, user, NULL);

	if (munge_finish(context, error, diag))
		result = copy_of(payload, (size_t)length);
	free(payload);
	free(text.bytes);
	return result;
}

static struct bytes create_with_slurm(const void *payload, size_t size, struct diag *diag)
{
	void *credential = auth_g_create(AUTH_DEFAULT_INDEX, slurm_conf.authinfo,
					 SLURM_AUTH_UID_ANY, (void *)payload, (int)size);
	buf_t *buffer = init_buf(BUF_SIZE);
	struct bytes result = {0};

	if (credential && auth_g_pack(credential, buffer, SLURM_PROTOCOL_VERSION) == SLURM_SUCCESS)
		result = copy_of(get_buf_data(buffer), get_buf_offset(buffer));
	else
		diag_fail(diag, "Slurm gives no credential; " SACK_HINT);
	auth_g_destroy(credential);
	free_buf(buffer);
	return result;
}

static struct bytes verify_with_slurm(const uint8_t *packed, size_t size, uid_t *user,
				      struct diag *diag)
{
	buf_t *buffer = create_shadow_buf((char *)packed, (uint32_t)size);
	void *credential = auth_g_unpack(buffer, SLURM_PROTOCOL_VERSION);
	struct bytes result = {0};
	char *payload = NULL;
	uint32_t length = 0;

	if (credential && auth_g_verify(credential, slurm_conf.authinfo) == SLURM_SUCCESS &&
	    auth_g_get_data(credential, &payload, &length) == SLURM_SUCCESS) {
		*user = auth_g_get_uid(credential);
		result = copy_of(payload, length);
	} else {
		diag_fail(diag, "Slurm does not accept the credential; " SACK_HINT
				", with the cluster's slurm.key");
	}
	xfree(payload);
	auth_g_destroy(credential);
	free_buf(buffer);
	return result;
}

/* slurmd unloads its plugins before it tells ours that it is ending. */
static bool slurm_is_ready(struct diag *diag)
{
	return auth_is_plugin_type_inited(AUTH_PLUGIN_SLURM) ||
	       diag_fail(diag, "auth/slurm is not loaded");
}

struct bytes credential_create(struct issuer issuer, const void *payload, size_t size,
			       struct diag *diag)
{
	if (issuer.kind == CREDENTIAL_MUNGE)
		return create_with_munge(issuer, payload, size, diag);
	return slurm_is_ready(diag) ? create_with_slurm(payload, size, diag) : (struct bytes){0};
}

struct bytes credential_verify(struct issuer issuer, const uint8_t *credential, size_t size,
			       uid_t *user, struct diag *diag)
{
	if (issuer.kind == CREDENTIAL_MUNGE)
		return verify_with_munge(issuer, credential, size, user, diag);
	if (!slurm_is_ready(diag))
		return (struct bytes){0};
	return verify_with_slurm(credential, size, user, diag);
}
