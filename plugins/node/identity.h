/* The node's name and folders, which slurmd does not tell its plugins. For its main thread. */
#ifndef NVL72_NODE_IDENTITY_H
#define NVL72_NODE_IDENTITY_H

const char *identity_node_name(void);

/* With %n and %h filled in. The caller frees it. */
char *identity_expand(const char *path);

/* A place in SlurmdSpoolDir. The caller frees it. */
char *identity_spool_path(const char *name);

#endif
