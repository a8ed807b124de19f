#include "common/racks/report.h"
#include "common/racks/roles.h"
#include "tests/unit/fixture.h"

static uint32_t reserve_of(const char *text, uint32_t racks)
{
	struct reserve_policy policy;

	cr_assert(reserve_parse(text, &policy), "%s", text);
	return reserve_among(policy, racks);
}

Test(reserve, a_share_is_of_the_remaining_racks)
{
	cr_expect_eq(reserve_of("2%", 523), 11);
	cr_expect_eq(reserve_of("2%", 24), 0);
	cr_expect_eq(reserve_of("2%", 25), 1);
	cr_expect_eq(reserve_of("2%", 51), 1);
	cr_expect_eq(reserve_of("2%", 52), 2);
	cr_expect_eq(reserve_of("0.5%", 201), 1);
	cr_expect_eq(reserve_of("100%", 1), 0);
	cr_expect_eq(reserve_of("5", 3), 2);
}

Test(reserve, sizing_is_the_inverse)
{
	struct reserve_policy policy = {.fraction_ppm = 20000};

	cr_expect_eq(reserve_racks_needed(policy, 512), 523);
	for (uint32_t working = 1; working < 4000; working++) {
		uint32_t racks = reserve_racks_needed(policy, working);

		cr_assert_eq(racks - reserve_among(policy, racks), working);
		cr_assert_lt(racks - 1 - reserve_among(policy, racks - 1), working);
	}
}

Test(roles, idle_nodes_beyond_the_slice_are_spares)
{
	char roles[] = "....."
		       "x...."
		       ".#H#."
		       "#####";

	roles_mark_spares(racks_of(4, 5, "SliceNodes=4", "5"), roles);
	cr_assert_str_eq(roles, "....sx.....#H#s#####");
}

static unsigned reserve_bits(const char *roles, unsigned kept_rack)
{
	bool kept[5] = {false}, reserve[4];

	kept[kept_rack] = true;
	roles_mark_reserve(racks_of(4, 2, "ReserveRacks=2", "2"), roles, kept + 1, reserve);
	return 1000U * reserve[0] + 100U * reserve[1] + 10U * reserve[2] + reserve[3];
}

Test(roles, the_reserve_is_the_last_unused_racks)
{
	cr_expect_eq(reserve_bits("........", 0), 11);
	cr_expect_eq(reserve_bits("......#.", 0), 110);
	cr_expect_eq(reserve_bits("........", 4), 110);
	cr_expect_eq(reserve_bits("#.#.H...", 0), 1);
	cr_expect_eq(reserve_bits("x.......", 0), 1, "a broken rack has promoted a reserve one");
}

Test(report, survives_its_encoding)
{
	struct cluster *cluster =
		load("BlockName=a\"b Nodes=n9,n1,n[4-5]\nBlockName=c Nodes=m[1-4]",
		     "SliceNodes=3\nReserveRacks=1");
	struct hold hold = {.job_id = 7, .age_ms = 5};
	struct rack_state sent = {"#.xH....", (bool[]){false, true}, &hold, .hold_count = 1},
			  got = {0};

	names_add(&hold.failed, "n4");

	char *layout = report_encode_layout(cluster), *state = report_encode_state(cluster, &sent);
	struct cluster *copy = report_decode_layout(layout);

	cr_assert_str_eq(copy->racks[0].name, "a\"b");
	cr_assert_str_eq(copy->nodes.name[0], "n9");
	cr_assert(copy->racks[1].slice_nodes == 3 && copy->pools[0].reserve_racks == 1);
	cr_assert(report_decode_state(copy, state, &got));
	cr_assert_str_eq(got.roles, sent.roles);
	cr_assert(!got.kept[0] && got.kept[1] && got.holds[0].job_id == 7);
	cr_assert_str_eq(got.holds[0].failed.name[0], "n4");
	rack_state_clear(&got);
	cr_assert_null(report_decode_layout("{\"version\":2,\"racks\":[]}"));
	cr_assert_not(
		report_decode_state(copy, "{\"kept\":\"0\",\"roles\":\"\",\"holds\":[]}", &got));
	names_clear(&hold.failed);
	cluster_destroy(copy);
	free(layout);
	free(state);
}
