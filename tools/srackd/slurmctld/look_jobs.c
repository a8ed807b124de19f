#include "tools/srackd/slurmctld/look_jobs.h"

#include <errno.h>
#include <src/common/slurm_protocol_api.h>
#include <stdlib.h>

#include "common/base/number.h"

static int by_id(const void *left, const void *right)
{
	return compare_u64(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Sorts the ids. The list points into them. */
static list_t *list_each_once(uint32_t *ids, uint32_t count)
{
	list_t *list = slurm_list_create(NULL);

	if (count)
		qsort(ids, count, sizeof(*ids), by_id);
	for (uint32_t i = 0; i < count; i++) {
		if (i == 0 || ids[i] != ids[i - 1])
			slurm_list_append(list, &ids[i]);
	}
	return list;
}

static int take_response(slurm_msg_t *response, job_info_msg_t **jobs)
{
	int error = SLURM_UNEXPECTED_MSG_ERROR;

	if (response->msg_type == RESPONSE_JOB_INFO) {
		*jobs = response->data;
		return SLURM_SUCCESS;
	}
	if (response->msg_type == RESPONSE_SLURM_RC)
		error = slurm_get_return_code(response->msg_type, response->data);
	slurm_free_msg_data(response->msg_type, response->data);
	errno = error;
	return SLURM_ERROR;
}

/* The request has a place for the ids, which no call of the public API fills. */
int look_jobs_load(time_t since, uint32_t *ids, uint32_t count, job_info_msg_t **jobs)
{
	job_info_request_msg_t question = {
		.last_update = since,
		.show_flags = SHOW_ALL | SHOW_LOCAL | SHOW_DETAIL,
		.job_ids = list_each_once(ids, count),
	};
	slurm_msg_t request, response;

	slurm_msg_t_init(&request);
	slurm_msg_t_init(&response);
	request.msg_type = REQUEST_JOB_INFO;
	request.data = &question;

	int result = slurm_send_recv_controller_msg(&request, &response, NULL);
	int error = errno;

	slurm_list_destroy(question.job_ids);
	errno = error;
	return result < 0 ? SLURM_ERROR : take_response(&response, jobs);
}
