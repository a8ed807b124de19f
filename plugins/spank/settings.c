#include "plugins/spank/settings.h"

#include <limits.h>
#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/environment.h"

/* SPANK tells a plugin in slurmd neither the node's name nor its folders; Slurm's library does. */
extern slurm_conf_t slurm_conf;
extern char *slurm_conf_get_nodename(const char *host);
extern char *slurm_conf_get_aliased_nodename(void);
extern char *slurm_conf_expand_slurmd_path(const char *path, const char *node, const char *host);
extern void slurm_xfree(void **memory);

/* Copies and frees a string of Slurm's, which may be NULL. */
static char *adopt(char *text)
{
	char *copy = text ? alloc_string(text) : NULL;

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
		/* -N may end a group of options that take no value, as in -DN. */
		const char *option = word[0] == '-' ? word + 1 + strspn(word + 1, "bcCDGMsvZ") : "";

		if (is_next || (option[0] == 'N' && option[1]))
			name = alloc_string(is_next ? word : option + 1);
		is_next = option[0] == 'N';
	}
	free(word);
	if (file)
		fclose(file);
	return name;
}

/* In slurmd's own order. A dynamic node is named after its host. */
static char *find_node_name(const char *host)
{
	char *name = named_on_command_line();

	if (!name)
		name = adopt(slurm_conf_get_nodename(host));
	if (!name)
		name = adopt(slurm_conf_get_aliased_nodename());
	if (!name)
		name = adopt(slurm_conf_get_nodename("localhost"));
	return name ? name : alloc_string(host);
}

bool settings_read(struct settings *settings, int argc, char **argv)
{
	char host[HOST_NAME_MAX + 1] = "", *root = NULL;

	gethostname(host, sizeof(host) - 1);
	host[strcspn(host, ".")] = '\0';
	*settings = (struct settings){.node_name = find_node_name(host)};
	for (int i = 0; i < argc; i++) {
		const char *check = environment_value(argv[i], "check");
		const char *folder = environment_value(argv[i], "root");

		if (check && check[0] == '/' && !settings->check)
			settings->check = alloc_string(check);
		else if (folder && folder[0] == '/' && !root)
			root = adopt(
				slurm_conf_expand_slurmd_path(folder, settings->node_name, host));
		else
			slurm_error("nvl72: ignoring '%s' in plugstack.conf; the arguments are "
				    "check=/PROGRAM and root=/FOLDER, once each",
				    argv[i]);
	}

	char *spool = adopt(slurm_conf_expand_slurmd_path(slurm_conf.slurmd_spooldir,
							  settings->node_name, host));

	settings->socket_path = alloc_format("%s/nvl72.socket", spool ? spool : "");
	settings->kernel_log = alloc_format("%s/dev/kmsg", root ? root : "");
	settings->kernel_stat = alloc_format("%s/proc/stat", root ? root : "");
	settings->hardware_xml = root ? alloc_format("%s/hardware.xml", root) : NULL;
	free(root);
	free(spool);
	return spool != NULL;
}
