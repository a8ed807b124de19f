#include "plugins/spank/slurmd/contacts.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <slurm/spank.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/slurm/libslurm.h"
#include "plugins/node/identity.h"

#define CONTACTS_FILE "nvl72_contacts"
#define CONTACTS_VERSION 1

/* Slurm's daemons log a connection that says nothing, so srackd's port gets a head start. */
#define HEAD_START_MS 100

static bool add_host(struct contacts *contacts, const char *host, uint32_t port)
{
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
	char service[NI_MAXSERV];

	/* Slurm listens on IPv4 alone unless it is told otherwise. */
	if (!(slurm_conf.conf_flags & CONF_FLAG_IPV6_ENABLED))
		hints.ai_family = AF_INET;
	snprintf(service, sizeof(service), "%u", port);
	if (contacts->count == MAX_CONTACTS || getaddrinfo(host, service, &hints, &found) != 0)
		return false;

	struct contact *contact = &contacts->hosts[contacts->count++];

	memcpy(&contact->address, found->ai_addr, found->ai_addrlen);
	contact->size = found->ai_addrlen;
	freeaddrinfo(found);
	return true;
}

/* Adds those of the list that are not this node, and returns how many. */
static uint32_t add_hosts(struct contacts *contacts, json_object *object, const char *key)
{
	bool listed = true;
	uint32_t count = 0, added = 0;
	json_object *hosts = json_read_array(object, key, &count, &listed);

	for (uint32_t i = 0; i < count; i++) {
		json_object *host = json_object_array_get_idx(hosts, i);
		bool ok = true, named = true;
		const char *address = json_read_string(host, "address", &ok);
		uint32_t port = json_read_u32(host, "port", &ok);

		if (ok && strcmp(json_read_string(host, "name", &named), identity_node_name()) != 0)
			added += add_host(contacts, address, port ? port : slurm_conf.slurmd_port);
	}
	return added;
}

static void put_host(json_object *hosts, const struct contact *contact)
{
	char address[NI_MAXHOST], port[NI_MAXSERV];

	if (getnameinfo((const struct sockaddr *)&contact->address, contact->size, address,
			sizeof(address), port, sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV) != 0)
		return;

	json_object *host = json_append_object(hosts);

	json_put_string(host, "address", address);
	json_put_int(host, "port", strtol(port, NULL, 10));
}

static void save(const struct contacts *contacts)
{
	json_object *record = message_create("contacts");
	json_object *controllers = json_put_array(record, "controllers");
	json_object *peers = json_put_array(record, "peers");
	struct diag diag = {0};

	json_put_int(record, "version", CONTACTS_VERSION);
	json_put_int(record, "dead_after_s", contacts->dead_after_ms / 1000);
	for (uint32_t i = 0; i < contacts->count; i++)
		put_host(i < contacts->count - contacts->peer_count ? controllers : peers,
			 &contacts->hosts[i]);

	char *path = identity_spool_path(CONTACTS_FILE), *text = json_finish(record);

	if (!file_replace(path, text, false, &diag))
		slurm_error("nvl72: %s", diag.error);
	free(text);
	free(path);
}

static void read_peers(struct contacts *contacts, json_object *object)
{
	bool ok = true;

	/* A node that cannot try the controller cannot tell that it has lost it. */
	if (contacts->count)
		contacts->dead_after_ms =
			(int64_t)json_read_u32(object, "dead_after_s", &ok) * 1000;
	contacts->peer_count = add_hosts(contacts, object, "peers");
}

void contacts_take(struct contacts *contacts, json_object *message, const struct link_site *site)
{
	*contacts = (struct contacts){0};
	for (uint32_t i = 0; i < site->host_count; i++) {
		if (add_host(contacts, site->hosts[i], site->port))
			add_host(contacts, site->hosts[i], slurm_conf.slurmctld_port);
	}
	read_peers(contacts, message);
	save(contacts);
}

void contacts_load(struct contacts *contacts)
{
	char *path = identity_spool_path(CONTACTS_FILE);
	size_t size = 0;
	char *text = file_read(path, 1, &size, (struct origin){0}, &(struct diag){0});
	json_object *record = text ? message_parse(text, size) : NULL;
	bool ok = true;

	*contacts = (struct contacts){0};
	if (record && json_read_u32(record, "version", &ok) == CONTACTS_VERSION) {
		add_hosts(contacts, record, "controllers");
		read_peers(contacts, record);
	}
	json_object_put(record);
	free(text);
	free(path);
}

static enum contact_result result_of(int error)
{
	if (!error || error == ECONNREFUSED || error == ECONNRESET)
		return CONTACT_MADE;
	if (error == EMFILE || error == ENFILE || error == ENOMEM || error == ENOBUFS ||
	    error == EAGAIN || error == EADDRNOTAVAIL)
		return CONTACT_UNTRIED;
	return CONTACT_FAILED;
}

static void hang_up(struct pollfd *call)
{
	if (call->fd >= 0)
		close(call->fd);
	call->fd = -1;
}

/* A call that is under way has failed so far. */
static enum contact_result dial(const struct contact *contact, struct pollfd *call)
{
	call->events = POLLOUT;
	call->fd =
		socket(contact->address.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (call->fd < 0)
		return result_of(errno);
	if (connect(call->fd, (const struct sockaddr *)&contact->address, contact->size) == 0)
		return CONTACT_MADE;

	int error = errno;

	if (error != EINPROGRESS)
		hang_up(call);
	return result_of(error);
}

/* The last look comes after the time is up, so an answer counts even if this thread was starved. */
static bool is_answered(struct pollfd *calls, uint32_t count, int64_t timeout_ms)
{
	int64_t until_ms = monotonic_ms() + timeout_ms, left_ms;

	do {
		left_ms = until_ms - monotonic_ms();
		if (poll(calls, count, left_ms > 0 ? (int)left_ms : 0) <= 0)
			continue;
		for (struct pollfd *call = calls; call < calls + count; call++) {
			int error = 0;

			if (!call->revents)
				continue;
			getsockopt(call->fd, SOL_SOCKET, SO_ERROR, &error,
				   &(socklen_t){sizeof(error)});
			if (result_of(error) == CONTACT_MADE)
				return true;
			hang_up(call);
		}
	} while (left_ms > 0);
	return false;
}

enum contact_result contacts_try(const struct contacts *contacts, int64_t timeout_ms)
{
	struct pollfd calls[MAX_CONTACTS];
	int64_t head_start_ms = timeout_ms > HEAD_START_MS ? HEAD_START_MS : 0;
	uint32_t count = 0;
	bool made = false, untried = !contacts->count;

	for (; !made && count < contacts->count; count++) {
		enum contact_result result = dial(&contacts->hosts[count], &calls[count]);

		untried |= result == CONTACT_UNTRIED;
		made = result == CONTACT_MADE || (!count && is_answered(calls, 1, head_start_ms));
	}
	made = made || is_answered(calls, count, timeout_ms - head_start_ms);
	for (uint32_t i = 0; i < count; i++)
		hang_up(&calls[i]);
	if (made)
		return CONTACT_MADE;
	return untried ? CONTACT_UNTRIED : CONTACT_FAILED;
}
