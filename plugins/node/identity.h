/*
 * Finds the node's NodeName and SlurmdSpoolDir, which slurmd does not tell its plugins. Use it on
 * slurmd's main thread.
 */
#ifndef NVL72_NODE_IDENTITY_H
#define NVL72_NODE_IDENTITY_H

const char *identity_node_name(void);

/* Returns the path with %n and %h filled in, as in slurm.conf. The caller frees it. */
char *identity_expand(const char *path);

/*
 * Passes the name and the folder on to slurmstepd. It sets an environment variable, so call it
 * before any thread of ours starts.
 */
void identity_publish(void);

/*
 * Returns the path of a file in SlurmdSpoolDir, in slurmd or slurmstepd; NULL before
 * identity_publish(). The caller frees it.
 */
char *identity_spool_path(const char *name);

/* In slurmstepd, on any thread; NULL if its slurmd has published none. */
const char *identity_step_node_name(void);

#endif
