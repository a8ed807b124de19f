#include "plugins/spank/slurmd/kernel_log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "plugins/node/thread.h"
#include "plugins/spank/slurmd/examiner.h"
#include "plugins/spank/slurmd/hardware.h"

/* /dev/kmsg gives a whole record to each read, and fails a read that is too small for it. */
#define RECORD_BYTES 8192

/* A plain file, unlike the device, does not make a read wait. */
#define FILE_POLL_US 100000

static int log_fd = -1;

static void report(const char *line)
{
	static struct kernel_report firmware;
	enum kernel_news news = kernel_line_news(line, &firmware);
	struct pci_address address;
	struct xid xid;

	if (news)
		examiner_take_kernel_news(news);
	if (!xid_parse(line, &address, &xid))
		return;
	xid.gpu = hardware_gpu_at(address);
	examiner_take_xid(&xid);
}

static void *follow_log(void *unused)
{
	static char text[2 * RECORD_BYTES + 1];
	size_t used = 0;

	(void)unused;
	for (;;) {
		ssize_t size = read(log_fd, text + used, RECORD_BYTES);
		char *line = text;

		/* EPIPE: records were overwritten before we read them; the next read goes on. */
		if (size == 0 || (size < 0 && errno != EPIPE))
			usleep(FILE_POLL_US);
		if (size > 0)
			used += (size_t)size;
		for (char *end; (end = memchr(line, '\n', used - (size_t)(line - text)));
		     line = end + 1) {
			*end = '\0';
			report(line);
		}
		used -= (size_t)(line - text);
		if (used >= RECORD_BYTES)
			used = 0;
		memmove(text, line, used);
	}
	return NULL;
}

void kernel_log_start(const char *path)
{
	log_fd = open(path, O_RDONLY | O_CLOEXEC);
	if (log_fd >= 0 && lseek(log_fd, 0, SEEK_END) >= 0)
		thread_start("nvl72-kmsg", follow_log, NULL);
	else
		slurm_error(
			"nvl72: NVLink and CPU memory errors will be missed: cannot read %s: %m",
			path);
}
