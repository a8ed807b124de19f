/* What programs say of themselves: NCCL's RAS report and Megatron's output. */
#include <stdio.h>

#include "common/checkpoint/megatron.h"
#include "common/health/ras.h"
#include "tests/unit/fixture.h"

#define COMMUNICATOR "{\n  \"hash\": \"0x1\",\n  \"ranks\": [\n"
#define RANK(host, pid, count)                                                                     \
	"    {\n      \"rank\": 0,\n      \"host\": \"" host "\",\n      \"pid\": " #pid ",\n"     \
	"      \"collective_counts\": {\n        \"Broadcast\": 2,\n        "                      \
	"\"AllReduce\": " #count "\n      }\n    },\n"
#define MISSING(host, pid)                                                                         \
	"  \"missing_ranks\": [\n    {\n      \"host\": \"" host "\",\n      \"pid\": " #pid ",\n"

static const char *laggard_in(const char *text)
{
	static char found[80];
	char *copy = alloc_string(text), *rest = copy;
	struct ras_report report = {0};
	struct ras_rank rank;

	for (const char *line; (line = strsep(&rest, "\n"));)
		ras_take_line(&report, line);
	free(copy);
	if (!ras_find_laggard(&report, &rank))
		return "none";
	snprintf(found, sizeof(found), "%s %u", rank.host, rank.pid);
	return found;
}

Test(ras, the_rank_that_is_behind_is_found)
{
	cr_expect_str_eq(laggard_in(COMMUNICATOR RANK("10.0.0.1", 7, 9) RANK("10.0.0.2", 8, 8)
					    RANK("10.0.0.3", 9, 9)),
			 "10.0.0.2 8");
}

Test(ras, each_communicator_has_its_own_counts)
{
	cr_expect_str_eq(laggard_in(COMMUNICATOR RANK("10.0.0.1", 7, 9) RANK("10.0.0.2", 8, 9)
					    COMMUNICATOR RANK("10.0.0.3", 9, 4)),
			 "none");
}

Test(ras, ranks_behind_on_two_hosts_name_neither)
{
	cr_expect_str_eq(laggard_in(COMMUNICATOR RANK("10.0.0.1", 7, 8) RANK("10.0.0.2", 8, 8)
					    RANK("10.0.0.3", 9, 9)),
			 "none");
}

Test(ras, a_missing_rank_comes_first_though_the_json_is_broken)
{
	cr_expect_str_eq(laggard_in(COMMUNICATOR RANK("10.0.0.1", 7, 8) RANK("10.0.0.2", 8, 9)
					    MISSING("fd00::3", 9)),
			 "fd00::3 9");
}

Test(ras, other_text_names_nobody)
{
	cr_expect_str_eq(laggard_in("ERROR: Unknown command SET FORMAT json\nOK\n"), "none");
	cr_expect_str_eq(laggard_in(COMMUNICATOR MISSING("$(reboot)", 9)), "none");
}

Test(megatron, the_last_doubted_rank_of_the_present_run_counts)
{
	struct megatron_log log = {0};

	megatron_take_line(&log, "12: WARNING: Rank 5, node n0002.site, device 1, iteration #17: "
				 "Unexpected result nan");
	megatron_take_line(&log, "failed (exitcode: 16) local_rank: 1 (pid: 77)");
	megatron_take_line(&log, "Rank 6, node n0003, device 1, is ready");
	cr_expect_str_eq(log.host, "n0002.site");
	cr_expect(log.worker_exited);
	megatron_take_line(&log, "nvl72: restart 1: crash");
	cr_expect_not(log.worker_exited);
}
