/*
 * Reading slurm.conf for 'srack check', as the next start of slurmctld will find it. Slurm's own
 * reader would exit on a plugin that is missing, which is just what the check has to report.
 */
#ifndef NVL72_SRACK_CHECK_SLURM_CONF_H
#define NVL72_SRACK_CHECK_SLURM_CONF_H

#include "common/racks/cluster.h"

struct site {
	struct conffile *file;
	struct names nodes;
	struct names partitions;
	struct name_index *node_index;
};

/* SLURM_CONF, or where this Slurm looks by default. */
const char *slurm_conf_file_default_path(void);

/* Returns NULL on an error. */
struct site *slurm_conf_file_read(const char *path, struct diag *diag);
void slurm_conf_file_destroy(struct site *site);

/* The last setting of a key outside node and partition lines; NULL if there is none. */
const struct conf_pair *slurm_conf_file_find(const struct site *site, const char *key);
const char *slurm_conf_file_value(const struct site *site, const char *key, const char *otherwise);

/* Where the key is set; if it is not, the file. */
struct origin slurm_conf_file_origin(const struct site *site, const char *key);

/* Whether a list such as TaskPlugin names the plugin, with or without its type before it. */
bool slurm_conf_file_lists_plugin(const struct site *site, const char *key, const char *name);

/* The Nodes on the line of that NodeSet or PartitionName; NULL if there are none. */
const char *slurm_conf_file_nodes_of(const struct site *site, const char *key, const char *name);

const char *slurm_conf_file_plugin_dirs(const struct site *site);
struct node_directory slurm_conf_file_directory(const struct site *site);

#endif
