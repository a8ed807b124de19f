/* Reading topology.yaml. Its block topologies become the lines that a topology.conf would have. */
#ifndef NVL72_CONFIG_TOPOLOGY_YAML_H
#define NVL72_CONFIG_TOPOLOGY_YAML_H

#include "common/config/conffile.h"

/* The default topology comes first. NULL on an error, or if none has blocks. */
struct conffile *topology_yaml_read(const char *path, struct diag *diag);

#endif
