#include "common/racks/segments.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/names.h"

static uint32_t segment_size(uint32_t rack_nodes, uint32_t segment)
{
	if (segment && rack_nodes % segment == 0)
		return segment;
	return rack_nodes;
}

/* The number of segments, if each is made of several whole racks in a row; otherwise 0. */
static uint32_t count_multi_rack(const uint32_t *rack_nodes, uint32_t racks, uint32_t segment)
{
	uint32_t segments = 0, nodes = 0;

	for (uint32_t r = 0; r < racks; r++) {
		nodes += rack_nodes[r];
		if (rack_nodes[r] >= segment || nodes > segment)
			return 0;
		segments += nodes == segment;
		nodes %= segment;
	}
	return nodes ? 0 : segments;
}

char *segments_describe(const uint32_t *rack_nodes, uint32_t racks, uint32_t segment)
{
	uint32_t multi_rack = count_multi_rack(rack_nodes, racks, segment);

	if (multi_rack > 1)
		return alloc_format("%ux%u", segment, multi_rack);
	if (multi_rack)
		return alloc_format("%u", segment);

	size_t size = (size_t)racks * sizeof("4294967295x4294967295,") + 1, used = 0;
	char *text = alloc_array(size, 1);

	for (uint32_t r = 0; r < racks;) {
		uint32_t nodes = segment_size(rack_nodes[r], segment), times = 0;

		for (; r < racks && segment_size(rack_nodes[r], segment) == nodes; r++)
			times += rack_nodes[r] / nodes;
		if (used)
			text[used++] = ',';
		used += (size_t)snprintf(text + used, size - used, "%u", nodes);
		if (times > 1)
			used += (size_t)snprintf(text + used, size - used, "x%u", times);
	}
	return text;
}

bool segments_locate(const char *text, uint32_t nodes, uint32_t rank, uint32_t *segment,
		     uint32_t *segment_rank)
{
	uint64_t first = 0, segments = 0;
	char *end = (char *)text;

	do {
		uint64_t size = strtoul(end, &end, 10), times = 1;

		if (*end == 'x')
			times = strtoul(end + 1, &end, 10);

		if (!size || size > NAMES_MAX || times > NAMES_MAX)
			return false;
		if (rank >= first && rank < first + size * times) {
			*segment = (uint32_t)(segments + (rank - first) / size);
			*segment_rank = (uint32_t)((rank - first) % size);
		}
		first += size * times;
		segments += times;
	} while (*end++ == ',');
	return !end[-1] && first == nodes && rank < nodes;
}
