/*
 * Reading Megatron-LM's output. It exits with 16 when it doubts a GPU's result, and wants to repeat
 * the step with that rank elsewhere. Only its output says which rank.
 */
#ifndef NVL72_CHECKPOINT_MEGATRON_H
#define NVL72_CHECKPOINT_MEGATRON_H

#include <stdbool.h>

#define MEGATRON_EXIT_RERUN 16

/* It starts zeroed. */
struct megatron_log {
	char host[64];	    /* of the last rank that it has doubted; empty if none */
	bool worker_exited; /* with that status, in the present run, as torchrun tells it */
};

void megatron_take_line(struct megatron_log *log, const char *line);

#endif
