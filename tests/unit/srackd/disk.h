/* The disk under srackd's files, in the unit tests. */
#ifndef NVL72_TEST_DISK_H
#define NVL72_TEST_DISK_H

#include <stdbool.h>
#include <sys/types.h>

/* While it is broken, each write of srackd's fails. The test's own files are not affected. */
void site_break_disk(bool broken);

/* As that, but a file may grow up to this size. site_break_disk(false) ends it. */
void site_limit_files(off_t bytes);

/* While it hangs, no write begins or ends. Those that wait are lost if srackd is killed. */
void site_hang_disk(bool hung);

/* Runs the writes that wait. */
void disk_tick(void);

/* Ends them without a byte written, as a kill does. */
void disk_abandon_writes(void);

/* Around what srackd writes outside of a task. */
void disk_impose_limit(void);
void disk_lift_limit(void);

#endif
