#include "plugins/spank/slurmd/ports.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STATE_ACTIVE 4

/* The number that the file starts with, as in "4: ACTIVE". */
static bool read_number(const char *port, const char *name, uint64_t *number)
{
	char path[PATH_MAX], text[32] = "", *end = NULL;

	snprintf(path, sizeof(path), "%s/%s", port, name);

	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	ssize_t size = read(fd, text, sizeof(text) - 1);

	close(fd);
	*number = strtoull(text, &end, 10);
	return size > 0 && end != text;
}

/* Virtual functions come and go with the node's configuration and its containers. */
static bool is_virtual(const char *port)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/../../device/physfn", port);
	return access(path, F_OK) == 0;
}

uint32_t ports_read(const char *folder, bool with_counts, struct port_reading ports[MAX_PORTS])
{
	char pattern[PATH_MAX];
	glob_t found = {0};
	uint32_t count = 0;

	snprintf(pattern, sizeof(pattern), "%s/*/ports/*", folder);
	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && count < MAX_PORTS; i++) {
		const char *path = found.gl_pathv[i], *device = path + strlen(folder) + 1;
		struct port_reading *port = &ports[count];
		uint64_t state = 0;

		if (is_virtual(path) || !read_number(path, "state", &state))
			continue;
		*port = (struct port_reading){.is_up = state == STATE_ACTIVE};
		snprintf(port->name, sizeof(port->name), "%.*s%s", (int)strcspn(device, "/"),
			 device, strrchr(path, '/'));
		port->has_count = with_counts &&
				  read_number(path, "counters/link_downed", &port->times_downed);
		count++;
	}
	globfree(&found);
	return count;
}
