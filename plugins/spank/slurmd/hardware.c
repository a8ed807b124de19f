#include "plugins/spank/slurmd/hardware.h"

#include <hwloc.h>
#include <pthread.h>

#define VENDOR_NVIDIA 0x10de
#define CLASS_NETWORK 0x02
#define CLASS_DISPLAY 0x03
#define CLASS_INFINIBAND 0x0c06

static struct {
	pthread_mutex_t lock;
	uint64_t places[MAX_GPUS];
	uint32_t count;
} gpus = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The GPUs of a Grace node differ in their domain alone. */
static uint64_t place_of(struct pci_address address)
{
	return (uint64_t)address.domain << 32 | (address.bus & 0xffff) << 16 |
	       (address.device & 0xffff);
}

int32_t hardware_gpu_at(struct pci_address address)
{
	int32_t before = 0;
	bool known = false;

	pthread_mutex_lock(&gpus.lock);
	for (uint32_t i = 0; i < gpus.count; i++) {
		before += gpus.places[i] < place_of(address);
		known |= gpus.places[i] == place_of(address);
	}
	pthread_mutex_unlock(&gpus.lock);
	return known ? before : -1;
}

void hardware_add_gpu(struct pci_address address)
{
	uint32_t i = 0;

	pthread_mutex_lock(&gpus.lock);
	while (i < gpus.count && gpus.places[i] != place_of(address))
		i++;
	if (i == gpus.count && i < MAX_GPUS)
		gpus.places[gpus.count++] = place_of(address);
	pthread_mutex_unlock(&gpus.lock);
}

static void count_device(const struct hwloc_pcidev_attr_s *device, struct inventory *inventory)
{
	if (device->class_id >> 8 == CLASS_DISPLAY && device->vendor_id == VENDOR_NVIDIA) {
		hardware_add_gpu((struct pci_address){device->domain, device->bus, device->dev});
		inventory->gpus++;
	}
	/* A NIC's ports and virtual functions come and go with its configuration. */
	if ((device->class_id >> 8 == CLASS_NETWORK || device->class_id == CLASS_INFINIBAND) &&
	    device->dev == 0 && device->func == 0)
		inventory->nics++;
}

void hardware_survey(const char *xml, struct inventory *inventory)
{
	hwloc_topology_t topology = NULL;

	inventory->gpus = inventory->nics = inventory->numa_nodes = 0;
	if (hwloc_topology_init(&topology) != 0)
		return;
	/* slurmd may be confined to some cores, and must not be moved about to examine the others.
	 */
	hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED |
						   HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
	hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
	if ((!xml || hwloc_topology_set_xml(topology, xml) == 0) &&
	    hwloc_topology_load(topology) == 0) {
		for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device));)
			count_device(&device->attr->pcidev, inventory);
		inventory->numa_nodes =
			(uint32_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE);
	}
	hwloc_topology_destroy(topology);
}
