#include "plugins/node/identity.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/slurm/libslurm.h"

/* slurmd sets these, and its slurmstepd inherit them. */
#define NODE_VARIABLE "_NVL72_NODE"
#define SPOOL_VARIABLE "NVL72_SPOOL"

static char *spool;
static char *node_name;
static char *inherited_name;
static char host[HOST_NAME_MAX + 1];

/* Copies and frees a string of Slurm's, which may be NULL. */
static char *adopt(char *text)
{
	if (!text)
		return NULL;

	char *copy = alloc_string(text);

	slurm_xfree((void **)&text);
	return copy;
}

/* The value of slurmd's -N, or NULL. */
static char *named_on_command_line(void)
{
	FILE *file = fopen("/proc/self/cmdline", "re");
	char *word = NULL, *name = NULL;
	size_t size = 0;
	bool is_next = false;

	while (file && !name && getdelim(&word, &size, '\0', file) > 0) {
		const char *option = "";

		/* -N may end a group of options that take no value, as in -DN. */
		if (word[0] == '-')
			option = word + 1 + strspn(word + 1, "bcCDGMsvZ");
		if (is_next)
			name = alloc_string(word);
		else if (option[0] == 'N' && option[1])
			name = alloc_string(option + 1);
		is_next = option[0] == 'N';
	}
	free(word);
	if (file)
		fclose(file);
	return name;
}

/* In slurmd's own order. A dynamic node is named after its host. */
static char *find_node_name(void)
{
	char *name = named_on_command_line();

	if (!name)
		name = adopt(slurm_conf_get_nodename(host));
	if (!name)
		name = adopt(slurm_conf_get_aliased_nodename());
	if (!name)
		name = adopt(slurm_conf_get_nodename("localhost"));
	if (!name)
		name = alloc_string(host);
	return name;
}

const char *identity_node_name(void)
{
	if (!node_name) {
		gethostname(host, sizeof(host) - 1);
		host[strcspn(host, ".")] = '\0';
		node_name = find_node_name();
	}
	return node_name;
}

char *identity_expand(const char *path)
{
	char *expanded = adopt(slurm_conf_expand_slurmd_path(path, identity_node_name(), host));

	return expanded ? expanded : alloc_string(path);
}

/* slurmstepd changes its environment later, and on several threads. */
__attribute__((constructor)) static void inherit_spool(void)
{
	alloc_replace(&spool, getenv(SPOOL_VARIABLE));
	alloc_replace(&inherited_name, getenv(NODE_VARIABLE));
}

void identity_publish(void)
{
	static bool published;

	if (published)
		return;
	published = true;
	free(spool);
	spool = identity_expand(slurm_conf.slurmd_spooldir);
	setenv(SPOOL_VARIABLE, spool, 1);
	setenv(NODE_VARIABLE, identity_node_name(), 1);
}

char *identity_spool_path(const char *name)
{
	return spool ? alloc_format("%s/%s", spool, name) : NULL;
}

const char *identity_step_node_name(void)
{
	return inherited_name;
}
