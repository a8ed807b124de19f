#include "tools/srack/check/slurm_conf.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* Where configless clients keep their copy. */
#define CONFIGLESS_PATH "/run/slurm/conf/slurm.conf"

/* Built into Slurm's library. */
extern char *default_slurm_config_file, *default_plugin_path;

const char *slurm_conf_file_default_path(void)
{
	const char *path = getenv("SLURM_CONF");

	if (path)
		return path;
	if (access(default_slurm_config_file, F_OK) != 0 && access(CONFIGLESS_PATH, F_OK) == 0)
		return CONFIGLESS_PATH;
	return default_slurm_config_file;
}

static bool is_record(const struct conf_line *line)
{
	static const char *const keys[] = {"NodeName", "PartitionName", "NodeSet", "DownNodes"};

	for (size_t i = 0; i < ARRAY_COUNT(keys); i++) {
		if (conf_key_is(&line->pairs[0], keys[i]))
			return true;
	}
	return false;
}

const struct conf_pair *slurm_conf_file_find(const struct site *site, const char *key)
{
	const struct conf_pair *found = NULL;

	for (uint32_t i = 0; i < site->file->count; i++) {
		const struct conf_line *line = &site->file->lines[i];

		for (uint32_t j = 0; !is_record(line) && j < line->count; j++) {
			if (conf_key_is(&line->pairs[j], key))
				found = &line->pairs[j];
		}
	}
	return found;
}

const char *slurm_conf_file_value(const struct site *site, const char *key, const char *otherwise)
{
	const struct conf_pair *pair = slurm_conf_file_find(site, key);

	return pair ? pair->value : otherwise;
}

struct origin slurm_conf_file_origin(const struct site *site, const char *key)
{
	const struct conf_pair *pair = slurm_conf_file_find(site, key);

	if (pair)
		return pair->at;
	return (struct origin){site->file->paths.name[0], 0};
}

bool slurm_conf_file_lists_plugin(const struct site *site, const char *key, const char *name)
{
	char *list = alloc_string(slurm_conf_file_value(site, key, "")), *rest = NULL;
	bool found = false;

	for (char *word = strtok_r(list, ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
		const char *slash = strchr(word, '/');

		found |= strcmp(slash ? slash + 1 : word, name) == 0;
	}
	free(list);
	return found;
}

const char *slurm_conf_file_nodes_of(const struct site *site, const char *key, const char *name)
{
	for (uint32_t i = 0; i < site->file->count; i++) {
		const struct conf_line *line = &site->file->lines[i];

		if (!conf_key_is(line->pairs, key) || strcmp(line->pairs->value, name) != 0)
			continue;
		for (uint32_t j = 1; j < line->count; j++) {
			if (conf_key_is(&line->pairs[j], "Nodes"))
				return line->pairs[j].value;
		}
	}
	return NULL;
}

const char *slurm_conf_file_plugin_dirs(const struct site *site)
{
	return slurm_conf_file_value(site, "PluginDir", default_plugin_path);
}

static int32_t rank_of(const void *site, const char *name)
{
	return name_index_find(((const struct site *)site)->node_index, name);
}

struct node_directory slurm_conf_file_directory(const struct site *site)
{
	/* Dynamic nodes are not in slurm.conf. */
	if (slurm_conf_file_find(site, "MaxNodeCount"))
		return (struct node_directory){0};
	return (struct node_directory){rank_of, site};
}

static bool collect_names(struct site *site, struct diag *diag)
{
	for (uint32_t i = 0; i < site->file->count; i++) {
		const struct conf_pair *first = &site->file->lines[i].pairs[0];

		if (strcasecmp(first->value, "DEFAULT") == 0)
			continue;
		if (conf_key_is(first, "PartitionName"))
			names_add(&site->partitions, first->value);
		else if (conf_key_is(first, "NodeName") && !conf_names(first, &site->nodes, diag))
			return false;
		if (site->nodes.count > NAMES_MAX)
			return diag_fail_at(diag, first->at, "more than %d nodes, Slurm's limit",
					    NAMES_MAX);
	}
	site->node_index = name_index_create(&site->nodes);
	return true;
}

struct site *slurm_conf_file_read(const char *path, struct diag *diag)
{
	struct site *site = alloc_array(1, sizeof(*site));

	site->file = conffile_read(path, NULL, diag);
	if (site->file && collect_names(site, diag))
		return site;
	slurm_conf_file_destroy(site);
	return NULL;
}

void slurm_conf_file_destroy(struct site *site)
{
	if (!site)
		return;
	name_index_destroy(site->node_index);
	names_clear(&site->nodes);
	names_clear(&site->partitions);
	conffile_destroy(site->file);
	free(site);
}
