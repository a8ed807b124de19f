/*
 * The journal: srackd's record of events, in StateSaveLocation. The file has one JSON event a line,
 * after a line with the format's version. Another thread writes the events, in order. While the
 * disk fails they wait in memory; beyond a bound, only each unfinished job's last checkpoint does.
 */
#ifndef NVL72_SRACKD_RUNTIME_JOURNAL_H
#define NVL72_SRACKD_RUNTIME_JOURNAL_H

#include <sys/types.h>

#include "common/base/diag.h"
#include "common/checkpoint/ledger.h"

#define JOURNAL_FULL_BYTES (64 << 20)
#define JOURNAL_BACKLOG_BYTES (16 << 20)
#define JOURNAL_RECENT_EVENTS 10000

/* Waits for any other srackd to let go of the folder's journal, then reads it. */
bool journal_open(const char *folder, off_t full_bytes, struct diag *diag);

/* No write may be under way. */
void journal_close(void);

/* An event to fill in further. Its text is for people. */
json_object *event_create(const char *kind, const char *format, ...) PRINTF_LIKE(2, 3);

/* Logs, applies and releases the event, and has it written. */
void journal_add(json_object *event);

/* Once a second: has the file synced, a failed write tried again, and a full file rotated. */
void journal_tend(void);

/* A mark stands for all events so far. Once they are written, they survive kill -9. */
uint64_t journal_mark(void);
bool journal_has_written(uint64_t mark);

/* Whether the disk fails, or has hung. */
bool journal_alarm_is_raised(void);

const struct ledger *journal_ledger(void);

/* The latest events worth listing; 0 is the newest. NULL past the oldest. */
json_object *journal_recent(uint32_t age);

/* How many events there have been of those, including the ones that are no longer kept. */
uint64_t journal_recent_count(void);

#endif
