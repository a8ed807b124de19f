#include "plugins/spank/shared/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

size_t proc_read(pid_t pid, const char *file, char *text, size_t size)
{
	char path[96];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = 0;

	if (fd >= 0) {
		length = read(fd, text, size - 1);
		close(fd);
	}
	if (length < 0)
		length = 0;
	text[length] = '\0';
	return (size_t)length;
}

const char *proc_field(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? found + strlen(label) : "";
}

pid_t proc_next_id(DIR *folder)
{
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
			return (pid_t)strtol(entry->d_name, NULL, 10);
	}
	return 0;
}

/* Its line is "pid (name) state parent group", where the name may hold anything. */
bool proc_read_stat(pid_t pid, struct proc_stat *stat)
{
	char text[256];

	proc_read(pid, "stat", text, sizeof(text));

	const char *name = proc_field(text, "(");
	char *rest = strrchr(name, ')');

	if (!rest || strlen(rest) < strlen(") S 1 1"))
		return false;
	snprintf(stat->name, sizeof(stat->name), "%.*s", (int)(rest - name), name);
	stat->state = rest[2];
	stat->parent = (pid_t)strtol(rest + 3, &rest, 10);
	stat->group = (pid_t)strtol(rest, NULL, 10);
	return true;
}
