/* slurmctld's internals, for the plugins that run inside it. Include this first. */
#ifndef NVL72_CTLD_SLURMCTLD_H
#define NVL72_CTLD_SLURMCTLD_H

/* The order matters: Slurm's headers expect its build settings and its renaming of symbols. */
// clang-format off
#include <config.h>
#include <src/common/slurm_xlator.h>

#include <src/common/read_config.h>
#include <src/common/run_in_daemon.h>
#include <src/common/xstring.h>
#include <src/interfaces/gres.h>
#include <src/interfaces/topology.h>
#include <src/slurmctld/acct_policy.h>
#include <src/slurmctld/agent.h>
#include <src/slurmctld/job_scheduler.h>
#include <src/slurmctld/locks.h>
#include <src/slurmctld/node_scheduler.h>
#include <src/slurmctld/reservation.h>
#include <src/slurmctld/slurmctld.h>
#include <src/slurmctld/state_save.h>
#include <src/stepmgr/srun_comm.h>
// clang-format on

#include "common/slurm/release.h"

/*
 * slurmd, slurmstepd and the commands load these plugins too. Functions are bound only when called,
 * but a variable that is missing would stop the load.
 */
#pragma weak accounting_enforce
#pragma weak acct_db_conn
#pragma weak avail_node_bitmap
#pragma weak cg_node_bitmap
#pragma weak config_list
#pragma weak default_part_loc
#pragma weak future_node_bitmap
#pragma weak idle_node_bitmap
#pragma weak job_list
#pragma weak last_job_update
#pragma weak last_node_update
#pragma weak part_list
#pragma weak slurmctld_config
#pragma weak slurmctld_diag_stats
#pragma weak slurmctld_primary
#pragma weak slurmctld_tres_cnt
#pragma weak up_node_bitmap

#endif
