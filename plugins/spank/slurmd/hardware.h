/* Counts the node's devices with hwloc, and numbers its GPUs by their PCI addresses. */
#ifndef NVL72_SPANK_SLURMD_HARDWARE_H
#define NVL72_SPANK_SLURMD_HARDWARE_H

#include "common/health/inventory.h"
#include "common/health/kernel_line.h"

/* Counts GPUs, NICs and NUMA nodes; from a file if `xml` is not NULL. */
void hardware_survey(const char *xml, struct inventory *inventory);

/* Adds a GPU that the driver knows to those that are numbered. */
void hardware_add_gpu(struct pci_address address);

/*
 * A GPU's number, in PCI order among all that have been seen, or -1. One that has fallen off the
 * bus keeps its number.
 */
int32_t hardware_gpu_at(struct pci_address address);

#endif
