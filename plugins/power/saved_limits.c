#include "plugins/power/saved_limits.h"

#include <fcntl.h>
#include <slurm/spank.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"

#define VERSION 1

static struct {
	char *path;
	char boot_id[64];
	struct saved_limits saved;
	bool failing;
} file;

/* The lock is the process's: no child inherits it, and it ends with an exit or exec. */
static void wait_for_old_slurmd(const char *folder)
{
	char *path = alloc_format("%s/lock", folder);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0)
		fcntl(fd, F_SETLKW, &(struct flock){.l_type = F_WRLCK});
	free(path);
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
	wait_for_old_slurmd(folder);
	read_boot_id();
	file.path = alloc_format("%s/limits", folder);

	char *text = file_read(file.path, 1, &(size_t){0}, NOWHERE, &(struct diag){0});
	json_object *root = text ? json_tokener_parse(text) : NULL;
	bool ok = true;
	uint32_t count = 0;
	json_object *limits = json_read_array(root, "site_mw", &count, &ok);
	bool same_boot = strcmp(json_read_string(root, "boot_id", &ok), file.boot_id) == 0;

	ok &= json_read_u32(root, "nvl72_power_limits", &ok) == VERSION;
	*memory = (struct saved_limits){.fallback_w = json_read_u32(root, "fallback_w", &ok)};
	for (uint32_t g = 0; ok && same_boot && g < count && g < POWER_MAX_GPUS; g++)
		memory->site_mw[g] =
			(uint32_t)json_object_get_int64(json_object_array_get_idx(limits, g));
	if (text && !ok)
		slurm_error("nvl72: %s is damaged, or of a later release; the GPUs' present limits "
			    "count as the site's",
			    file.path);
	/* So that the first save writes. */
	file.saved.fallback_w = UINT32_MAX;
	json_object_put(root);
	free(text);
	return same_boot || !ok;
}

void saved_limits_save(const struct saved_limits *memory)
{
	if (memcmp(memory, &file.saved, sizeof(*memory)) == 0)
		return;

	json_object *root = json_object_new_object();
	struct diag diag = {0};

	json_put_int(root, "nvl72_power_limits", VERSION);
	json_put_string(root, "boot_id", file.boot_id);
	json_put_int(root, "fallback_w", memory->fallback_w);

	json_object *limits = json_put_array(root, "site_mw");

	for (uint32_t g = 0; g < POWER_MAX_GPUS; g++)
		json_object_array_add(limits, json_object_new_int64(memory->site_mw[g]));

	char *text = json_finish(root);
	bool ok = file_replace(file.path, text, false, &diag);

	if (ok)
		file.saved = *memory;
	else if (!file.failing)
		slurm_error("nvl72: %s; after a crash, a GPU's cap could pass for the site's limit",
			    diag.error);
	file.failing = !ok;
	free(text);
}
