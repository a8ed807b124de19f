/* Slurm 24.11. common/slurm/release.h says what these mean. */
#ifndef NVL72_SLURM_RELEASES_SLURM_24_11_H
#define NVL72_SLURM_RELEASES_SLURM_24_11_H

#define RELEASE_HAS_TOPOLOGY_YAML 0
#define RELEASE_FLAT_PLUGIN "default"
#define RELEASE_TOPOINFO(verb) topology_p_topology_##verb
#define RELEASE_SPREAD_SEGMENTS 0
#define RELEASE_CONSOLIDATE_SEGMENTS 0
#define RELEASE_EXPEDITED 0
#define RELEASE_DROPS_LONG_SEGMENT 0
#define RELEASE_TELLS_RUNS_APART 0
#define RELEASE_STEP_KILL_ENDS_HET_JOB 0
#define RELEASE_TIMEOUT_OF(script) prolog_epilog_timeout
#define RELEASE_NO_FIT SLURM_ERROR
#define RELEASE_NO_SEGMENT_FIT ESLURM_REQUESTED_TOPO_CONFIG_UNAVAILABLE

#define release_job(id) (id)
#define release_load_topology(reply) slurm_load_topo(reply)
#define release_kill_step(id, step, signal) slurm_kill_job_step(id, step, signal, 0)
#define release_free_conf(conf) slurm_free_ctl_conf(conf)
#define release_allocated_job_id(answer) ((answer)->job_id)
#define release_described_job_id(job) ((job)->job_id)
#define release_prolog_job_id(job) ((job)->jobid)

#define release_add_whole_racks(nodes, job) topology_g_whole_topo(nodes)
#define release_epilog_complete(job, node) job_epilog_complete((job)->job_id, node, 0)
#define release_requeue(id, preempt) job_requeue(slurm_conf.slurm_user_id, id, NULL, preempt, 0)

/* slurmd starts the timer anew with each try at the step. Stopping one that is off logs an error.
 */
#define release_stop_unkillable_timer(step)                                                        \
	(step_terminate_monitor_start(step), step_terminate_monitor_stop())

/* Makes a job's only licence no longer one of a choice. False for a hierarchical resource. */
#define release_pin_license(license, only_one) ((void)(only_one), true)

#endif
