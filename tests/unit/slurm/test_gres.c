#include <criterion/criterion.h>

#include "common/slurm/gres.h"

Test(gres, counts_gpus_in_each_of_slurms_forms)
{
	cr_assert_eq(gres_count_gpus("gpu:8"), 8);
	cr_assert_eq(gres_count_gpus("gres/gpu:gb200:8,gres/nic:2"), 8);
	cr_assert_eq(gres_count_gpus("gpu:gb200:8,gpu:gb300:4"), 12);
	cr_assert_eq(gres_count_gpus("cpu=4,gres/gpu:gb200=64,gres/gpu=64,gres/gpumem=9"), 64);
	cr_assert_eq(gres_count_gpus("gres/nic:2,gres/gpumem=9,gpus:3"), 0);
	cr_assert_eq(gres_count_gpus(NULL), 0);
}

Test(gres, sets_of_gpus)
{
	cr_assert_eq(gres_gpu_set("0,2-3),nic:1(IDX:1)"), 13);
	cr_assert_eq(gres_gpu_set("15-999"), 1 << 15);
	cr_assert_eq(gres_gpu_set(NULL) | gres_gpu_set("N/A"), 0);
	cr_assert_eq(gres_gpu_set_in_detail("nic:1(IDX:1),gpu:gb200:2(IDX:0,3),gpu:a:1(IDX:2)"),
		     13);
	cr_assert_eq(gres_gpu_set_in_detail("gpu:2(CNT:2)") | gres_gpu_set_in_detail(NULL), 0);
}
