#include "plugins/spank/shared/settings.h"

#include <slurm/spank.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/health/imex.h"
#include "common/slurm/environment.h"
#include "plugins/node/identity.h"

void settings_read(struct settings *settings, int argc, char **argv)
{
	char *root = NULL;

	*settings = (struct settings){.socket_path = identity_spool_path(AGENT_SOCKET)};
	for (int i = 0; i < argc; i++) {
		const char *check = environment_value(argv[i], "check");
		const char *folder = environment_value(argv[i], "root");

		if (check && check[0] == '/' && !settings->check)
			settings->check = alloc_string(check);
		else if (folder && folder[0] == '/' && !root)
			root = identity_expand(folder);
		else
			slurm_error("nvl72: ignoring '%s' in plugstack.conf; the arguments are "
				    "check=/PROGRAM and root=/FOLDER, once each",
				    argv[i]);
	}

	const char *prefix = root ? root : "";

	settings->kernel_log = alloc_format("%s/dev/kmsg", prefix);
	settings->kernel_stat = alloc_format("%s/proc/stat", prefix);
	settings->ports = alloc_format("%s/sys/class/infiniband", prefix);
	settings->imex_config = alloc_format("%s" IMEX_CONFIG, prefix);
	settings->hardware_xml = NULL;
	if (root)
		settings->hardware_xml = alloc_format("%s/hardware.xml", root);
	free(root);
}
