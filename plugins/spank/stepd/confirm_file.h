/*
 * Reads the file in which a job says that it has saved a checkpoint. Jobs use it where they cannot
 * run srack, as in a container.
 */
#ifndef NVL72_SPANK_STEPD_CONFIRM_FILE_H
#define NVL72_SPANK_STEPD_CONFIRM_FILE_H

#include <sys/types.h>

struct identity {
	uid_t user;
	gid_t group;
	gid_t *groups;
	int group_count;
};

/*
 * If the file holds a whole line, removes it and returns that line, which the caller frees.
 * Otherwise NULL: without its newline, the path may be only half written.
 *
 * The user chooses the path, so the calling thread takes on the user's rights to files, for good.
 */
char *confirm_file_take(const char *path, const struct identity *owner);

#endif
