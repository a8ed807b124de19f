/* Reading what /proc says of a process. A process may end at any moment, which is no error. */
#ifndef NVL72_SPANK_SHARED_PROC_H
#define NVL72_SPANK_SHARED_PROC_H

#include <dirent.h>
#include <stdbool.h>
#include <sys/types.h>

/* Reads the start of one of its files, and ends that with a NUL. Returns the length. */
size_t proc_read(pid_t pid, const char *file, char *text, size_t size);

/* What follows the label in such a text; "" without it. */
const char *proc_field(const char *text, const char *label);

/* The next process or thread in a folder of /proc, or 0. The folder may be NULL. */
pid_t proc_next_id(DIR *folder);

struct proc_stat {
	char name[16];
	char state;
	pid_t parent;
	pid_t group;
};

bool proc_read_stat(pid_t pid, struct proc_stat *stat);

#endif
