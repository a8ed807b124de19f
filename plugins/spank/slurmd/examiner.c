#include "plugins/spank/slurmd/examiner.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/health/diagnosis.h"
#include "common/health/imex.h"
#include "plugins/node/identity.h"
#include "plugins/node/thread.h"
#include "plugins/node/uplink.h"
#include "plugins/spank/slurmd/gpus.h"
#include "plugins/spank/slurmd/hardware.h"
#include "plugins/spank/slurmd/leftovers.h"
#include "plugins/spank/slurmd/observer.h"
#include "plugins/spank/slurmd/ports.h"
#include "plugins/spank/slurmd/program.h"
#include "plugins/spank/slurmd/relay.h"

#define EXAMINE_MS 1000
#define HURRIED_MS 250
#define PORT_COUNTS_MS 10000
#define SITE_CHECK_MS 600000

/* NVML is opened again after a pause that doubles. */
#define FIRST_REOPEN_MS 5000
#define LAST_REOPEN_MS 60000

/* An answer that is this late makes the node doubtful, and then may have stopped a program. */
#define DOUBT_MS 1000
#define HARM_MS 5000

/* What other threads have for the examiner. It starts zeroed. */
struct note {
	struct xid xid;
	enum kernel_news news;
};

static const struct settings *settings;
static atomic_bool check_wanted, afresh_wanted, resting, hurried;
static int notes[2] = {-1, -1};

/* The thread's own. */
static struct {
	struct gpus gpus;
	struct symptoms symptoms;
	struct inventory inventory;
	int64_t examined_ms; /* 0: not since a rest */
	int64_t counted_ms;
	int64_t open_at_ms, reopen_ms;
} node;

static void send_health(const struct health *health, bool always)
{
	json_object *message = message_create("health");

	health_put(message, health);
	inventory_put(message, &node.inventory);
	uplink_send_health(message, always);
}

/* A call that has not returned must not pass for health. */
static void report_wait(int64_t waited_ms)
{
	if (waited_ms < DOUBT_MS)
		return;

	struct health health = diagnose(&node.symptoms, monotonic_ms());
	bool may_harm = node.gpus.reader.opening && waited_ms >= HARM_MS;

	health_note(&health, (struct finding){CAUSE_NVML, VERDICT_NONE, may_harm},
		    "the GPUs' driver is slow to answer");
	send_health(&health, false);
}

static void close_gpus(void)
{
	gpus_close(&node.gpus);
	symptoms_forget_gpus(&node.symptoms);
}

static void open_gpus_later(void)
{
	node.reopen_ms = node.reopen_ms ? 2 * node.reopen_ms : FIRST_REOPEN_MS;
	if (node.reopen_ms > LAST_REOPEN_MS)
		node.reopen_ms = LAST_REOPEN_MS;
	node.open_at_ms = monotonic_ms() + node.reopen_ms;
}

static void examine_gpus(bool thoroughly)
{
	struct inventory inventory = node.inventory;
	bool opens = !node.gpus.reader.opening && monotonic_ms() >= node.open_at_ms;

	if (opens && !gpus_open(&node.gpus))
		open_gpus_later();
	if (!gpus_examine(&node.gpus, thoroughly || opens, !relay_has_steps(), &node.symptoms,
			  &inventory)) {
		close_gpus();
		open_gpus_later();
		gpus_examine(&node.gpus, false, false, &node.symptoms, &inventory);
	}
	node.inventory = inventory;
	node.symptoms.nvml_has_hung |= gpu_reader_has_hung();
	if (node.gpus.reader.opening) {
		node.symptoms.nvml_has_hung = false;
		node.reopen_ms = 0;
	}
}

static void examine_ports(bool thoroughly)
{
	struct port_reading ports[MAX_PORTS];
	bool with_counts = thoroughly || monotonic_ms() - node.counted_ms >= PORT_COUNTS_MS;
	uint32_t count = ports_read(settings->ports, with_counts, ports);

	if (with_counts)
		node.counted_ms = monotonic_ms();
	symptoms_take_ports(&node.symptoms, ports, count, monotonic_ms());
	node.inventory.ports = 0;
	for (uint32_t i = 0; i < count; i++)
		node.inventory.ports += ports[i].is_up;
}

static void examine(bool thoroughly)
{
	bool is_first = !node.examined_ms;

	node.examined_ms = monotonic_ms();
	examine_ports(thoroughly);
	examine_gpus(thoroughly);
	observer_take_loads(node.gpus.loads);

	struct health health = diagnose(&node.symptoms, monotonic_ms());

	send_health(&health, is_first);
}

static void survey(void)
{
	char *imex = file_read(settings->imex_config, 1, &(size_t){0}, NOWHERE, &(struct diag){0});

	hardware_survey(settings->hardware_xml, &node.inventory);
	node.inventory.imex_waits_for_ever = imex && imex_waits_for_ever(imex);
	free(imex);
}

static void let_go(void)
{
	close_gpus();
	node.open_at_ms = node.examined_ms = 0;
}

/* Everything is looked at anew, since the driver may have been reloaded. */
static void check_node(void)
{
	json_object *message = message_create("checked");
	struct diag diag = {0};

	let_go();
	if (atomic_exchange(&afresh_wanted, false))
		node.symptoms = (struct symptoms){0};
	if (leftovers_clear(&diag) && settings->check)
		program_run((const char *[]){settings->check, identity_node_name(), NULL},
			    SITE_CHECK_MS, &diag);
	survey();
	examine(true);
	json_put_string(message, "problem", diag.error);
	uplink_send(message);
}

static int time_to_examination_ms(void)
{
	int64_t left_ms = node.examined_ms + (hurried ? HURRIED_MS : EXAMINE_MS) - monotonic_ms();

	return left_ms > 0 ? (int)left_ms : 0;
}

static void wait_for_news(int timeout_ms)
{
	struct pollfd sockets[] = {{notes[0], POLLIN, 0}, {gpu_reader_events(), POLLIN, 0}};
	struct note note;
	struct xid xid;

	if (poll(sockets, ARRAY_COUNT(sockets), timeout_ms) <= 0)
		return;
	if (recv(notes[0], &note, sizeof(note), MSG_DONTWAIT) == sizeof(note)) {
		symptoms_take_xid(&node.symptoms, &note.xid, monotonic_ms());
		symptoms_take_kernel_news(&node.symptoms, note.news, monotonic_ms());
	}
	if (gpus_take_xid(&node.gpus, &xid))
		examiner_take_xid(&xid);
}

static void *run_examiner(void *unused)
{
	(void)unused;
	node.gpus.reader.waiting = report_wait;
	survey();
	for (;;) {
		if (atomic_exchange(&check_wanted, false))
			check_node();
		if (resting) {
			let_go();
			wait_for_news(EXAMINE_MS);
			continue;
		}
		if (!time_to_examination_ms())
			examine(atomic_exchange(&hurried, false));
		wait_for_news(time_to_examination_ms());
	}
	return NULL;
}

void examiner_start(const struct settings *given)
{
	settings = given;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, notes) != 0)
		slurm_error("nvl72: the kernel's hardware errors will be missed: %m");
	thread_start("nvl72-health", run_examiner, NULL);
}

/* An empty note only wakes the thread. */
static void leave_note(struct note note)
{
	send(notes[1], &note, sizeof(note), MSG_DONTWAIT | MSG_NOSIGNAL);
}

void examiner_hurry(void)
{
	if (!atomic_exchange(&hurried, true))
		leave_note((struct note){0});
}

/* An application can log its own Xids without end, and they say nothing of the hardware. */
void examiner_take_xid(const struct xid *xid)
{
	uplink_send_xid(xid);
	if (xid->link_note == LINK_NOTE_WEAK)
		leave_note((struct note){.xid = *xid});
	if (xid_classify(xid) != XID_APPLICATION)
		examiner_hurry();
}

void examiner_take_kernel_news(enum kernel_news news)
{
	leave_note((struct note){.news = news});
	examiner_hurry();
}

void examiner_check(bool afresh)
{
	if (afresh)
		afresh_wanted = true;
	check_wanted = true;
	leave_note((struct note){0});
}

void examiner_rest(bool rests)
{
	resting = rests;
	leave_note((struct note){0});
}
