#include "common/checkpoint/megatron.h"

#include <stdio.h>
#include <string.h>

#include "common/base/run_words.h"

void megatron_take_line(struct megatron_log *log, const char *line)
{
	const char *rank = strstr(line, "Rank ");
	char host[sizeof(log->host)], mark = 0;

	if (strncmp(line, RESTART_LINE, strlen(RESTART_LINE)) == 0 ||
	    strncmp(line, FAILOVER_LINE, strlen(FAILOVER_LINE)) == 0)
		log->worker_exited = false;
	if (strstr(line, "(exitcode: 16)"))
		log->worker_exited = true;
	if (rank &&
	    sscanf(rank, "Rank %*[0-9], node %63[A-Za-z0-9._-], device %*[0-9], iteration %c", host,
		   &mark) == 2 &&
	    mark == '#')
		memcpy(log->host, host, sizeof(host));
}
