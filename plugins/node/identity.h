/* The node's name and folders, which slurmd does not tell its plugins. For its main thread. */
#ifndef NVL72_NODE_IDENTITY_H
#define NVL72_NODE_IDENTITY_H

const char *identity_node_name(void);

/* With %n and %h filled in. The caller frees it. */
char *identity_expand(const char *path);

/* Tells slurmstepd the spool folder. It sets a variable, so it must come before any thread of ours.
 */
void identity_publish(void);

/* A place in SlurmdSpoolDir, in either daemon; NULL if none was published. The caller frees it. */
char *identity_spool_path(const char *name);

#endif
