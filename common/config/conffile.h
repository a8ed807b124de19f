/*
 * Reading files in the syntax of slurm.conf: Key=Value pairs, comments, continuation lines and
 * Include. Slurm's own reader is private, keeps no line numbers and exits on an error.
 */
#ifndef NVL72_CONFIG_CONFFILE_H
#define NVL72_CONFIG_CONFFILE_H

#include "common/base/diag.h"
#include "common/base/names.h"

struct conf_pair {
	char *key;
	char *value;
	struct origin at;
	struct conffile *file;
};

/* One line, with its continuations. It has at least one pair. */
struct conf_line {
	struct conf_pair *pairs;
	uint32_t count;
};

struct conffile {
	struct conf_line *lines; /* included files are spliced in */
	uint32_t count;
	struct names paths;   /* the file itself first; origins point into this */
	const char *has_mark; /* a file that starts with a byte-order mark, which Slurm refuses */
	uint32_t expanded;    /* how many names conf_names() has made of its values */
};

/* In Include lines, %c is `cluster_name` or the file's own ClusterName. NULL on an error. */
struct conffile *conffile_read(const char *path, const char *cluster_name, struct diag *diag);
void conffile_destroy(struct conffile *file);

bool conf_key_is(const struct conf_pair *pair, const char *key);

/*
 * Appends the names in the pair's value, or says why it is no list of names. One file, with those
 * that it includes, gives at most NAMES_MAX_IN_ALL.
 */
bool conf_names(const struct conf_pair *pair, struct names *names, struct diag *diag);

#endif
