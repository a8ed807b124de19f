/*
 * The journal: srackd's record of events, in StateSaveLocation. The file has one JSON event a line,
 * after a line with the format's version. An event is in the file before anyone is told of it, so
 * it survives kill -9.
 */
#ifndef NVL72_SRACKD_RUNTIME_JOURNAL_H
#define NVL72_SRACKD_RUNTIME_JOURNAL_H

#include <sys/types.h>

#include "common/base/diag.h"
#include "common/checkpoint/ledger.h"

#define JOURNAL_VERSION 1
#define JOURNAL_FULL_BYTES (64 << 20)
#define JOURNAL_RECENT_EVENTS 10000

/* Waits for any other srackd to let go of the folder's journal, then reads it. */
bool journal_open(const char *folder, off_t full_bytes, struct diag *diag);
void journal_close(void);

/* An event to fill in further. Its text is for people. */
json_object *event_create(const char *kind, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes, logs, applies and releases the event. */
void journal_add(json_object *event);

/* Once a second: has the file synced, and starts a new one when it is full. */
void journal_tend(void);

const struct ledger *journal_ledger(void);

/* The latest events worth listing; 0 is the newest. NULL past the oldest. */
json_object *journal_recent(uint32_t age);

#endif
