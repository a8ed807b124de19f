/* topology.conf, without an nvl72.conf. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const char *topology = fuzz_file("topology.conf", bytes, size);

	if (!fuzz_includes_elsewhere(topology))
		fuzz_load_cluster(topology, "nvl72.conf");
	return 0;
}
