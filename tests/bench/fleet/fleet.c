/*
 * fleet DARK < NODES: stands in for the slurmd of those nodes before a real slurmctld, each on its
 * own address. It prints "ready", and then "launch JOB SECONDS" for each batch script that it gets.
 *
 * On SIGHUP it reads the file DARK, and the nodes of that list drop all packets. Tasks end of
 * SIGTERM, unless their job is being requeued: they then hang until SIG_ABORT. A node that is to
 * forward a message answers for its whole branch, since that work is not the controller's.
 */
#include "common/slurm/auth.h"

#include <linux/filter.h>
#include <signal.h>
#include <src/common/forward.h>
#include <src/common/slurm_protocol_api.h>
#include <src/common/slurm_protocol_pack.h>
#include <src/common/slurm_protocol_socket.h>
#include <src/common/xstring.h>
#include <sys/epoll.h>
#include <sys/resource.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/names.h"
#include "common/slurm/release.h"
#include "tests/bench/fleet/nodes.h"

#if RELEASE_AT_LEAST(25, 5)
int main(void)
{
	fputs("the stand-in nodes speak only the protocol of Slurm 24.11\n", stderr);
	return EXIT_FAILURE;
}
#else

#define SERVERS 128

/* Slurm tries a forwarding node for this long, and only then the nodes behind it. */
#define DARK_FORWARDER_US 12000000

static struct names names;
static struct name_index *numbers;
static int *listeners, ready;
static _Atomic bool *is_dark;

static void report_epilog(uint32_t node, uint32_t job_id)
{
	epilog_complete_msg_t report = {.job_id = job_id, .node_name = names.name[node]};
	slurm_msg_t message;

	slurm_msg_t_init(&message);
	message.msg_type = MESSAGE_EPILOG_COMPLETE;
	message.data = &report;
	if (!is_dark[node])
		slurm_send_recv_controller_rc_msg(&message, &(int){0}, NULL);
}

static void take_termination(const kill_job_msg_t *kill, const struct names *branch)
{
	hostlist_t *job_nodes = hostlist_create(kill->nodes);
	struct termination termination = {
		.job_id = kill->step_id.job_id,
		.ignores_sigterm = IS_JOB_PENDING(kill) || IS_JOB_NODE_FAILED(kill),
		.job_nodes = (uint32_t)hostlist_count(job_nodes),
		.epilog_msg_us = slurm_conf.epilog_msg_time,
	};

	for (uint32_t i = 0; i < branch->count; i++) {
		uint32_t node = (uint32_t)name_index_find(numbers, branch->name[i]);

		/* At worst, each dark node of a branch was to forward to all that follow it. */
		if (is_dark[node]) {
			termination.delay_us = DARK_FORWARDER_US;
			continue;
		}
		termination.place = (uint32_t)hostlist_find(job_nodes, branch->name[i]);
		nodes_take_termination(node, termination);
	}
	hostlist_destroy(job_nodes);
}

static void take_message(const slurm_msg_t *message, uint32_t node, const struct names *branch)
{
	if (message->msg_type == REQUEST_BATCH_JOB_LAUNCH) {
		nodes_take_launch();
		printf("launch %u %.3f\n", ((batch_job_launch_msg_t *)message->data)->job_id,
		       (double)wall_ms() / 1000);
	} else if (message->msg_type == REQUEST_TERMINATE_JOB) {
		take_termination(message->data, branch);
	} else if (message->msg_type == REQUEST_SIGNAL_TASKS &&
		   ((signal_tasks_msg_t *)message->data)->signal == SIG_ABORT) {
		nodes_take_abort(node);
	}
}

static list_t *answers_of(const struct names *branch)
{
	list_t *answers = list_create(destroy_data_info);

	for (uint32_t i = 1; i < branch->count; i++) {
		ret_data_info_t *answer = xmalloc(sizeof(*answer));

		answer->node_name = xstrdup(branch->name[i]);
		answer->type = RESPONSE_SLURM_RC;
		answer->data = xmalloc(sizeof(return_code_msg_t));
		list_append(answers, answer);
	}
	return answers;
}

static void serve(int fd, uint32_t node)
{
	struct names branch = {0};
	header_t header;
	char *bytes = NULL;
	size_t size = 0;

	if (slurm_msg_recvfrom_timeout(fd, &bytes, &size, slurm_conf.msg_timeout * 1000) < 0)
		return;

	buf_t *buffer = create_buf(bytes, (uint32_t)size);
	slurm_msg_t *message = xmalloc(sizeof(*message));

	names_add(&branch, names.name[node]);
	if (unpack_header(&header, buffer) == SLURM_SUCCESS && header.forward.cnt)
		names_expand(&branch, header.forward.nodelist);
	destroy_forward(&header.forward);
	set_buf_offset(buffer, 0);
	slurm_msg_t_init(message);
	message->conn_fd = fd;
	if (slurm_unpack_received_msg(message, fd, buffer) == SLURM_SUCCESS) {
		take_message(message, node, &branch);
		message->ret_list = answers_of(&branch);
		slurm_send_rc_msg(message, SLURM_SUCCESS);
	}
	slurm_free_msg(message);
	free_buf(buffer);
	names_clear(&branch);
}

static void *run_server(void *unused)
{
	for (struct epoll_event event;;) {
		if (epoll_wait(ready, &event, 1, -1) != 1)
			continue;

		int fd = accept(listeners[event.data.u32], NULL, NULL);

		event.events = EPOLLIN | EPOLLONESHOT;
		epoll_ctl(ready, EPOLL_CTL_MOD, listeners[event.data.u32], &event);
		if (fd < 0)
			continue;
		serve(fd, event.data.u32);
		close(fd);
	}
	return unused;
}

static int listen_as(uint32_t node)
{
	struct epoll_event event = {EPOLLIN | EPOLLONESHOT, {.u32 = node}};
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	slurm_addr_t address;

	if (fd < 0 || slurm_conf_get_addr(names.name[node], &address, 0) != SLURM_SUCCESS ||
	    bind(fd, (struct sockaddr *)&address, sizeof(struct sockaddr_in)) != 0 ||
	    listen(fd, SOMAXCONN) != 0 || epoll_ctl(ready, EPOLL_CTL_ADD, fd, &event) != 0) {
		perror(names.name[node]);
		exit(EXIT_FAILURE);
	}
	return fd;
}

static void darken(const char *path)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog filter = {1, &drop};
	char *list = file_read(path, 1, &(size_t){0}, NOWHERE, &(struct diag){0});
	struct names dark = {0};

	if (list)
		names_expand(&dark, list);
	for (uint32_t n = 0; n < names.count; n++) {
		is_dark[n] = names_contain(&dark, names.name[n]);
		setsockopt(listeners[n], SOL_SOCKET,
			   is_dark[n] ? SO_ATTACH_FILTER : SO_DETACH_FILTER, &filter,
			   sizeof(filter));
	}
	printf("dark %u\n", dark.count);
	names_clear(&dark);
	free(list);
}

int main(int argc, char **argv)
{
	struct rlimit files;
	sigset_t hangup;
	pthread_t thread;

	if (argc != 2 || getrlimit(RLIMIT_NOFILE, &files) != 0)
		return EXIT_FAILURE;
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
	setlinebuf(stdout);
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&hangup);
	sigaddset(&hangup, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &hangup, NULL);
	slurm_init(NULL);
	log_init(argv[0], (log_options_t){.stderr_level = LOG_LEVEL_FATAL}, 0, NULL);
	for (char name[NAMES_MAX_BYTES + 1]; scanf("%255s", name) == 1;)
		names_add(&names, name);
	numbers = name_index_create(&names);
	listeners = alloc_array(names.count, sizeof(*listeners));
	is_dark = alloc_array(names.count, sizeof(*is_dark));
	ready = epoll_create1(0);
	for (uint32_t n = 0; n < names.count; n++)
		listeners[n] = listen_as(n);
	nodes_start(names.count, report_epilog);
	for (int i = 0; i < SERVERS; i++)
		pthread_create(&thread, NULL, run_server, NULL);
	puts("ready");
	while (sigwait(&hangup, &(int){0}) == 0)
		darken(argv[1]);
	return EXIT_FAILURE;
}
#endif
