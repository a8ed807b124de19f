/*
 * Reaching NVML through nvl72_nvml, a process of its own. It runs while any user has it open, and
 * is killed if a call does not return. Any thread may ask; they take turns.
 */
#ifndef NVL72_NODE_GPU_READER_H
#define NVL72_NODE_GPU_READER_H

#include <stddef.h>

#include "plugins/node/gpu_messages.h"

/* A call may take this long; starting the library, much longer. */
#define GPU_READER_CALL_MS 30000
#define GPU_READER_START_MS 180000

/* Whoever uses the reader has one of these. */
struct gpu_user {
	/* Called a few times a second while it waits; may be NULL. */
	void (*waiting)(int64_t waited_ms);
	uint64_t opening; /* 0: it does not have the reader open */
};

/* Starts the process, unless it runs. False on a node without NVML or its driver. */
bool gpu_reader_open(struct gpu_user *user, struct gpu_list *list);

/* A GPU cannot be reset, nor its driver unloaded, until every user has done this. */
void gpu_reader_close(struct gpu_user *user);

/* On a failure the process has ended or been killed, and the user must open the reader again. */
bool gpu_reader_ask(struct gpu_user *user, struct gpu_request request, void *answer, size_t size);

/* Whether the process has been killed for a call that did not return, since this was last asked. */
bool gpu_reader_has_hung(void);

/* Each packet on this socket is a struct gpu_event. */
int gpu_reader_events(void);

#endif
