#include "common/placement/lending.h"
#include "common/placement/replan.h"
#include "tests/unit/fixture.h"

static uint8_t flags[36];

/* A rack of 18 and a second one; lent and idle nodes are offered, and so are the job's own, 'p'. */
static void see(const char *picture)
{
	for (size_t n = 0; n < strlen(picture); n++)
		flags[n] =
			(uint8_t)((strchr("L.p", picture[n]) ? NODE_OFFERED : 0) |
				  (picture[n] == 'L' ? NODE_LENT : 0) |
				  (picture[n] == '#' ? NODE_IN_USE : 0) |
				  (strchr("pX", picture[n]) ? NODE_PREVIOUS : 0) | NODE_ELIGIBLE);
}

Test(lending, only_what_a_whole_slice_does_not_need_is_lent)
{
	const struct rack *rack = racks_of(1, 18, "", "18")->racks;

	cr_assert_eq(lending_room(rack, "####..............", false), 2);
	cr_assert_eq(lending_room(rack, "####............xL", false), 0);
	cr_assert_eq(lending_room(rack, "#################.", false), 1);
	cr_assert_eq(lending_room(rack, "x...............LL", true), 15);
	cr_assert_eq(lending_overdraft(rack, "x...............LL"), 1);
	cr_assert_eq(lending_overdraft(rack, "xxxx............LL"), 2);
}

Test(lending, one_borrower_of_two_nodes_goes_before_two_of_one)
{
	struct cluster *cluster = racks_of(1, 18, "SliceNodes=14", "18");
	struct borrower borrowers[] = {{1, (uint32_t[]){14}, 1, false},
				       {2, (uint32_t[]){15}, 1, false},
				       {3, (uint32_t[]){16, 17}, 2, false}};
	bool *chosen = nothing_chosen(cluster);

	see("XXppppppppppppLLLL");
	cr_assert(replan_job(cluster, (struct node_view){flags, NULL}, &(struct plan_request){0},
			     chosen));
	lending_recall_fewest(cluster, borrowers, 3, flags, chosen);
	cr_assert_str_eq(names_of(cluster, chosen), "n[3-14,17-18]");
	cr_assert(!borrowers[0].recalled && !borrowers[1].recalled && borrowers[2].recalled);

	/* For one node, the smaller job goes. */
	borrowers[2].recalled = false;
	chosen = nothing_chosen(cluster);
	see("XpppppppppppppLLLL");
	cr_assert(replan_job(cluster, (struct node_view){flags, NULL}, &(struct plan_request){0},
			     chosen));
	lending_recall_fewest(cluster, borrowers, 3, flags, chosen);
	cr_assert(borrowers[0].recalled && !borrowers[2].recalled);
}

Test(lending, no_borrower_goes_for_a_job_that_fits_without_or_could_not_use_its_node)
{
	static const char roles[] = "x...............LL################LL";
	struct cluster *cluster = racks_of(2, 18, "", "18");
	struct lending_case c = {
		cluster, roles, (bool[]){false, false}, {15, 15, .segment = 0}, true};

	see(roles);
	cr_assert_not(lending_want(&c, flags, nothing_chosen(cluster)));
	c.request = (struct plan_request){30, 30, .segment = 15};
	cr_assert_not(lending_want(&c, flags, nothing_chosen(cluster)));
	c.request = (struct plan_request){32, 32, .segment = 16};
	cr_assert(lending_want(&c, flags, nothing_chosen(cluster)));
	c.is_next = false;
	cr_assert_not(lending_want(&c, flags, nothing_chosen(cluster)));
	c.request = (struct plan_request){16, 16, .segment = 0};
	cr_assert(lending_want(&c, flags, nothing_chosen(cluster)));
}

Test(lending, a_borrower_that_is_not_known_yet_is_not_free_to_recall)
{
	struct cluster *cluster = racks_of(1, 18, "SliceNodes=14", "18");
	struct borrower known = {1, (uint32_t[]){16, 17}, 2, false};
	bool *chosen = nothing_chosen(cluster);

	see("XXppppppppppppLLLL");
	cr_assert(replan_job(cluster, (struct node_view){flags, NULL}, &(struct plan_request){0},
			     chosen));
	lending_recall_fewest(cluster, &known, 1, flags, chosen);
	cr_assert_str_eq(names_of(cluster, chosen), "n[3-14,17-18]");
}
