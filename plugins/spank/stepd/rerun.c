#include "plugins/spank/stepd/rerun.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/checkpoint/megatron.h"
#include "plugins/node/thread.h"
#include "plugins/spank/stepd/downlink.h"
#include "plugins/spank/stepd/step_record.h"

/* Every rank prints as it exits. */
#define TAIL_BYTES 16000000
#define MOST_MS 5000

static struct {
	const struct identity *owner;
	char *paths[2];
	struct megatron_log log;
	bool is_read; /* set through downlink_set() */
} own;

static void read_tail(void *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
	FILE *file = size > 0 ? fdopen(fd, "r") : NULL;
	char line[1024];

	if (!file) {
		if (fd >= 0)
			close(fd);
		return;
	}
	fseeko(file, size > TAIL_BYTES ? size - TAIL_BYTES : 0, SEEK_SET);
	while (ftello(file) < size && fgets(line, sizeof(line), file))
		megatron_take_line(&own.log, line);
	fclose(file);
}

static void *read_output(void *unused)
{
	(void)unused;
	for (size_t i = 0; i < ARRAY_COUNT(own.paths); i++)
		owner_call(own.owner, read_tail, own.paths[i]);
	downlink_set(&own.is_read);
	return NULL;
}

const char *rerun_find_host(spank_t spank, const struct identity *owner, int status)
{
	bool exited = WIFEXITED(status) && WEXITSTATUS(status) == MEGATRON_EXIT_RERUN;

	own.owner = owner;
	own.paths[0] = alloc_string(step_record_output(spank, STDOUT_FILENO));
	own.paths[1] = alloc_string(step_record_output(spank, STDERR_FILENO));
	if (!thread_start("nvl72-rerun", read_output, NULL) ||
	    !downlink_wait(&own.is_read, MOST_MS, true))
		return exited ? "" : NULL;
	return exited || own.log.worker_exited ? own.log.host : NULL;
}
