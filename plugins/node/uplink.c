#include "plugins/node/uplink.h"

#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/link/client.h"
#include "plugins/node/identity.h"
#include "plugins/node/kept_xids.h"
#include "plugins/node/thread.h"

#define BEAT_MS 1000
#define REPORT_OVERDUE_MS 1250
#define ANSWER_OVERDUE_MS 2000
#define SERVER_SILENT_MS 15000

/* Nodes retry at different moments, and less eagerly where srackd is not run at all. */
#define RETRY_MS 500
#define PATIENT_AFTER_TRIES 120
#define PATIENT_RETRY_MS 5000

static struct {
	pthread_mutex_t lock; /* for sending, and for all below `stopped` */
	struct link_site site;
	struct uplink_listener listener; /* empty without the SPANK plugin */
	uplink_receiver *_Atomic take_lease;
	int64_t boot_time;
	bool started;
	_Atomic int64_t reported_ms;
	_Atomic int64_t heard_ms;
	atomic_bool up;
	atomic_bool stopped;
	atomic_bool is_last; /* slurmd is ending, so no connection follows this one */
	struct client client;
	json_object *health, *activity; /* the last of each */
} uplink = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* After half a frame nothing more can be sent, so a failure ends the connection. */
static void send_locked(json_object *message)
{
	if (!uplink.up)
		json_object_put(message);
	else if (!client_send(&uplink.client, message))
		shutdown(uplink.client.fd, SHUT_RDWR);
}

void uplink_send(json_object *message)
{
	pthread_mutex_lock(&uplink.lock);
	send_locked(message);
	pthread_mutex_unlock(&uplink.lock);
}

void uplink_note_failed_task(uint32_t job_id, uint32_t run)
{
	pthread_mutex_lock(&uplink.lock);
	kept_xids_note_failed_task(job_id, run);
	pthread_mutex_unlock(&uplink.lock);
}

void uplink_send_report(json_object *beat)
{
	uplink.reported_ms = monotonic_ms();
	uplink_send(beat);
}

static void send_state(json_object **last, json_object *message, bool always)
{
	pthread_mutex_lock(&uplink.lock);
	if (always || !json_object_equal(message, *last))
		send_locked(json_object_get(message));
	json_object_put(*last);
	*last = message;
	pthread_mutex_unlock(&uplink.lock);
}

void uplink_send_health(json_object *message, bool always)
{
	send_state(&uplink.health, message, always);
}

void uplink_send_activity(json_object *message)
{
	send_state(&uplink.activity, message, false);
}

void uplink_send_xid(const struct xid *xid)
{
	pthread_mutex_lock(&uplink.lock);

	json_object *message = kept_xids_add(xid);

	if (message)
		send_locked(message);
	pthread_mutex_unlock(&uplink.lock);
}

static void forget_xids(json_object *ack)
{
	pthread_mutex_lock(&uplink.lock);
	kept_xids_forget(json_read_u32(ack, "sequence", &(bool){true}));
	pthread_mutex_unlock(&uplink.lock);
}

static void introduce(const struct client *client)
{
	json_object *hello = message_create("node");

	json_put_string(hello, "name", identity_node_name());
	json_put_int(hello, "boot_time", uplink.boot_time);
	json_put_bool(hello, "power_only", !uplink.listener.received);
	pthread_mutex_lock(&uplink.lock);
	uplink.client = *client;
	uplink.up = true;
	send_locked(hello);
	kept_xids_repeat(send_locked);
	if (uplink.health)
		send_locked(json_object_get(uplink.health));
	if (uplink.activity)
		send_locked(json_object_get(uplink.activity));
	pthread_mutex_unlock(&uplink.lock);
}

static void deliver(json_object *message)
{
	uplink_receiver *receive = uplink.listener.received;

	if (message_is(message, "lease"))
		receive = uplink.take_lease;
	if (message_is(message, "ack"))
		forget_xids(message);
	else if (message_is(message, "ping"))
		uplink_send(message_create("pong"));
	else if (receive)
		receive(message);
}

static void announce(bool up)
{
	if (uplink.listener.changed)
		uplink.listener.changed(up);
}

static void serve(void)
{
	int64_t heard_ms = monotonic_ms(), beat_ms = heard_ms + BEAT_MS;

	for (int64_t now = heard_ms; !uplink.stopped; now = monotonic_ms()) {
		if (beat_ms < uplink.reported_ms + REPORT_OVERDUE_MS)
			beat_ms = uplink.reported_ms + REPORT_OVERDUE_MS;
		if (now >= beat_ms) {
			uplink_send(message_create("beat"));
			beat_ms = now + BEAT_MS;
		}
		if (!client_wait(&uplink.client, (int)(beat_ms - now))) {
			if (now - heard_ms > SERVER_SILENT_MS)
				return;
			continue;
		}

		json_object *message = client_receive(&uplink.client);

		if (!message)
			return;
		heard_ms = monotonic_ms();
		uplink.heard_ms = heard_ms;
		deliver(message);
		json_object_put(message);
	}
}

static void *run_uplink(void *unused)
{
	(void)unused;
	for (uint32_t failures = 0; !uplink.is_last; failures++) {
		struct diag diag = {0};
		struct client client;

		if (client_connect(&client, &uplink.site, &diag)) {
			slurm_info("nvl72: connected to srackd");
			introduce(&client);
			announce(true);
			serve();
			pthread_mutex_lock(&uplink.lock);
			uplink.up = false;
			client_close(&uplink.client);
			pthread_mutex_unlock(&uplink.lock);
			announce(false);
			failures = 0;
		} else if (failures == 1) {
			slurm_info("nvl72: %s; trying again", diag.error);
		}

		uint32_t wait_ms = failures < PATIENT_AFTER_TRIES ? RETRY_MS : PATIENT_RETRY_MS;

		usleep((wait_ms / 2 + randombytes_uniform(wait_ms)) * 1000);
	}
	return NULL;
}

static bool start(void)
{
	struct diag diag = {0};

	if (uplink.started)
		return true;
	if (link_site_load(&uplink.site, &diag))
		uplink.started = thread_start("nvl72-uplink", run_uplink, NULL);
	else
		slurm_error("nvl72: %s", diag.error);
	return uplink.started;
}

bool uplink_start_health(int64_t boot_time, struct uplink_listener listener)
{
	uplink.boot_time = boot_time;
	uplink.listener = listener;
	return start();
}

bool uplink_start_power(uplink_receiver *take_lease)
{
	uplink.take_lease = take_lease;
	return start();
}

void uplink_stop(void)
{
	uplink.is_last = true;
	uplink.stopped = true;
}

void uplink_stop_power(void)
{
	uplink.is_last = true;
	if (!uplink.listener.received)
		uplink.stopped = true;
}

void uplink_reconnect(void)
{
	pthread_mutex_lock(&uplink.lock);
	if (uplink.up && monotonic_ms() - uplink.heard_ms > ANSWER_OVERDUE_MS)
		shutdown(uplink.client.fd, SHUT_RDWR);
	pthread_mutex_unlock(&uplink.lock);
}

int64_t uplink_heard_ms(void)
{
	return uplink.heard_ms;
}

bool uplink_is_up(void)
{
	return uplink.up;
}
