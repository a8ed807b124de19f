/* Preloaded into a backup controller's daemons: they are on a host that is named after its address.
 */
#include <stdio.h>
#include <unistd.h>

int gethostname(char *name, size_t size)
{
	snprintf(name, size, "127.0.0.2");
	return 0;
}
