#include "plugins/node/claims.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/number.h"
#include "common/power/node_files.h"
#include "plugins/node/identity.h"

#define BELL CLAIMS_FOLDER "/bell"

static int bell = -1;

/* NULL on a node whose slurmd has none of our plugins. */
static char *path_of(uint32_t job_id)
{
	char *name = alloc_format(CLAIMS_FOLDER "/%u", job_id), *path = identity_spool_path(name);

	free(name);
	return path;
}

bool claims_open(struct diag *diag)
{
	char *folder = identity_spool_path(CLAIMS_FOLDER), *path = identity_spool_path(BELL);

	if ((mkdir(folder, 0700) == 0 || errno == EEXIST) &&
	    (mkfifo(path, 0600) == 0 || errno == EEXIST))
		bell = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (bell < 0)
		diag_fail(diag, "cannot create %s: %s", path, strerror(errno));
	free(path);
	free(folder);
	return bell >= 0;
}

/* -1 without a path. */
static int open_path(const char *path, int flags)
{
	if (!path)
		return -1;
	return open(path, flags | O_CLOEXEC);
}

void claims_ring(void)
{
	char *path = identity_spool_path(BELL);
	int fd = open_path(path, O_RDWR | O_NONBLOCK);

	/* A full pipe has been rung already. */
	if (fd >= 0) {
		while (write(fd, "", 1) < 0 && errno == EINTR)
			;
		close(fd);
	}
	free(path);
}

void claims_wait(int timeout_ms)
{
	char rings[256];

	if (poll(&(struct pollfd){.fd = bell, .events = POLLIN}, 1, timeout_ms) > 0) {
		while (read(bell, rings, sizeof(rings)) > 0)
			;
	}
}

bool claims_add(uint32_t job_id, uint32_t gpus, uint32_t nodes, struct diag *diag)
{
	char *path = path_of(job_id);
	char *text = claim_encode(gpus, nodes, monotonic_ms());
	bool ok = !path || file_replace(path, text, false, diag);

	free(text);
	free(path);
	claims_ring();
	return ok;
}

void claims_remove(uint32_t job_id)
{
	char *path = path_of(job_id);

	if (path)
		unlink(path);
	free(path);
	claims_ring();
}

static bool read_claim(uint32_t job_id, struct claim *claim)
{
	char *path = path_of(job_id), *text = NULL;

	if (path)
		text = file_read(path, 1, &(size_t){0}, NOWHERE, &(struct diag){0});

	bool ok = text && claim_decode(text, job_id, monotonic_ms(), claim);

	free(text);
	free(path);
	return ok;
}

bool claims_has(uint32_t job_id)
{
	return read_claim(job_id, &(struct claim){0});
}

bool claims_lower(uint32_t job_id, uint32_t ceiling_w)
{
	struct claim claim;

	if (!read_claim(job_id, &claim))
		return false;
	if (claim.ceiling_w && claim.ceiling_w <= ceiling_w)
		return true;

	char *path = path_of(job_id);
	int fd = open_path(path, O_WRONLY | O_APPEND);
	bool ok = fd >= 0 && dprintf(fd, "%u\n", ceiling_w) > 0;

	if (fd >= 0)
		close(fd);
	free(path);
	claims_ring();
	return ok;
}

static DIR *list_folder(void)
{
	char *folder = identity_spool_path(CLAIMS_FOLDER);
	DIR *listing = opendir(folder);

	free(folder);
	return listing;
}

static bool next_job(DIR *listing, uint32_t *job_id)
{
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (parse_u32(entry->d_name, UINT32_MAX, job_id))
			return true;
	}
	if (listing)
		closedir(listing);
	return false;
}

void claims_read(struct claim claims[POWER_MAX_GPUS])
{
	DIR *listing = list_folder();
	struct claim claim;

	memset(claims, 0, POWER_MAX_GPUS * sizeof(*claims));
	for (uint32_t job_id = 0; next_job(listing, &job_id);) {
		if (!read_claim(job_id, &claim))
			continue;
		for (uint32_t g = 0; g < POWER_MAX_GPUS; g++) {
			if (claim.gpus >> g & 1 &&
			    (!claims[g].job_id || claim.age_ms < claims[g].age_ms))
				claims[g] = claim;
		}
	}
}

void claims_drop_older(int64_t age_ms)
{
	DIR *listing = list_folder();
	struct claim claim;

	/* The clock starts again at a boot, so a claim may seem to come from the future. */
	for (uint32_t job_id = 0; next_job(listing, &job_id);) {
		if (!read_claim(job_id, &claim) || claim.age_ms < 0 || claim.age_ms > age_ms)
			claims_remove(job_id);
	}
}
