#include "tests/unit/srackd/disk.h"

#include <signal.h>
#include <sys/resource.h>

#include "tests/unit/fixture.h"
#include "tools/srackd/runtime/workers.h"

#define MAX_WRITES 8

static struct write {
	task_step *run;
	task_step *done;
	void *data;
} writes[MAX_WRITES];
static uint32_t write_count;

static rlim_t file_bytes = RLIM_INFINITY;
static struct rlimit own_limit;
static bool hangs;

void site_break_disk(bool broken)
{
	file_bytes = broken ? 0 : RLIM_INFINITY;
}

void site_limit_files(off_t bytes)
{
	file_bytes = (rlim_t)bytes;
}

void site_hang_disk(bool hung)
{
	hangs = hung;
}

void disk_impose_limit(void)
{
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &own_limit);
	if (file_bytes != RLIM_INFINITY)
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){file_bytes, own_limit.rlim_max});
}

void disk_lift_limit(void)
{
	setrlimit(RLIMIT_FSIZE, &own_limit);
}

void workers_use_disk(task_step *run, task_step *done, void *data)
{
	cr_assert_lt(write_count, MAX_WRITES);
	writes[write_count++] = (struct write){run, done, data};
}

static void run_writes(void)
{
	while (write_count) {
		struct write first = writes[0];

		memmove(&writes[0], &writes[1], --write_count * sizeof(first));
		disk_impose_limit();
		first.run(first.data);
		disk_lift_limit();
		first.done(first.data);
	}
}

void disk_tick(void)
{
	if (!hangs)
		run_writes();
}

void disk_abandon_writes(void)
{
	rlim_t before = file_bytes;

	file_bytes = 0;
	run_writes();
	file_bytes = before;
}
