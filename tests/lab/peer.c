/*
 * peer plain|twice|changed [SKIP] < LINES: a client of srackd for tests. It sends each line as a
 * message: as it should be, replayed, or with one bit changed. The first SKIP lines always go as
 * they should be. It prints the answers until srackd hangs up or falls silent.
 */
#include <signal.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/link/client.h"

#define SILENCE_MS 2000

static void send_line(struct client *client, const char *mode, const char *line)
{
	json_object *message = json_tokener_parse(line);
	struct frame frame = link_seal(&client->link, message);

	if (frame.bytes && strcmp(mode, "changed") == 0)
		frame.bytes[frame.size / 2] ^= 1;
	for (int times = strcmp(mode, "twice") == 0 ? 2 : 1; times > 0; times--) {
		if (write(client->fd, frame.bytes, frame.size) < 0)
			break;
	}
	free(frame.bytes);
	json_object_put(message);
}

int main(int argc, char **argv)
{
	static struct link_site site;
	char *line = NULL;
	size_t size = 0;
	long skip = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	struct client client;
	struct diag diag = {0};

	signal(SIGPIPE, SIG_IGN);
	slurm_init(NULL);
	if (argc < 2 || !link_site_load(&site, &diag) || !client_connect(&client, &site, &diag)) {
		fprintf(stderr, "peer: %s\n", diag.error);
		return 1;
	}
	for (long sent = 0; getline(&line, &size, stdin) > 0; sent++)
		send_line(&client, sent < skip ? "plain" : argv[1], line);
	free(line);
	while (client_wait(&client, SILENCE_MS)) {
		json_object *message = client_receive(&client);

		puts(message ? json_object_to_json_string(message) : "hung up");
		if (!message)
			break;
		json_object_put(message);
	}
	return 0;
}
