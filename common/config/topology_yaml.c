#include "common/config/topology_yaml.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "common/base/file.h"
#include "common/config/blocks.h"

#define MAX_FILE_MB 16

/* Aliases let a short file name the same list again and again. */
#define MAX_TOPOLOGIES 64

/* libyaml takes time with the square of this. A topology needs five. */
#define MAX_DEPTH 32

struct reader {
	yaml_document_t document;
	struct conffile *file;
	struct diag *diag;
	size_t bytes; /* of the pairs so far */
};

static struct origin origin_of(const struct reader *reader, yaml_mark_t mark)
{
	return (struct origin){reader->file->paths.name[0], (uint32_t)mark.line + 1};
}

/* NULL unless the node is a scalar with a value. */
static const char *text_of(const yaml_node_t *node)
{
	if (!node || node->type != YAML_SCALAR_NODE)
		return NULL;

	const char *text = (const char *)node->data.scalar.value;

	if (!*text || strcmp(text, "~") == 0 || strcmp(text, "null") == 0)
		return NULL;
	return text;
}

static yaml_node_t *member(struct reader *reader, const yaml_node_t *map, const char *key)
{
	if (!map || map->type != YAML_MAPPING_NODE)
		return NULL;
	for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
	     pair < map->data.mapping.pairs.top; pair++) {
		const char *name = text_of(yaml_document_get_node(&reader->document, pair->key));

		if (name && strcmp(name, key) == 0)
			return yaml_document_get_node(&reader->document, pair->value);
	}
	return NULL;
}

/* NULL past the end, and for anything but a list. */
static yaml_node_t *item(struct reader *reader, const yaml_node_t *list, long i)
{
	if (!list || list->type != YAML_SEQUENCE_NODE ||
	    i >= list->data.sequence.items.top - list->data.sequence.items.start)
		return NULL;
	return yaml_document_get_node(&reader->document, list->data.sequence.items.start[i]);
}

static void add_pair(struct reader *reader, const char *key, const char *value,
		     const yaml_node_t *node)
{
	struct conf_line *line = &reader->file->lines[reader->file->count - 1];

	line->pairs = alloc_grow(line->pairs, line->count, sizeof(*line->pairs));
	line->pairs[line->count++] =
		(struct conf_pair){alloc_string(key), alloc_string(value),
				   origin_of(reader, node->start_mark), reader->file};
	reader->bytes += strlen(key) + strlen(value);
}

static void add_line(struct reader *reader, const char *key, const char *value,
		     const yaml_node_t *node)
{
	struct conffile *file = reader->file;

	file->lines = alloc_grow(file->lines, file->count, sizeof(*file->lines));
	file->lines[file->count++] = (struct conf_line){0};
	add_pair(reader, key, value, node);
}

static bool fail_at(struct reader *reader, const yaml_node_t *node, const char *text)
{
	return diag_fail_at(reader->diag, origin_of(reader, node->start_mark), "%s", text);
}

static bool add_sizes(struct reader *reader, const yaml_node_t *sizes)
{
	char list[BLOCKS_MAX_LEVELS * sizeof("4294967295,")] = "";
	const yaml_node_t *size;

	if (text_of(sizes))
		return fail_at(reader, sizes, "block_sizes takes a list, such as [18, 36]");
	for (long i = 0; i < BLOCKS_MAX_LEVELS && (size = item(reader, sizes, i)); i++) {
		const char *text = text_of(size) ? text_of(size) : "?";
		size_t used = strlen(list);

		snprintf(list + used, sizeof(list) - used, "%s%.10s", i ? "," : "", text);
	}
	if (*list)
		add_line(reader, "BlockSizes", list, sizes);
	return true;
}

static bool add_blocks(struct reader *reader, const yaml_node_t *topology)
{
	const yaml_node_t *blocks = member(reader, topology, "blocks"), *block;

	if (!item(reader, blocks, 0))
		return fail_at(reader, topology,
			       "no racks: a block topology needs 'blocks:', a list with entries "
			       "such as {block: r001, nodes: 'n[0001-0018]'}");
	for (long i = 0; (block = item(reader, blocks, i)); i++) {
		const yaml_node_t *name = member(reader, block, "block");
		const yaml_node_t *nodes = member(reader, block, "nodes");

		if (!text_of(name))
			return fail_at(reader, block, "a block needs its name, as 'block: r001'");
		if (nodes && nodes->type != YAML_SCALAR_NODE)
			return fail_at(reader, nodes, "nodes takes one text, such as n[0001-0018]");
		if (i == NAMES_MAX)
			return fail_at(reader, block, "more blocks than Slurm can have nodes");
		if (reader->bytes > (size_t)MAX_FILE_MB << 20)
			return diag_fail_at(
				reader->diag, origin_of(reader, block->start_mark),
				"with its aliases written out, the file is larger than %d MB",
				MAX_FILE_MB);
		add_line(reader, "BlockName", text_of(name), name);
		if (nodes && text_of(nodes))
			add_pair(reader, "Nodes", text_of(nodes), nodes);
	}
	return add_sizes(reader, member(reader, topology, "block_sizes"));
}

static bool add_topology(struct reader *reader, const yaml_node_t *entry)
{
	const yaml_node_t *name = member(reader, entry, "topology");
	const yaml_node_t *block = member(reader, entry, "block");

	if (!text_of(name))
		return fail_at(reader, entry, "a topology needs its name, as 'topology: racks'");
	if (block) {
		add_line(reader, BLOCKS_TOPOLOGY_KEY, text_of(name), name);
		return add_blocks(reader, block);
	}
	if (!member(reader, entry, "tree") && !member(reader, entry, "flat"))
		diag_warn_at(
			reader->diag, origin_of(reader, entry->start_mark),
			"topology %.80s is not block, tree or flat: the jobs of its partitions can "
			"take spares, and it must not be the default",
			text_of(name));
	return true;
}

static bool is_default(struct reader *reader, const yaml_node_t *entry)
{
	const char *text = text_of(member(reader, entry, "cluster_default"));

	return text && (strcasecmp(text, "true") == 0 || strcasecmp(text, "yes") == 0 ||
			strcasecmp(text, "on") == 0 || strcmp(text, "1") == 0);
}

static bool add_topologies(struct reader *reader)
{
	const yaml_node_t *root = yaml_document_get_root_node(&reader->document), *entry;
	struct origin top = {reader->file->paths.name[0], 1};

	if (item(reader, root, MAX_TOPOLOGIES))
		return diag_fail_at(reader->diag, top, "more than %d topologies", MAX_TOPOLOGIES);
	for (int defaults = 1; defaults >= 0; defaults--) {
		for (long i = 0; (entry = item(reader, root, i)); i++) {
			if (is_default(reader, entry) == defaults && !add_topology(reader, entry))
				return false;
		}
	}
	if (reader->file->count)
		return true;
	return diag_fail_at(reader->diag, top,
			    "no racks: the file must be a list of topologies, "
			    "one of them with 'block:'");
}

static bool check_depth(struct reader *reader, yaml_parser_t *parser)
{
	yaml_event_t event;
	int depth = 0;

	for (bool more = true; more && depth <= MAX_DEPTH && yaml_parser_parse(parser, &event);) {
		depth += event.type == YAML_SEQUENCE_START_EVENT ||
			 event.type == YAML_MAPPING_START_EVENT;
		depth -= event.type == YAML_SEQUENCE_END_EVENT ||
			 event.type == YAML_MAPPING_END_EVENT;
		more = event.type != YAML_STREAM_END_EVENT;
		yaml_event_delete(&event);
	}
	if (depth <= MAX_DEPTH)
		return true;
	return diag_fail_at(reader->diag, origin_of(reader, parser->mark),
			    "nested more than %d deep", MAX_DEPTH);
}

static bool load(struct reader *reader, yaml_parser_t *parser)
{
	if (!yaml_parser_load(parser, &reader->document))
		return diag_fail_at(reader->diag, origin_of(reader, parser->problem_mark),
				    "not valid YAML: %s",
				    parser->problem ? parser->problem : "too large");

	bool ok = add_topologies(reader);

	yaml_document_delete(&reader->document);
	return ok;
}

static bool parse(struct reader *reader, const char *bytes, size_t size,
		  bool (*pass)(struct reader *reader, yaml_parser_t *parser))
{
	yaml_parser_t parser;

	yaml_parser_initialize(&parser);
	yaml_parser_set_input_string(&parser, (const unsigned char *)bytes, size);

	bool ok = pass(reader, &parser);

	yaml_parser_delete(&parser);
	return ok;
}

struct conffile *topology_yaml_read(const char *path, struct diag *diag)
{
	struct reader reader = {.file = alloc_array(1, sizeof(struct conffile)), .diag = diag};
	size_t size = 0;
	char *bytes = file_read(path, MAX_FILE_MB, &size, NOWHERE, diag);

	names_add(&reader.file->paths, path);

	bool ok = bytes && parse(&reader, bytes, size, check_depth) &&
		  parse(&reader, bytes, size, load);

	free(bytes);
	if (ok)
		return reader.file;
	conffile_destroy(reader.file);
	return NULL;
}
