/*
 * Reads and writes StateSaveLocation/nvl72_failover, the list of failovers under way. A thread that
 * holds none of Slurm's locks does the writing.
 */
#ifndef NVL72_FAILOVER_STORE_H
#define NVL72_FAILOVER_STORE_H

#include "plugins/ctld/slurmctld.h"

#include "common/failover/record.h"

/* `written` is called from the store's thread after each write. */
void store_start(void (*written)(void));
void store_stop(void);

/*
 * Returns the file's `*count` records. Call it while slurmctld reads its own state. A damaged file
 * is reported and set aside, and gives no records.
 */
struct failover_record *store_read(uint32_t *count);

/* When Slurm last saved its nodes' state; 0 if never. */
int64_t store_node_state_saved_ms(void);

/*
 * Queues the text for writing, takes it over, and returns a version number for it at once. A later
 * text replaces one that is not yet written.
 */
uint64_t store_write(char *text);

/* Whether that version, or a later one, has been written or has failed to be. */
bool store_has_written(uint64_t version);

#endif
