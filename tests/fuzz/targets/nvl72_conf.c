/* nvl72.conf, applied to four racks. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const char racks[] = "BlockName=r1 Nodes=n[1-18]\nBlockName=r2 Nodes=n[19-36]\n"
				    "BlockName=r3 Nodes=n[37-42]\nBlockName=cpu Nodes=c[1-2]\n";
	static const char *topology;
	const char *config = fuzz_file("nvl72.conf", bytes, size);

	if (!topology)
		topology = fuzz_file("topology.conf", racks, strlen(racks));
	if (!fuzz_includes_elsewhere(config))
		fuzz_load_cluster(topology, config);
	return 0;
}
