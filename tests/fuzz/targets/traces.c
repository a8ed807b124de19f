/* The simulator's traces of jobs and of faults, in CSV or JSON. */
#include "tools/sim/traces.h"

#include <math.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const char *path = fuzz_file("trace", bytes, size);
	struct diag job_diag = {0}, fault_diag = {0};
	struct job_trace jobs = {0};
	struct fault_trace faults = {0};

	if (job_trace_read(path, &jobs, &job_diag))
		require(jobs.count && jobs.jobs[0].submit_s == 0);
	else
		require(job_diag.error[0]);
	if (fault_trace_read(path, &faults, &fault_diag))
		require(isfinite(faults.span_s));
	else
		require(fault_diag.error[0]);
	free(jobs.jobs);
	fault_trace_clear(&faults);
	return 0;
}
