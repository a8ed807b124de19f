#include "plugins/task/unblock.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <src/common/read_config.h>
#include <src/slurmd/slurmstepd/slurmstepd.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* slurmd loads the plugin too, and has no such variable. */
#pragma weak step_complete

#define CALM_WATCH_US 250000
#define WATCH_US 50000
#define SWEEP_US 10000
#define SWEEPS 1000

/* For the last output to reach an srun that is alive. */
#define GRACE_SWEEPS 5

/* The sleeps between slurmstepd's tries at one message to srun, for steps of any size. */
#define SRUN_RETRIES(step) ((int)(step)->nnodes / 1024 + 5)

#define MAX_PEERS 16
#define WAKE_SIGNAL (SIGRTMAX - 1)

static struct {
	stepd_step_rec_t *step;
	pthread_t main_thread;
	pid_t main_thread_id;
	atomic_bool task_ended;
	atomic_bool past_tasks; /* the main thread has gone on to other plugins' cleanup */
	atomic_int wakes_left;	/* how many of its sleeps may still be cut short then */
	slurm_addr_t peers[MAX_PEERS];
	int peer_count;
} watch;

static void add_peer(const slurm_addr_t *address)
{
	if (watch.peer_count < MAX_PEERS && !slurm_addr_is_unspec((slurm_addr_t *)address))
		watch.peers[watch.peer_count++] = *address;
}

static void add_node(const char *name)
{
	slurm_addr_t address;

	if (name && slurm_conf_get_addr(name, &address, 0) == SLURM_SUCCESS)
		add_peer(&address);
}

static int add_srun(void *item, void *unused)
{
	const srun_info_t *srun = item;

	(void)unused;
	add_peer(&srun->resp_addr);
	add_peer(&srun->ioaddr);
	return 0;
}

static int forget_srun(void *item, void *unused)
{
	(void)unused;
	((srun_info_t *)item)->resp_addr.ss_family = AF_UNSPEC;
	return 0;
}

/*
 * The step then waits for no child, and reports for itself alone, straight to slurmctld or to the
 * step manager. Returns false if the lock is busy, as it is while the step tries to reach its
 * parent.
 */
static bool leave_tree(void)
{
	if (pthread_mutex_trylock(&step_complete.lock) != 0)
		return false;
	step_complete.parent_rank = -1;
	step_complete.wait_children = false;
	if (step_complete.bits && bit_size(step_complete.bits)) {
#ifdef NDEBUG
		FREE_NULL_BITMAP(step_complete.bits);
		step_complete.bits = bit_alloc(0);
#else /* A developer's Slurm allows no empty bitmap; slurmctld logs the ranks reported twice. */
		bit_set_all(step_complete.bits);
#endif
	}
	pthread_cond_broadcast(&step_complete.cond);
	pthread_mutex_unlock(&step_complete.lock);
	return true;
}

static bool is_peer(const slurm_addr_t *address)
{
	/* The family, port and address, without the padding or scope that follows. */
	size_t size = offsetof(struct sockaddr_in6, sin6_scope_id);

	if (address->ss_family == AF_INET)
		size = offsetof(struct sockaddr_in, sin_zero);
	for (int i = 0; i < watch.peer_count; i++) {
		if (memcmp(&watch.peers[i], address, size) == 0)
			return true;
	}
	return false;
}

/* Works on a copy of the descriptor, which no other thread can close and reuse. */
static void hang_up_if_peer(int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0), family = 0;
	socklen_t size = sizeof(family);
	slurm_addr_t address = {0};

	if (copy < 0)
		return;
	if (getsockopt(copy, SOL_SOCKET, SO_DOMAIN, &family, &size) == 0 &&
	    (family == AF_INET || family == AF_INET6)) {
		/* Unlike getpeername(), this also names the peer of a connect() that hangs. */
		size = family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
		if (getsockopt(copy, SOL_SOCKET, SO_PEERNAME, &address, &size) == 0 &&
		    is_peer(&address))
			shutdown(copy, SHUT_RDWR);
	}
	close(copy);
}

static void hang_up_on_peers(void)
{
	DIR *folder = opendir("/proc/self/fd");

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		struct stat status;
		int fd = (int)strtol(entry->d_name, NULL, 10);

		/* Closing a copy of a file's descriptor would drop the locks on that file. */
		if (entry->d_name[0] != '.' && fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode))
			hang_up_if_peer(fd);
	}
	closedir(folder);
}

static bool thread_sleeps(pid_t id)
{
	char text[64] = "";

	snprintf(text, sizeof(text), "/proc/self/task/%d/syscall", id);

	int fd = open(text, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	ssize_t length = read(fd, text, sizeof(text) - 1);

	close(fd);
	return length > 0 && strtol(text, NULL, 10) == SYS_clock_nanosleep;
}

/*
 * slurmstepd sleeps for seconds between looks at its dying tasks, and between tries at a dead
 * peer. A signal cuts such a sleep short; the sleeps of other plugins' cleanup are left alone.
 */
static void hurry_main_thread(bool trying_parent)
{
	if (thread_sleeps(watch.main_thread_id) &&
	    (!watch.past_tasks || trying_parent || watch.wakes_left-- > 0))
		pthread_kill(watch.main_thread, WAKE_SIGNAL);
}

/*
 * After --kill-on-bad-exit, a thread sends SIGTERM and then sleeps for KillWait. It holds a lock
 * meanwhile, which the abort needs before it can kill anything.
 */
static void end_kill_wait(void)
{
	DIR *folder = opendir("/proc/self/task");

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id > 0 && id != watch.main_thread_id && thread_sleeps(id))
			tgkill(getpid(), id, WAKE_SIGNAL);
	}
	closedir(folder);
}

static void *watch_for_abort(void *unused)
{
	(void)unused;
	while (!__atomic_load_n(&watch.step->aborted, __ATOMIC_RELAXED))
		usleep(watch.task_ended ? WATCH_US : CALM_WATCH_US);
	add_node(step_complete.parent_name);
	add_node(watch.step->stepmgr);
	list_for_each(watch.step->sruns, forget_srun, NULL);
	for (int i = 0; i < SWEEPS; i++) {
		bool in_tree = !leave_tree() && step_complete.parent_rank != -1;

		if (i >= GRACE_SWEEPS && watch.peer_count)
			hang_up_on_peers();
		if (i == 0 || i == GRACE_SWEEPS)
			end_kill_wait();
		hurry_main_thread(in_tree);
		usleep(SWEEP_US);
	}
	return NULL;
}

static void do_nothing(int signal)
{
	(void)signal;
}

static void start_watching(stepd_step_rec_t *step)
{
	struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
	sigset_t wake;
	pthread_t thread;

	watch.step = step;
	watch.main_thread = pthread_self();
	watch.main_thread_id = gettid();
	list_for_each(step->sruns, add_srun, NULL);
	sigaction(WAKE_SIGNAL, &action, NULL);
	sigemptyset(&wake);
	sigaddset(&wake, WAKE_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &wake, NULL);
	if (pthread_create(&thread, NULL, watch_for_abort, NULL) == 0)
		pthread_detach(thread);
}

void unblock_cut_sleep(void)
{
	if (thread_sleeps(watch.main_thread_id))
		pthread_kill(watch.main_thread, WAKE_SIGNAL);
}

void unblock_step_begins(stepd_step_rec_t *step)
{
	if (!watch.step && !step->batch && step->step_id.step_id != SLURM_EXTERN_CONT)
		start_watching(step);
}

void unblock_task_ended(stepd_step_rec_t *step)
{
	watch.task_ended = true;
	if (!watch.step)
		start_watching(step);
	if (step->aborted)
		list_for_each(step->sruns, forget_srun, NULL);
}

void unblock_step_ended(stepd_step_rec_t *step)
{
	unblock_task_ended(step);
	/* Its next move is to tell srun, which may be killed before the abort gets here. */
	if (step->aborted || step->batch)
		watch.wakes_left = 0;
	else
		watch.wakes_left = SRUN_RETRIES(step);
	watch.past_tasks = true;
	if (step->aborted)
		leave_tree();
}
