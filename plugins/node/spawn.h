/* Starts a child of slurmd without the signals that slurmd blocks, catches or ignores. */
#ifndef NVL72_NODE_SPAWN_H
#define NVL72_NODE_SPAWN_H

#include <signal.h>
#include <spawn.h>

/* As posix_spawn() with these of its flags. It destroys `files`, and returns 0 or an errno. */
static inline int spawn_child(pid_t *pid, const char *path, posix_spawn_file_actions_t *files,
			      short flags, char *const *arguments, char *const *environment)
{
	posix_spawnattr_t attributes;
	sigset_t none, all;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes,
				 (short)(flags | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));

	int error = posix_spawn(pid, path, files, &attributes, arguments, environment);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(files);
	return error;
}

#endif
