#include "common/health/imex.h"
#include "common/health/inventory.h"
#include "common/health/kernel_line.h"
#include "common/health/verdict.h"
#include "tests/unit/fixture.h"

static struct xid parsed(const char *line)
{
	struct pci_address address;
	struct xid xid;

	cr_assert(xid_parse(line, &address, &xid), "%s", line);
	return xid;
}

static enum xid_class class_of(const char *line)
{
	struct xid xid = parsed(line);

	return xid_classify(&xid);
}

Test(xid, the_domain_tells_the_gpus_of_a_grace_node_apart)
{
	struct pci_address address;
	struct xid xid;

	cr_assert(xid_parse("4,901,5,-;NVRM: Xid (PCI:0019:06:00): 79, GPU has fallen off the bus.",
			    &address, &xid));
	cr_assert(address.domain == 0x19 && address.bus == 6 && xid.number == 79);
}

Test(xid, every_form_of_line_is_read)
{
	cr_assert_eq(parsed("[  12.5] NVRM: Xid (PCI:0000:3b:00): 48, pid=1, name=a, DBE").number,
		     48);
	cr_assert_eq(parsed("NVRM: Xid (0000:03:00): 31, Ch 00000003").number, 31);
	cr_assert_eq(parsed("NVRM: Xid (PCI:0000:01:00 GPU-I:05): 94, Contained").number, 94);
	cr_assert_eq(parsed("NVRM: GPU 0000:29:00.0: GPU has fallen off the bus.").number, 79);
}

Test(xid, severity_comes_from_the_text_where_the_number_has_none)
{
	cr_assert_eq(class_of("NVRM: Xid (PCI:0008:06:00): 149, NETIR Fatal XC0"), XID_FATAL);
	cr_assert_eq(class_of("NVRM: Xid (PCI:0008:06:00): 149, NETIR Nonfatal XC0"), XID_HARMLESS);
	cr_assert_eq(class_of("NVRM: Xid (PCI:0008:06:00): 154, from 0x0 (None) to 0x2 (Reboot)"),
		     XID_FATAL);
	cr_assert_eq(class_of("NVRM: Xid (PCI:0008:06:00): 154, from 0x1 (Reset) to 0x0 (None)"),
		     XID_HARMLESS);
	cr_assert_eq(class_of("NVRM: Xid (PCI:0008:06:00): 9999, new"), XID_UNKNOWN);
}

Test(xid, the_lines_of_public_reports_mean_what_nvidia_says)
{
	static const struct {
		const char *text;
		enum xid_class class;
	} cases[] = {
		{"94, pid=7, name=python, Contained: SM (0x1). RST: No, D-RST: No", XID_RESTART},
		{"109, pid=7, name=python, Ch 00000008, errorString CTX SWITCH TIMEOUT",
		 XID_RESTART},
		{"145, pid=11436, name=python, RLW_SRC_TRACK Nonfatal XC1 i0 Link 03 (0x040868e2 "
		 "0x00000008)",
		 XID_RESTART},
		{"145, RLW_RXPIPE Nonfatal XC0 i0 Link 03 (0x00000102 0x00000008)", XID_HARMLESS},
		{"149, NETIR_BER_EVENT Nonfatal XC0 i0 Link 03 (0x000001e6 0x00000000)",
		 XID_HARMLESS},
		{"149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 01 (0x021425c6 0x00000000)", XID_FATAL},
		{"149, NETIR_LINK_EVT Fatal XC0 i0 Link 00 (0x026001c6 0x00000000)", XID_RESTART},
		{"149, NETIR_LINK_EVT Fatal XC0 i0 Link 00 (0x02800011 0x00000000)", XID_RESTART},
		{"146, TLW_RX Fatal XC0 i0 Link 00 (0x026001c6 0x00000000)", XID_FATAL},
		{"154, GPU recovery action changed from 0x0 (None) to 0x3 (Drain P2P)",
		 XID_FOLLOWER},
		{"154, GPU recovery action changed from 0x0 (None) to 0x4 (Drain and Reset)",
		 XID_DEGRADED},
		{"154, GPU recovery action changed from 0x0 (None) to 0x6 (Bus Reset)", XID_FATAL},
		{"154, GPU recovery action changed from 0x0 (None) to 0x7 (System Reboot)",
		 XID_FATAL},
		{"154, GPU recovery action changed from 0x0 (None) to 0x7 (System Reboot)",
		 XID_FATAL},
		{"154, GPU recovery action changed from 0x0 (None) to 0x9 (New)", XID_UNKNOWN},
		{"166, secure link error", XID_FATAL},
		{"167, PCIe fatal timeout", XID_FATAL},
		{"169, SEC2 halt", XID_FATAL},
		{"63, Row Remapper: New row marked for remapping", XID_HARMLESS},
		{"45, pid=7, name=python, channel 0x00000008", XID_FOLLOWER},
	};

	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		char *line = alloc_format("4,1,1,-;NVRM: Xid (PCI:0009:01:00): %s", cases[i].text);

		cr_assert_eq(class_of(line), cases[i].class, "%s", line);
		free(line);
	}
}

Test(xid, two_lines_without_an_xid_count_too)
{
	struct kernel_report report = {0};
	struct pci_address address;
	struct xid xid;

	cr_assert(xid_parse(
		"4,1,1,-;NVRM: The NVIDIA GPU 0018:06:00.0\\x0aNVRM: (PCI ID: 10de:2941) installed "
		"in this "
		"system has\\x0aNVRM: fallen off the bus and is not responding to commands.",
		&address, &xid));
	cr_assert(xid.number == 79 && address.domain == 0x18);
	cr_assert_not(xid_parse("4,1,1,-;NVRM: The NVIDIA GPU 0018:06:00.0 is not supported",
				&address, &xid));
	cr_assert_eq(kernel_line_news("4,1,1,-;NVRM: knvlinkUpdatePostRxDetectLinkMask_IMPL: "
				      "Failed to update Rx Detect Link mask!",
				      &report),
		     KERNEL_LINKS_UNTRAINED);
}

Test(xid, the_firmwares_report_says_whether_a_memory_error_was_corrected)
{
	const char *section = "4,3,1,-;{2}[Hardware Error]:   section_type: memory error";
	struct kernel_report report = {0};

	cr_assert_eq(kernel_line_news("4,1,1,-;{1}[Hardware Error]: event severity: recoverable",
				      &report),
		     KERNEL_NO_NEWS);
	cr_assert_eq(kernel_line_news("4,2,1,-;{1}[Hardware Error]:   section_type: PCIe error",
				      &report),
		     KERNEL_NO_NEWS);
	cr_assert_eq(kernel_line_news(section, &report), KERNEL_MEMORY_UNCORRECTED);
	kernel_line_news("4,1,1,-;{2}[Hardware Error]: event severity: corrected", &report);
	cr_assert_eq(kernel_line_news(section, &report), KERNEL_MEMORY_CORRECTED);
	cr_assert_eq(kernel_line_news("12,3,1,-;{2}[Hardware Error]:   section_type: memory error",
				      &report),
		     KERNEL_NO_NEWS);
}

Test(xid, text_that_a_user_chose_is_no_evidence)
{
	struct pci_address address;
	struct xid xid;

	cr_assert_not(xid_parse("6,1,1,-;NVRM: Xid[77]: segfault NVRM: Xid (PCI:0:6:0): 79",
				&address, &xid));
	cr_assert_not(xid_parse("12,1,1,-;NVRM: Xid (PCI:0008:06:00): 79, from a program", &address,
				&xid));
	cr_assert_eq(class_of("NVRM: Xid (PCI:0008:06:00): 145, pid=7, name=a, Fatal b, RLW "
			      "Nonfatal XC0"),
		     XID_HARMLESS);
}

#define SEEN(where, which)                                                                         \
	{                                                                                          \
		.node = (where), .xid = {.number = (which), .fatal_link = (which) == 149 }         \
	}
#define DRAIN_AND_RESET                                                                            \
	{                                                                                          \
		.node = 1,                                                                         \
		.xid = {.number = XID_RECOVERY_ACTION,                                             \
			.recovery = RECOVERY_DRAIN_AND_RESET }                                     \
	}

/* A character a sighting: F for a fault, R for a retirement. */
#define assert_judged(expected, explained, ...)                                                    \
	do {                                                                                       \
		struct sighting seen[] = {__VA_ARGS__};                                            \
		char text[ARRAY_COUNT(seen) + 1] = "";                                             \
                                                                                                   \
		verdict_judge_incident(seen, ARRAY_COUNT(seen), explained);                        \
		for (size_t i = 0; i < ARRAY_COUNT(seen); i++)                                     \
			text[i] = ".QRFD"[seen[i].verdict];                                        \
		cr_assert_str_eq(text, expected);                                                  \
	} while (0)

Test(verdict, one_bad_link_blames_one_node)
{
	assert_judged(".F..", false, SEEN(1, 45), SEEN(2, 149), SEEN(3, 45), SEEN(4, 45));
	assert_judged(".F.", false, SEEN(1, 145), SEEN(2, 149), SEEN(2, 145));
}

Test(verdict, each_gpu_with_a_fatal_link_needs_its_reset)
{
	assert_judged("FF.", false, SEEN(1, 149), SEEN(2, 79), SEEN(3, 145));
	assert_judged("F", true, SEEN(1, 149));
}

Test(verdict, hoppers_link_errors_blame_one_node_and_none_that_a_fault_explains)
{
	assert_judged("F.", false, SEEN(1, 74), SEEN(2, 74));
	assert_judged(".F.", false, SEEN(1, 74), SEEN(2, 79), SEEN(3, 74));
	assert_judged(".", true, SEEN(1, 74));
}

Test(verdict, each_fault_blames_its_node_and_an_application_none)
{
	assert_judged("FF..", false, SEEN(1, 79), SEEN(2, 48), SEEN(3, 31), SEEN(4, 13));
}

Test(verdict, a_gpu_that_may_run_on_to_a_checkpoint_is_retired)
{
	assert_judged("R.", false, SEEN(1, 64), DRAIN_AND_RESET);
	assert_judged(".R", false, SEEN(1, 94), DRAIN_AND_RESET);
	assert_judged("F.", false, SEEN(1, 149), DRAIN_AND_RESET);
	assert_judged("F.", false, SEEN(1, 119), DRAIN_AND_RESET);
}

Test(verdict, a_reason_keeps_its_verdict)
{
	char reason[REASON_SIZE];

	for (int verdict = VERDICT_QUARANTINE; verdict <= VERDICT_DEAD; verdict++) {
		verdict_write_reason(reason, verdict, "Xid 79");
		cr_assert_eq(verdict_of_reason(reason), (enum verdict)verdict);
	}
	cr_assert_eq(verdict_of_reason("bad fan"), VERDICT_NONE);
}

Test(verdict, one_whole_rack_raises_no_alarm)
{
	cr_assert_eq(verdict_alarm_limit(0, 54, 18), 18);
	cr_assert_eq(verdict_alarm_limit(0, 9414, 18), 188);
	cr_assert_eq(verdict_alarm_limit(5, 9414, 18), 5);
}

Test(inventory, a_node_is_compared_with_most_of_its_rack)
{
	const struct inventory whole = {4, 4, 4, 2, "a/1", "580", "97", 4, false},
			       odd = {4, 3, 4, 2, "a/1", "570", "97", 4, false},
			       astray = {4, 4, 4, 2, "", "", "", 0, false};
	struct inventory usual = inventory_usual(
		(const struct inventory *[]){&odd, &astray, &whole, &whole, &whole}, 5);
	struct diag diag = {0};

	for (enum part part = 0; part < PARTS; part++)
		cr_assert(inventory_matches(&whole, &usual, part, &diag));
	cr_assert_not(inventory_matches(&odd, &usual, PART_NVML_GPUS, &diag));
	assert_contains(diag.error, "3 GPUs that answer NVML");
	cr_assert_not(inventory_matches(&odd, &usual, PART_DRIVER, &diag));
	assert_contains(diag.error, "driver 570, where its rack has 580");
	cr_assert_not(inventory_matches(&astray, &usual, PART_FABRIC, &diag));
	assert_contains(diag.error, "NVLink domain none");
	cr_assert(inventory_matches(&astray, &usual, PART_VBIOS, &diag), "it has named no version");
	usual = inventory_usual((const struct inventory *[]){&odd, &whole}, 2);
	cr_assert(inventory_matches(&odd, &usual, PART_DRIVER, &diag), "a half is no majority");
}

Test(imex, it_waits_for_ever_unless_its_last_setting_is_a_time)
{
	cr_assert(imex_waits_for_ever(""));
	cr_assert(imex_waits_for_ever("#" IMEX_GRACE_KEY "=10\n"));
	cr_assert(imex_waits_for_ever(IMEX_GRACE_KEY "=10\n\n" IMEX_GRACE_KEY "=-1"));
	cr_assert_not(imex_waits_for_ever(IMEX_GRACE_KEY "=0"));
	cr_assert_not(imex_waits_for_ever("LOG_LEVEL=4\r\n  " IMEX_GRACE_KEY " = 10\r\n"));
}
