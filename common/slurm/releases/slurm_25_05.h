/* Slurm 25.05. common/slurm/release.h says what these mean. */
#ifndef NVL72_SLURM_RELEASES_SLURM_25_05_H
#define NVL72_SLURM_RELEASES_SLURM_25_05_H

#define RELEASE_HAS_TOPOLOGY_YAML 1
#define RELEASE_FLAT_PLUGIN "flat"
#define RELEASE_TOPOINFO(verb) topology_p_topology_##verb
#define RELEASE_SPREAD_SEGMENTS 0
#define RELEASE_CONSOLIDATE_SEGMENTS 0
#define RELEASE_EXPEDITED 0
#define RELEASE_DROPS_LONG_SEGMENT 0
#define RELEASE_TELLS_RUNS_APART 0
#define RELEASE_STEP_KILL_ENDS_HET_JOB 0
#define RELEASE_TIMEOUT_OF(script) script##_timeout
#define RELEASE_NO_FIT SLURM_ERROR
#define RELEASE_NO_SEGMENT_FIT ESLURM_REQUESTED_TOPO_CONFIG_UNAVAILABLE

#define release_job(id) (id)
#define release_load_topology(reply) slurm_load_topo(reply, NULL)
#define release_kill_step(id, step, signal) slurm_kill_job_step(id, step, signal, 0)
#define release_free_conf(conf) slurm_free_ctl_conf(conf)
#define release_allocated_job_id(answer) ((answer)->job_id)
#define release_described_job_id(job) ((job)->job_id)
#define release_prolog_job_id(job) ((job)->jobid)

#define release_add_whole_racks(nodes, job)                                                        \
	topology_g_whole_topo(nodes, (job)->part_ptr->topology_idx)
#define release_epilog_complete(job, node) job_epilog_complete((job)->job_id, node, 0)
#define release_requeue(id, preempt) job_requeue(slurm_conf.slurm_user_id, id, NULL, preempt, 0)

/* Once a step's processes are gone, the timer never runs again. */
#define release_stop_unkillable_timer(step) ((void)(step))

/* Makes a job's only licence no longer one of a choice. False for a hierarchical resource. */
#define release_pin_license(license, only_one)                                                     \
	((license)->op_or &= !(only_one), (license)->id.hres_id == NO_VAL16)

#endif
