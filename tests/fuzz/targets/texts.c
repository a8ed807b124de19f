/* Short texts: names, durations, watts, job options, Xids, segments, GRES and programs' output. */
#include "common/base/duration.h"
#include "common/base/watts.h"
#include "common/checkpoint/checkpoint.h"
#include "common/checkpoint/megatron.h"
#include "common/config/reserve.h"
#include "common/health/imex.h"
#include "common/health/kernel_line.h"
#include "common/health/ras.h"
#include "common/racks/segments.h"
#include "common/slurm/gres.h"
#include "tests/fuzz/fuzz.h"

/* Longer lists are only counted here, so that the other parsers get their time. */
#define MOST_EXPANDED 500

/* Our count must be what Slurm makes of the text, or it guards nothing. */
static void read_names(const char *text)
{
	struct names names = {0};
	uint32_t count = 0, position = 0;

	if (names_count(text, &count)) {
		require(!names_expand(&names, text) && !names.count);
		return;
	}
	if (count > MOST_EXPANDED)
		return;
	require(names_expand(&names, text) && names.count == count);
	for (uint32_t i = 0; i < count; i++)
		require(strlen(names.name[i]) <= NAMES_MAX_BYTES);
	names_locate(text, "n0002", &position, &count);
	if (count)
		names_locate(text, names.name[count - 1], &position, &count);
	free(names_compress(names.name, names.count));
	names_clear(&names);
}

static void read_amounts(const char *text)
{
	struct reserve_policy reserve;
	double watts = 0;

	require(duration_parse(text) <= DURATION_LONGEST_S);
	watts_is_unit(text);
	if (!watts_parse(text, &watts))
		require(watts >= 0 && watts <= WATTS_MAX && watts_format(watts).text[0]);
	if (reserve_parse(text, &reserve))
		require(reserve_among(reserve, 100) < 100);
}

static void read_checkpoint_options(const char *text)
{
	struct checkpoint_options options = {0};
	struct diag diag = {0};

	require(checkpoint_parse_signal(text, &options, &diag) || diag.error[0]);
	require(checkpoint_parse_interval(text, &options, &diag) || diag.error[0]);
	require(checkpoint_parse_timeout(text, &options, &diag) || diag.error[0]);
	require(checkpoint_parse_profile(text, &options, &diag) || diag.error[0]);
	require(checkpoint_options_check(&options, &diag) || diag.error[0]);
	require(checkpoint_path_check(text, &diag) || diag.error[0]);
	require(checkpoint_watch_check(text, &diag) || diag.error[0]);
	require(restart_parse_causes(text, &options.restart) || options.restart.causes <= 3);
	require(restart_parse_timeout(text, &options.restart) ||
		options.restart.hang_timeout_s >= 5);
}

static void read_programs_output(char *text)
{
	struct ras_report report = {0};
	struct megatron_log log = {0};
	struct ras_rank rank;

	for (const char *line; (line = strsep(&text, "\n"));) {
		ras_take_line(&report, line);
		megatron_take_line(&log, line);
	}
	if (ras_find_laggard(&report, &rank))
		require(rank.host[0] && !rank.host[strspn(rank.host, "0123456789abcdefABCDEF.:")]);
	require(!strpbrk(log.host, " /\033"));
}

static void read_xid(const char *text)
{
	struct pci_address address;
	struct xid xid;

	require(imex_waits_for_ever(text) || strstr(text, IMEX_GRACE_KEY));
	if (kernel_line_news(text, &(struct kernel_report){0}))
		require(strstr(text, "NVRM: ") || strstr(text, "[Hardware Error]"));
	if (xid_parse(text, &address, &xid))
		require(strstr(text, "NVRM: ") && *xid_describe(&xid) &&
			xid_classify(&xid) <= XID_FATAL);
}

static void read_segments(const char *text)
{
	const uint32_t nodes = 36;
	uint32_t segment = 0, segment_rank = 0;

	for (uint32_t rank = 0; rank < nodes; rank += 7) {
		if (segments_locate(text, nodes, rank, &segment, &segment_rank))
			require(segment <= rank && segment_rank <= rank);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	char *text = fuzz_text(bytes, size);

	read_names(text);
	read_amounts(text);
	read_checkpoint_options(text);
	read_xid(text);
	read_segments(text);
	gres_count_gpus(text);
	require(gres_gpu_set(text) <= UINT16_MAX);
	require(gres_gpu_set_in_detail(text) <= UINT16_MAX);
	read_programs_output(text);
	free(text);
	return 0;
}
