#include "plugins/power/saved_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <slurm/spank.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"

static struct {
	char *path;
	char boot_id[64];
	struct saved_limits saved;
	bool failing;
} file;

int saved_limits_lock(const char *folder, bool wait)
{
	char *path = alloc_format("%s/lock", folder);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600), result = -1;

	free(path);
	if (fd < 0)
		return -1;
	do
		result = fcntl(fd, wait ? F_SETLKW : F_SETLK, &(struct flock){.l_type = F_WRLCK});
	while (result < 0 && errno == EINTR);
	if (result == 0)
		return fd;
	close(fd);
	return -1;
}

static void read_boot_id(void)
{
	FILE *stream = fopen("/proc/sys/kernel/random/boot_id", "re");

	if (stream && fgets(file.boot_id, sizeof(file.boot_id), stream))
		file.boot_id[strcspn(file.boot_id, "\n")] = '\0';
	if (stream)
		fclose(stream);
}

bool saved_limits_load(const char *folder, struct saved_limits *memory)
{
	read_boot_id();
	free(file.path);
	file.path = alloc_format("%s/limits", folder);

	char *text = file_read(file.path, 1, &(size_t){0}, NOWHERE, &(struct diag){0});
	enum saved_state state = saved_limits_decode(text ? text : "", file.boot_id, memory);

	if (text && state == SAVED_UNREADABLE)
		slurm_error("nvl72: %s is damaged, or of a later release; the GPUs' present limits "
			    "count as the site's",
			    file.path);
	/* So that the first save writes. */
	file.saved.fallback_w = UINT32_MAX;
	free(text);
	return state != SAVED_EARLIER_BOOT;
}

void saved_limits_save(const struct saved_limits *memory)
{
	if (memcmp(memory, &file.saved, sizeof(*memory)) == 0)
		return;

	struct diag diag = {0};
	char *text = saved_limits_encode(memory, file.boot_id);
	bool ok = file_replace(file.path, text, false, &diag);

	if (ok)
		file.saved = *memory;
	else if (!file.failing)
		slurm_error("nvl72: %s; after a crash, a GPU's cap could pass for the site's limit",
			    diag.error);
	file.failing = !ok;
	free(text);
}
