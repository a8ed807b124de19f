/* task/nvl72: Slurm's entry points. It acts only once a step is ending. */
#include "plugins/task/patience.h"
#include "plugins/task/unblock.h"

const char plugin_name[] = "NVL72 fast teardown plugin";
const char plugin_type[] = "task/nvl72";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int task_p_post_term(stepd_step_rec_t *step, stepd_step_task_info_t *task)
{
	(void)task;
	unblock_task_ended(step);
	return SLURM_SUCCESS;
}

int task_p_post_step(stepd_step_rec_t *step)
{
	unblock_step_ended(step);
	patience_start(step);
	return SLURM_SUCCESS;
}

int task_p_slurmd_batch_request(batch_job_launch_msg_t *request)
{
	(void)request;
	return SLURM_SUCCESS;
}

int task_p_slurmd_launch_request(launch_tasks_request_msg_t *request, uint32_t node_id,
				 char **error)
{
	(void)request;
	(void)node_id;
	(void)error;
	return SLURM_SUCCESS;
}

int task_p_pre_setuid(stepd_step_rec_t *step)
{
	unblock_step_begins(step);
	return SLURM_SUCCESS;
}

int task_p_pre_launch_priv(stepd_step_rec_t *step, uint32_t node_task, uint32_t global_task)
{
	(void)step;
	(void)node_task;
	(void)global_task;
	return SLURM_SUCCESS;
}

int task_p_pre_launch(stepd_step_rec_t *step)
{
	(void)step;
	return SLURM_SUCCESS;
}

/* Slurm asks for this from 26.05 on. */
int task_p_update_mem_limit(stepd_step_rec_t *step, uint64_t job_mb, uint64_t step_mb)
{
	(void)step;
	(void)job_mb;
	(void)step_mb;
	return SLURM_SUCCESS;
}

int task_p_add_pid(pid_t pid)
{
	(void)pid;
	return SLURM_SUCCESS;
}
