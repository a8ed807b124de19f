/*
 * slurm.conf as the next start of slurmctld will find it. Slurm's own reader would exit on a plugin
 * that is missing, which is just what `srack check` has to report.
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
const char *site_default_path(void);

/* Returns NULL on an error. */
struct site *site_read(const char *path, struct diag *diag);
void site_destroy(struct site *site);

/* The last setting of a key outside node and partition lines; NULL if there is none. */
const struct conf_pair *site_find(const struct site *site, const char *key);
const char *site_value(const struct site *site, const char *key, const char *otherwise);

/* Where the key is set; if it is not, the file. */
struct origin site_origin(const struct site *site, const char *key);

/* Whether a list such as TaskPlugin names the plugin, with or without its type before it. */
bool site_lists_plugin(const struct site *site, const char *key, const char *name);

const char *site_plugin_dirs(const struct site *site);
struct node_directory site_directory(const struct site *site);

#endif
