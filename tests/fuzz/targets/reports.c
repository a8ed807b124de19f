/* What others report in JSON: slurmctld on its racks, and a power meter. */
#include <math.h>

#include "common/power/meter.h"
#include "common/racks/report.h"
#include "tests/fuzz/fuzz.h"

/* The two texts share no member, so one input can be both. */
static void read_racks(const char *text)
{
	struct cluster *cluster = report_decode_layout(text);
	struct rack_state state = {0};

	if (!cluster)
		return;
	free(report_encode_layout(cluster));
	if (report_decode_state(cluster, text, &state)) {
		rack_state_find_segment(&state, 7, &(uint32_t){0});
		free(report_encode_state(cluster, &state));
	}
	rack_state_clear(&state);
	cluster_destroy(cluster);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	char *text = fuzz_text(bytes, size);
	double watts = 0;

	read_racks(text);
	if (!meter_parse(text, &watts))
		require(isfinite(watts) && watts >= 0);
	free(text);
	return 0;
}
