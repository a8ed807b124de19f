/*
 * What differs between the Slurm releases. Each has one file in releases/, which defines:
 *
 *   RELEASE_HAS_TOPOLOGY_YAML     and with it empty and short blocks, and nodes that change blocks
 *   RELEASE_FLAT_PLUGIN           the name of the topology plugin that knows no topology
 *   RELEASE_TOPOINFO(verb)        the entry points for the reply to `scontrol show topology`
 *   RELEASE_SPREAD_SEGMENTS, RELEASE_CONSOLIDATE_SEGMENTS, RELEASE_EXPEDITED
 *                                 a job's flags; 0 without the option
 *   RELEASE_DROPS_LONG_SEGMENT    whether a segment larger than its job is ignored, or refused
 *   RELEASE_TELLS_RUNS_APART      whether slurmd keeps a job's credentials by run
 *   RELEASE_STEP_KILL_ENDS_HET_JOB
 *                                 whether killing a step of a heterogeneous job cancels the job
 *   RELEASE_TIMEOUT_OF(script)    the member of slurm_conf with the timeout of prolog or epilog
 *   RELEASE_NO_FIT, RELEASE_NO_SEGMENT_FIT
 *                                 what topology/block answers when a job does not fit
 *   release_*()                   calls and members whose form has changed
 *
 * They are macros, so that a program on the public API never sees slurmctld's declarations.
 */
#ifndef NVL72_SLURM_RELEASE_H
#define NVL72_SLURM_RELEASE_H

#include <slurm/slurm_version.h>
#include <stdbool.h>
#include <stdint.h>

#define RELEASE_AT_LEAST(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

#if RELEASE_AT_LEAST(26, 5)
#include "common/slurm/releases/slurm_26_05.h"
#elif RELEASE_AT_LEAST(25, 11)
#include "common/slurm/releases/slurm_25_11.h"
#elif RELEASE_AT_LEAST(25, 5)
#include "common/slurm/releases/slurm_25_05.h"
#else
#include "common/slurm/releases/slurm_24_11.h"
#endif

/* The --segment that this release applies to a job of at most `most_nodes`; 0 is no maximum. */
static inline uint32_t release_segment(uint32_t segment, uint32_t most_nodes)
{
	bool too_long = most_nodes && segment > most_nodes;

	return too_long && RELEASE_DROPS_LONG_SEGMENT ? 0 : segment;
}

#endif
