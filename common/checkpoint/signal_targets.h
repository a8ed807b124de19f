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

/* Why a task may have no target. */
struct signal_search {
	bool has_step; /* srun runs, and its step gets the signal itself */

	/*
	 * With a trap on EXIT, or in 'read -t', bash catches every fatal signal. It still dies of
	 * one that it has no trap for, and only bash knows which those are.
	 */
	bool has_unclear_shell;
};

/*
 * Marks the topmost processes under `task` that handle the signal and are no launcher; a shell
 * only if nothing below it does. Returns how many. Where srun runs, nothing is marked.
 */
uint32_t signal_targets_mark(struct process *processes, uint32_t count, int32_t task,
			     uint32_t signal, struct signal_search *found);

#endif
