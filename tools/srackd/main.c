/* srackd: verdicts on nodes, checkpoints for jobs, caps for GPUs, and the journal of all three. */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/number.h"
#include "common/slurm/libslurm.h"
#include "tools/srackd/api/metrics.h"
#include "tools/srackd/runtime/journal.h"
#include "tools/srackd/runtime/log.h"
#include "tools/srackd/runtime/now.h"
#include "tools/srackd/runtime/primary.h"
#include "tools/srackd/runtime/watchdog.h"
#include "tools/srackd/runtime/workers.h"
#include "tools/srackd/service.h"

#define STANDBY_S 2

static const char usage[] = "Usage: srackd [--controller=N] [--pid-file=PATH]\n\n"
			    "Runs in the foreground beside slurmctld, and logs to standard error.\n"
			    "SIGHUP has it read nvl72.conf again. The manual is srackd(8).\n";

static struct link_site site;

static bool read_policy(struct diag *diag)
{
	char *path = file_beside(slurm_conf.slurm_conf, "nvl72.conf");
	struct config *config = config_read(path, slurm_conf.cluster_name, diag);

	free(path);
	return config && service_configure(config, diag);
}

static void on_tick(evutil_socket_t fd, short events, void *unused)
{
	(void)fd, (void)events, (void)unused;
	now_update();
	service_tick();
}

static void on_hangup(evutil_socket_t signal, short events, void *unused)
{
	struct diag diag = {0};

	(void)signal, (void)events, (void)unused;
	now_update();
	if (!read_policy(&diag))
		log_line("%s; the settings stay as they were", diag.error);
}

static void allow_many_connections(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static void wait_until_in_charge(void)
{
	bool is_first = primary_own_index() == 0;

	if (primary_is_local(is_first))
		return;
	log_line("standing by: another controller is in charge");
	while (!primary_is_local(false)) {
		watchdog_allow_waits();
		sleep(STANDBY_S);
	}
}

static bool serve(struct diag *diag)
{
	struct event_base *base = event_base_new();
	/* As slurmctld does. */
	bool own_address_only =
		slurm_conf.comm_params && strcasestr(slurm_conf.comm_params, "NoCtldInAddrAny");

	if (!base || !workers_start(base))
		return diag_fail(diag, "cannot start the event loop");
	if (!service_start(slurm_conf.state_save_location, JOURNAL_FULL_BYTES, diag) ||
	    !server_start(base, &site, own_address_only ? site.hosts[primary_own_index()] : NULL,
			  (struct server_listener){service_receive, service_hang_up}, diag))
		return false;
	metrics_start(base, site.port);
	event_add(evsignal_new(base, SIGHUP, on_hangup, NULL), NULL);
	event_add(event_new(base, -1, EV_PERSIST, on_tick, NULL),
		  &(struct timeval){.tv_usec = SERVICE_TICK_MS * 1000L});
	watchdog_start(base);
	log_line("srackd " NVL72_VERSION " listens on port %u", site.port);
	event_base_dispatch(base);
	return diag_fail(diag, "the event loop has stopped");
}

static bool write_pid(const char *path, struct diag *diag)
{
	FILE *file = path ? fopen(path, "we") : NULL;

	if (file)
		fprintf(file, "%d\n", (int)getpid());
	return !path || (file && fclose(file) == 0) || diag_fail(diag, "cannot write %s", path);
}

/* SIGTERM needs no handler: all that must last is in the journal, or in Slurm. */
int main(int argc, char **argv)
{
	static const struct option options[] = {
		{"controller", required_argument, NULL, 'c'},
		{"pid-file", required_argument, NULL, 'p'},
		{"help", no_argument, NULL, 'h'},
		{NULL, 0, NULL, 0},
	};
	const char *pid_file = NULL;
	struct diag diag = {0};
	int controller = -1;

	for (int option;
	     (option = getopt_long(argc, argv, "h", options, NULL)) != -1 || optind < argc;) {
		uint32_t index = 0;

		if (option == 'p') {
			pid_file = optarg;
		} else if (option == 'c' && parse_u32(optarg, LINK_MAX_HOSTS, &index)) {
			controller = (int)index;
		} else {
			fputs(usage, option == 'h' ? stdout : stderr);
			return option == 'h' ? EXIT_SUCCESS : 2;
		}
	}
	signal(SIGPIPE, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	allow_many_connections();
	watchdog_allow_waits();
	slurm_init(NULL);
	if (link_site_load(&site, &diag) && primary_init(&site, argv, controller, &diag) &&
	    write_pid(pid_file, &diag)) {
		wait_until_in_charge();
		now_update();
		if (read_policy(&diag))
			serve(&diag);
	}
	log_line("fatal: %s", diag.error);
	return EXIT_FAILURE;
}
