#include "plugins/node/linked.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "plugins/node/identity.h"

#define LINKED_FILE "nvl72_linked"
#define LATELY_MS 600000

/* The file may be impossible to write, and the wall clock may jump. */
static _Atomic int64_t noted_ms;

void linked_note(void)
{
	char *path = identity_spool_path(LINKED_FILE);
	int fd = path ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644) : -1;

	noted_ms = monotonic_ms();
	if (fd >= 0) {
		futimens(fd, NULL);
		close(fd);
	}
	free(path);
}

bool linked_lately(void)
{
	if (noted_ms)
		return monotonic_ms() - noted_ms < LATELY_MS;

	char *path = identity_spool_path(LINKED_FILE);
	struct stat status;
	bool exists = path && stat(path, &status) == 0;

	free(path);
	return exists && wall_ms() - (int64_t)status.st_mtime * 1000 < LATELY_MS;
}
