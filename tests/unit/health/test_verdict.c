#include "common/health/inventory.h"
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
	cr_assert_eq(class_of("NVRM: Xid (PCI:0008:06:00): 149, NETIR Fatal XC0"), XID_LINK);
	cr_assert_eq(class_of("NVRM: Xid (PCI:0008:06:00): 149, NETIR Nonfatal XC0"), XID_HARMLESS);
	cr_assert_eq(class_of("NVRM: Xid (PCI:0008:06:00): 154, from 0x0 (None) to 0x2 (Reboot)"),
		     XID_FATAL);
	cr_assert_eq(class_of("NVRM: Xid (PCI:0008:06:00): 154, from 0x1 (Reset) to 0x0 (None)"),
		     XID_HARMLESS);
	cr_assert_eq(class_of("NVRM: Xid (PCI:0008:06:00): 9999, new"), XID_HARMLESS);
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

#define SEEN(node, number)                                                                         \
	{                                                                                          \
		node, {number, 0, true, 0}, VERDICT_NONE                                           \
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

Test(verdict, link_errors_that_a_fault_explains_blame_no_one)
{
	assert_judged(".F.", false, SEEN(1, 149), SEEN(2, 79), SEEN(3, 145));
	assert_judged(".", true, SEEN(1, 149));
}

Test(verdict, each_fault_blames_its_node_and_an_application_none)
{
	assert_judged("FF..", false, SEEN(1, 79), SEEN(2, 48), SEEN(3, 31), SEEN(4, 13));
}

Test(verdict, a_gpu_that_may_run_on_to_a_checkpoint_is_retired)
{
	assert_judged("R.", false, SEEN(1, 64),
		      {1, {XID_RECOVERY_ACTION, 0, false, RECOVERY_DRAIN_AND_RESET}, VERDICT_NONE});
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
	const struct inventory whole = {4, 4, 4, 2, "a/1"}, odd = {4, 3, 4, 2, "a/1"},
			       astray = {4, 4, 4, 2, ""};
	const struct inventory peers[] = {odd, whole, whole, astray};
	struct diag first = {0}, second = {0};

	cr_assert(inventory_matches(&whole, peers, 4, &first));
	cr_assert_not(inventory_matches(&odd, peers, 4, &first));
	assert_contains(first.error, "3 GPUs that answer NVML");
	cr_assert_not(inventory_matches(&astray, peers, 4, &second));
	assert_contains(second.error, "NVLink domain none");
}
