/*
 * Slurm listens on whatever the host's name resolves to. Where that is not a loopback address, the
 * lab preloads this, and the host is called localhost.
 */
#include <stdio.h>
#include <unistd.h>

int gethostname(char *name, size_t size)
{
	snprintf(name, size, "localhost");
	return 0;
}
