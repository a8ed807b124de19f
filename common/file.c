#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *read_open_file(int fd, size_t most_mb, size_t *size, const char **problem)
{
	struct stat status;

	if (fstat(fd, &status) < 0) {
		*problem = strerror(errno);
		return NULL;
	}
	if (!S_ISREG(status.st_mode)) {
		*problem = "it is not a regular file";
		return NULL;
	}
	if ((size_t)status.st_size > most_mb << 20)
		return NULL;

	char *bytes = alloc_array((size_t)status.st_size + 1, 1);

	for (*size = 0; *size < (size_t)status.st_size;) {
		ssize_t got = read(fd, bytes + *size, (size_t)status.st_size - *size);

		if (got == 0)
			break;
		if (got > 0) {
			*size += (size_t)got;
		} else if (errno != EINTR) {
			*problem = strerror(errno);
			free(bytes);
			return NULL;
		}
	}
	return bytes;
}

char *file_read(const char *path, size_t most_mb, size_t *size, struct origin at, struct diag *diag)
{
	/* Opening a FIFO would otherwise wait for a writer. */
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const char *problem = fd < 0 ? strerror(errno) : NULL;
	char *bytes = NULL;

	if (fd >= 0) {
		bytes = read_open_file(fd, most_mb, size, &problem);
		close(fd);
	}
	if (problem)
		diag_fail(diag, at, "cannot read %s: %s", path, problem);
	else if (!bytes)
		diag_fail(diag, at, "cannot read %s: it is larger than %zu MB", path, most_mb);
	return bytes;
}

char *file_beside(const char *sibling, const char *name)
{
	const char *slash = strrchr(sibling, '/');

	if (!slash || name[0] == '/')
		return alloc_string(name);
	return alloc_format("%.*s/%s", (int)(slash - sibling), sibling, name);
}
