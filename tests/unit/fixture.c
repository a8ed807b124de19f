#include "tests/unit/fixture.h"

#include <stdio.h>
#include <unistd.h>

#include "common/config/topology_file.h"
#include "common/power/tree.h"

struct diag load_diag;
char load_warnings[4096];

static char folder[] = "/tmp/nvl72-unit-XXXXXX";
static struct names files;
static struct cluster *loaded;

static void remove_files(void)
{
	for (uint32_t i = 0; i < files.count; i++)
		unlink(files.name[i]);
	rmdir(folder);
}

const char *write_bytes(const char *name, const char *bytes, size_t size)
{
	if (!files.count) {
		cr_assert(mkdtemp(folder));
		atexit(remove_files);
	}

	char *path = alloc_format("%s/%s", folder, name);
	FILE *file = fopen(path, "w");

	cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
	names_add(&files, path);
	free(path);
	return files.name[files.count - 1];
}

const char *write_file(const char *name, const char *text)
{
	return write_bytes(name, text, strlen(text));
}

static void note_warning(void *context, const char *text)
{
	size_t used = strlen(load_warnings);

	(void)context;
	snprintf(load_warnings + used, sizeof(load_warnings) - used, "%s\n", text);
}

struct cluster *load(const char *topology, const char *config)
{
	load_diag = (struct diag){.warn = note_warning};
	load_warnings[0] = '\0';
	cluster_destroy(loaded);
	loaded = NULL;

	struct blocks *blocks = topology_file_read(
		write_file(strncmp(topology, "- ", 2) ? "topology.conf" : "topology.yaml",
			   topology),
		"lab", false, &load_diag);
	struct config *settings =
		blocks ? config_read(write_file("nvl72.conf", config), "lab", &load_diag) : NULL;

	if (settings)
		loaded = cluster_create(blocks, settings, (struct node_directory){0}, &load_diag);
	if (loaded)
		power_tree_destroy(power_tree_create(loaded, settings, &load_diag));
	config_destroy(settings);
	blocks_destroy(blocks);
	return loaded;
}

struct cluster *racks_of(unsigned count, unsigned size, const char *config, const char *block_sizes)
{
	char *topology = NULL;
	size_t length = 0;
	FILE *text = open_memstream(&topology, &length);

	for (unsigned r = 0; r < count; r++)
		fprintf(text, "BlockName=r%u Nodes=n[%u-%u]\n", r + 1, r * size + 1,
			(r + 1) * size);
	fprintf(text, "BlockSizes=%s\n", block_sizes);
	fclose(text);

	struct cluster *cluster = load(topology, config);

	free(topology);
	cr_assert(cluster, "%s", load_diag.error);
	return cluster;
}

static uint8_t flags[NAMES_MAX];

struct node_view view_of(const struct cluster *cluster, const char *picture)
{
	static const char letters[] = ".#ox-RpX";
	static const uint8_t meanings[] = {
		NODE_ELIGIBLE | NODE_OFFERED,
		NODE_ELIGIBLE | NODE_IN_USE,
		NODE_ELIGIBLE | NODE_OFFERED | NODE_IN_USE,
		NODE_ELIGIBLE,
		0,
		NODE_ELIGIBLE | NODE_OFFERED | NODE_REQUIRED,
		NODE_ELIGIBLE | NODE_OFFERED | NODE_PREVIOUS,
		NODE_ELIGIBLE | NODE_PREVIOUS,
	};
	uint32_t n = 0;

	for (; *picture; picture++) {
		if (*picture != ' ')
			flags[n++] =
				meanings[strchr(letters, *picture) - letters] | NODE_IN_PARTITION;
	}
	cr_assert_eq(n, cluster->nodes.count, "the picture has %u nodes", n);
	return (struct node_view){flags, NULL};
}

struct node_view all_idle(const struct cluster *cluster)
{
	memset(flags, NODE_ELIGIBLE | NODE_OFFERED | NODE_IN_PARTITION, cluster->nodes.count);
	return (struct node_view){flags, NULL};
}

const char *names_of(const struct cluster *cluster, const bool *chosen)
{
	static char *text;
	struct names names = {0};

	for (uint32_t n = 0; n < cluster->nodes.count; n++) {
		if (chosen[n])
			names_add(&names, cluster->nodes.name[n]);
	}
	free(text);
	text = names_compress(names.name, names.count);
	names_clear(&names);
	return text;
}

const char *counts_of(const struct cluster *cluster, const bool *chosen)
{
	static char text[1024];
	size_t used = 0;

	for (const struct rack *r = cluster->racks; r < cluster->racks + cluster->rack_count; r++) {
		unsigned count = 0;

		for (uint32_t n = r->first_node; n < r->first_node + r->node_count; n++)
			count += chosen[n];
		used += snprintf(text + used, sizeof(text) - used, "%s%u", used ? " " : "", count);
	}
	return text;
}

bool *nothing_chosen(const struct cluster *cluster)
{
	static bool chosen[NAMES_MAX];

	return memset(chosen, 0, cluster->nodes.count);
}

uint32_t random_below(uint64_t *state, uint32_t bound)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*state >> 33) % bound;
}
