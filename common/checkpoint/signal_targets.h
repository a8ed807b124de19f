/*
 * Choosing which of a task's processes get the --checkpoint-signal.
 *
 * It cannot go to all of them. Most signals kill a process that has no handler, launchers such as
 * torchrun kill their workers when they get one, and data loaders inherit a handler that is not
 * meant for them.
 */
#ifndef NVL72_CHECKPOINT_SIGNAL_TARGETS_H
#define NVL72_CHECKPOINT_SIGNAL_TARGETS_H

#include <stdbool.h>
#include <stdint.h>

struct process {
	int32_t pid;
	int32_t parent;
	uint64_t caught;   /* bit n-1 is set if it handles signal n */
	char name[16];	   /* as the kernel has it */
	char command[512]; /* the start of its arguments, with blanks between */
	bool is_target;	   /* the result */
};

/*
 * Marks the topmost processes under `task` that handle the signal and are no launcher; a shell
 * only if nothing below it does. Returns how many. Where srun runs, its step gets the signal itself
 * and nothing is marked: `*has_step` says so.
 */
uint32_t signal_targets_mark(struct process *processes, uint32_t count, int32_t task,
			     uint32_t signal, bool *has_step);

#endif
