#include "plugins/ctld/routes.h"

#include <stdlib.h>

/* Each branch costs slurmctld a thread. */
#define WIDE_TREE 256
#define MOST_SUSPECTS 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static hostlist_t *current;

void routes_set_suspects(hostlist_t *suspects)
{
	pthread_mutex_lock(&lock);
	FREE_NULL_HOSTLIST(current);
	current = suspects;
	pthread_mutex_unlock(&lock);
}

uint16_t routes_tree_width(uint16_t width)
{
	pthread_mutex_lock(&lock);
	if (current)
		width = MAX(width ? width : slurm_conf.tree_width, WIDE_TREE);
	pthread_mutex_unlock(&lock);
	return width;
}

/* It leaves enough nodes for the tree to have all its branches. */
hostlist_t *routes_take_suspects(hostlist_t *nodes)
{
	hostlist_t *taken = hostlist_create(NULL);

	pthread_mutex_lock(&lock);

	hostlist_t *suspects = current ? hostlist_copy(current) : NULL;

	pthread_mutex_unlock(&lock);
	for (char *name; suspects && hostlist_count(nodes) > WIDE_TREE &&
			 hostlist_count(taken) < MOST_SUSPECTS && (name = hostlist_shift(suspects));
	     free(name)) {
		if (hostlist_delete_host(nodes, name))
			hostlist_push_host(taken, name);
	}
	FREE_NULL_HOSTLIST(suspects);
	return taken;
}

void routes_add_branches(hostlist_t *suspects, hostlist_t ***branches, int *count)
{
	if (hostlist_count(suspects))
		xrecalloc(*branches, *count + hostlist_count(suspects), sizeof(hostlist_t *));
	for (char *name; (name = hostlist_shift(suspects)); free(name))
		(*branches)[(*count)++] = hostlist_create(name);
	hostlist_destroy(suspects);
}
