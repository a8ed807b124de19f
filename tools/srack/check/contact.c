#include "tools/srack/check/contact.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/link/client.h"
#include "tools/srack/check/child.h"
#include "tools/srack/cli/daemon.h"

#define PATIENCE_S 15
#define DIAL_MS 2000

static bool is_listening(const struct link_site *site)
{
	for (uint32_t i = 0; i < site->host_count; i++) {
		int fd = client_dial(site->hosts[i], site->port, DIAL_MS);

		if (fd >= 0)
			return close(fd) == 0;
	}
	return false;
}

static void put_nodes(json_object *report, struct client *client)
{
	struct names unheard = {0}, imex_waits = {0};
	json_object *rows = json_object_new_array();
	struct diag diag = {0};

	if (!daemon_exchange(client, message_create("nodes"), rows, &diag))
		json_put_string(report, "refusal", diag.error);
	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		json_object *row = json_object_array_get_idx(rows, i);

		if (*row_text(row, "rack") && strcmp(row_text(row, "state"), "unheard") == 0)
			names_add(&unheard, row_text(row, "name"));
		if (json_read_bool(row, "imex_waits_for_ever", &(bool){true}))
			names_add(&imex_waits, row_text(row, "name"));
	}
	names_sort(&unheard);
	names_sort(&imex_waits);
	json_put_names(report, "unheard", unheard.name, unheard.count);
	json_put_names(report, "imex_waits", imex_waits.name, imex_waits.count);
	names_clear(&unheard);
	names_clear(&imex_waits);
	json_object_put(rows);
}

/* A srackd that is not running yet is no error, since the check comes before its start. */
static bool try_link(int fd)
{
	json_object *report = json_object_new_object();
	struct client client = {.fd = -1};
	struct link_site site;
	struct diag diag = {0};

	if (!link_site_load(&site, &diag))
		json_put_string(report, "error", diag.error);
	else if (client_connect(&client, &site, &diag))
		put_nodes(report, &client);
	else
		json_put_string(report, is_listening(&site) ? "error" : "absence", diag.error);

	char *text = json_finish(report);
	bool is_written = dprintf(fd, "%s", text) > 0;

	free(text);
	return is_written;
}

static void warn_of_unheard(const struct names *nodes, struct diag *diag)
{
	char *list = names_compress(nodes->name, nodes->count);

	if (nodes->count)
		diag_warn(diag,
			  "srackd does not hear from %u of the racks' nodes, so their faults go "
			  "unnoticed; check their slurmd, plugstack.conf and way to srackd: %s",
			  nodes->count, list);
	free(list);
}

struct contact contact_check(const struct site *site, struct findings *findings)
{
	char *text = child_ask(site, PATIENCE_S, try_link);
	json_object *report = text ? json_tokener_parse(text) : NULL;
	struct diag *diag = &findings->diag;
	struct contact contact = {0};

	if (!report)
		diag_warn(diag, "the link to srackd could not be tried: Slurm's library does not "
				"accept this slurm.conf, or nothing answered in time");
	else if (*row_text(report, "error"))
		findings_add_error(findings, slurm_conf_file_origin(site, "AuthType"),
				   row_text(report, "error"));
	else if (*row_text(report, "absence"))
		diag_warn(diag, "%s; run 'systemctl enable --now srackd' there",
			  row_text(report, "absence"));
	else
		contact.linked = true;
	if (*row_text(report, "refusal"))
		diag_warn(diag, "srackd does not list its nodes: %s", row_text(report, "refusal"));
	json_read_names(report, "unheard", &contact.unheard, &(bool){true});
	json_read_names(report, "imex_waits", &contact.imex_waits, &(bool){true});
	warn_of_unheard(&contact.unheard, diag);
	json_object_put(report);
	free(text);
	return contact;
}
