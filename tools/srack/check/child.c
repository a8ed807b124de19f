#include "tools/srack/check/child.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/slurm/libslurm.h"

static int run_child(const struct site *site, unsigned patience_s, bool (*ask)(int fd), int fd)
{
	alarm(patience_s);
	if (!freopen("/dev/null", "w", stderr) ||
	    setenv("SLURM_CONF", site->file->paths.name[0], 1) != 0)
		return EXIT_FAILURE;
	unsetenv("SLURM_JWT");
	slurm_init(NULL);
	return ask(fd) ? EXIT_SUCCESS : EXIT_FAILURE;
}

char *child_ask(const struct site *site, unsigned patience_s, bool (*ask)(int fd))
{
	int ends[2], status = 1;
	char *text = NULL;

	if (pipe(ends) != 0)
		return NULL;

	pid_t child = fork();

	if (child == 0)
		_exit(run_child(site, patience_s, ask, ends[1]));
	close(ends[1]);

	FILE *output = fdopen(ends[0], "r");

	if (!output)
		abort();
	if (getdelim(&text, &(size_t){0}, '\0', output) < 0)
		alloc_replace(&text, "");
	fclose(output);
	if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
		alloc_replace(&text, NULL);
	return text;
}
