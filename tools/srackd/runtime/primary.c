#include "tools/srackd/runtime/primary.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/slurm/libslurm.h"
#include "tools/srackd/runtime/log.h"

static char **arguments;
static uint32_t own_index;
static uint32_t host_count;

static bool is_this_host(const char *name)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof(host) - 1);
	if (strcmp(name, "localhost") == 0 || strcmp(name, host) == 0)
		return true;
	host[strcspn(host, ".")] = '\0';
	return strcmp(name, host) == 0;
}

bool primary_init(const struct link_site *site, char **argv, int index, struct diag *diag)
{
	arguments = argv;
	host_count = site->host_count;
	own_index = index < 0 ? 0 : (uint32_t)index;
	while (index < 0 && own_index < host_count &&
	       !is_this_host(slurm_conf.control_machine[own_index]))
		own_index++;
	return own_index < host_count ||
	       diag_fail(diag,
			 "this host is not one of slurm.conf's SlurmctldHosts; see --controller");
}

uint32_t primary_own_index(void)
{
	return own_index;
}

bool primary_is_local(bool otherwise)
{
	for (uint32_t i = 0; host_count > 1 && i < host_count; i++) {
		if (slurm_ping((int)i) == SLURM_SUCCESS)
			return i == own_index;
	}
	return otherwise;
}

void primary_stand_down(void)
{
	log_line("another controller is in charge");
	execv("/proc/self/exe", arguments);
	log_line("cannot start afresh; exiting, to be restarted");
	_exit(EXIT_FAILURE);
}
