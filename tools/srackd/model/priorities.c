#include "tools/srackd/model/priorities.h"

#include <slurm/slurmdb.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/slurm/libslurm.h"

static void add(struct ranking *ranking, const char *name, uint32_t value)
{
	ranking->values =
		alloc_grow(ranking->values, ranking->names.count, sizeof(*ranking->values));
	ranking->values[ranking->names.count] = value;
	names_add(&ranking->names, name ? name : "");
}

static bool load_tiers(struct ranking *tiers)
{
	partition_info_msg_t *partitions = NULL;

	if (slurm_load_partitions(0, &partitions, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
		return false;
	for (uint32_t i = 0; i < partitions->record_count; i++)
		add(tiers, partitions->partition_array[i].name,
		    partitions->partition_array[i].priority_tier);
	slurm_free_partition_info_msg(partitions);
	return true;
}

/* From slurmctld's copy, so that slurmdbd may be down. */
static bool load_qos(struct ranking *ranking)
{
	assoc_mgr_info_request_msg_t request = {.flags = ASSOC_MGR_INFO_FLAG_QOS};
	assoc_mgr_info_msg_t *answer = NULL;

	if (!slurm_conf.accounting_storage_type)
		return true;
	if (slurm_load_assoc_mgr_info(&request, &answer) != SLURM_SUCCESS)
		return false;
	for (slurmdb_qos_rec_t *qos;
	     answer && answer->qos_list && (qos = slurm_list_pop(answer->qos_list));) {
		add(ranking, qos->name, qos->priority);
		slurmdb_destroy_qos_rec(qos);
	}
	slurm_free_assoc_mgr_info_msg(answer);
	return true;
}

struct priorities *priorities_load(void)
{
	struct priorities *priorities = alloc_array(1, sizeof(*priorities));
	bool ok = load_tiers(&priorities->tiers) && load_qos(&priorities->qos);

	priorities->tiers.index = name_index_create(&priorities->tiers.names);
	priorities->qos.index = name_index_create(&priorities->qos.names);
	if (ok)
		return priorities;
	priorities_destroy(priorities);
	return NULL;
}

static void clear(struct ranking *ranking)
{
	name_index_destroy(ranking->index);
	names_clear(&ranking->names);
	free(ranking->values);
}

void priorities_destroy(struct priorities *priorities)
{
	if (!priorities)
		return;
	clear(&priorities->tiers);
	clear(&priorities->qos);
	free(priorities);
}

static uint64_t value_of(const struct ranking *ranking, const char *name)
{
	int32_t i = name ? name_index_find(ranking->index, name) : -1;

	return i < 0 ? 0 : ranking->values[i];
}

uint64_t priorities_of(const struct priorities *priorities, const char *partition, const char *qos)
{
	return 1 + (priorities ? value_of(&priorities->tiers, partition) << 32 |
					 value_of(&priorities->qos, qos)
			       : 0);
}
