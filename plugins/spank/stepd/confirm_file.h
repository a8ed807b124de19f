/*
 * Reads the file in which a job says that it has saved a checkpoint. Jobs use it where they cannot
 * run srack, as in a container.
 */
#ifndef NVL72_SPANK_STEPD_CONFIRM_FILE_H
#define NVL72_SPANK_STEPD_CONFIRM_FILE_H

/*
 * If the file holds a whole line, removes it and returns that line, which the caller frees.
 * Otherwise NULL: without its newline, the path may be only half written.
 *
 * The user chooses the path, so call it through owner_call().
 */
char *confirm_file_take(const char *path);

#endif
