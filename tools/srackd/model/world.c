#include "tools/srackd/model/world.h"

#include <string.h>

static struct {
	struct config *config;
	struct live_racks racks;
	struct partitions *partitions;
	struct priorities *priorities;
	int64_t first_polled_ms;
	int64_t polled_ms;
	int64_t racks_ms;
} world;

const struct config *world_config(void)
{
	return world.config;
}

const struct fault_policy *world_policy(void)
{
	return &world.config->faults;
}

const struct live_racks *world_racks(void)
{
	return &world.racks;
}

const struct partitions *world_partitions(void)
{
	return world.partitions;
}

const struct priorities *world_priorities(void)
{
	return world.priorities;
}

int64_t world_polled_ms(void)
{
	return world.polled_ms;
}

int64_t world_racks_ms(void)
{
	return world.racks_ms;
}

int64_t world_age_ms(void)
{
	return world.first_polled_ms ? ms_since(world.first_polled_ms) : 0;
}

void world_set_config(struct config *config)
{
	config_destroy(world.config);
	world.config = config;
}

void world_set_racks(struct live_racks racks, int64_t polled_ms)
{
	live_racks_clear(&world.racks);
	world.racks = racks;
	world.racks_ms = polled_ms;
}

void world_set_partitions(struct partitions *partitions, struct priorities *priorities)
{
	partitions_destroy(world.partitions);
	priorities_destroy(world.priorities);
	world.partitions = partitions;
	world.priorities = priorities;
}

void world_note_poll(int64_t began_ms)
{
	world.polled_ms = began_ms;
	if (!world.first_polled_ms)
		world.first_polled_ms = now_ms();
}

void world_clear(void)
{
	config_destroy(world.config);
	live_racks_clear(&world.racks);
	partitions_destroy(world.partitions);
	priorities_destroy(world.priorities);
	memset(&world, 0, sizeof(world));
}
