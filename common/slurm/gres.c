#include "common/slurm/gres.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/slurm/libslurm.h"

#define SET_SIZE 16
#define MOST_INDEXES 1024

/* What follows the prefix; NULL if the text does not start with it. */
static const char *after(const char *text, const char *prefix)
{
	if (strncmp(text, prefix, strlen(prefix)) != 0)
		return NULL;
	return text + strlen(prefix);
}

uint32_t gres_count_gpus(const char *list)
{
	char *copy = alloc_string(list ? list : ""), *rest = NULL;
	uint32_t gpus = 0;

	for (char *item = strtok_r(copy, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
		const char *name = after(item, "gres/") ? after(item, "gres/") : item;
		const char *total = after(name, "gpu=");

		if (total) {
			gpus = (uint32_t)strtoul(total, NULL, 10);
			break;
		}
		if (after(name, "gpu:"))
			gpus += (uint32_t)strtoul(strrchr(name, ':') + 1, NULL, 10);
	}
	free(copy);
	return gpus;
}

uint32_t gres_gpu_set(const char *indexes)
{
	if (!indexes)
		return 0;

	/* Slurm's reader would take any other text, such as "N/A", for GPU 0. */
	char *list = alloc_format("%.*s", (int)strspn(indexes, "0123456789,-"), indexes);
	bitstr_t *bits = slurm_bit_alloc(MOST_INDEXES);
	uint32_t set = 0;

	slurm_bit_unfmt(bits, list);
	for (uint32_t g = 0; g < SET_SIZE; g++) {
		if (slurm_bit_test(bits, g))
			set |= 1U << g;
	}
	slurm_bit_free(&bits);
	free(list);
	return set;
}

uint32_t gres_gpu_set_in_detail(const char *detail)
{
	uint32_t set = 0;

	for (const char *item = detail; item && *item;) {
		const char *list = item + strcspn(item, "("), *end = list + strcspn(list, ")");

		if (after(item, "gpu:"))
			set |= gres_gpu_set(after(list, "(IDX:"));
		item = end + strspn(end, "),");
	}
	return set;
}
