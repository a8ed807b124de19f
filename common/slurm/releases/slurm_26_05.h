/* Slurm 26.05. common/slurm/release.h says what these mean. */
#ifndef NVL72_SLURM_RELEASES_SLURM_26_05_H
#define NVL72_SLURM_RELEASES_SLURM_26_05_H

#define RELEASE_HAS_TOPOLOGY_YAML 1
#define RELEASE_FLAT_PLUGIN "flat"
#define RELEASE_TOPOINFO(verb) topology_p_topoinfo_##verb
#define RELEASE_SPREAD_SEGMENTS SPREAD_SEGMENTS
#define RELEASE_CONSOLIDATE_SEGMENTS CONSOLIDATE_SEGMENTS
#define RELEASE_EXPEDITED EXPEDITED_REQUEUE
#define RELEASE_DROPS_LONG_SEGMENT 1
#define RELEASE_TELLS_RUNS_APART 1
#define RELEASE_STEP_KILL_ENDS_HET_JOB 1
#define RELEASE_TIMEOUT_OF(script) script##_timeout
#define RELEASE_NO_FIT ESLURM_TOPO_NO_FIT
#define RELEASE_NO_SEGMENT_FIT ESLURM_TOPO_SEGMENT_NO_FIT

#define release_job(id)                                                                            \
	((slurm_step_id_t){.job_id = (id), .step_id = NO_VAL, .step_het_comp = NO_VAL})
#define release_load_topology(reply) slurm_load_topo(reply, NULL)
#define release_kill_step(id, step, signal)                                                        \
	slurm_kill_job_step(                                                                       \
		&(slurm_step_id_t){.job_id = (id), .step_id = (step), .step_het_comp = NO_VAL},    \
		signal, 0)
#define release_free_conf(conf) slurm_free_conf(conf)
#define release_allocated_job_id(answer) ((answer)->step_id.job_id)
#define release_described_job_id(job) ((job)->step_id.job_id)
#define release_prolog_job_id(job) ((job)->step_id.job_id)

#define release_add_whole_racks(nodes, job)                                                        \
	topology_g_whole_topo(nodes, (job)->part_ptr->topology_idx)
#define release_epilog_complete(job, node) job_epilog_complete(job, node, 0)
#define release_requeue(id, preempt)                                                               \
	job_requeue_external(                                                                      \
		slurm_conf.slurm_user_id,                                                          \
		&(slurm_step_id_t){.job_id = (id), .step_id = NO_VAL, .step_het_comp = NO_VAL},    \
		preempt, 0)

/* Once a step's processes are gone, the timer never runs again. */
#define release_stop_unkillable_timer(step) ((void)(step))

/* Makes a job's only licence no longer one of a choice. False for a hierarchical resource. */
#define release_pin_license(license, only_one)                                                     \
	((license)->op_or &= !(only_one), (license)->id.hres_id == NO_VAL16)

#endif
