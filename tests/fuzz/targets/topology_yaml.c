/* topology.yaml, without an nvl72.conf. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	fuzz_load_cluster(fuzz_file("topology.yaml", bytes, size), "nvl72.conf");
	return 0;
}
