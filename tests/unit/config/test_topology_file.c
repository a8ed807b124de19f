#include "common/config/topology_file.h"
#include "common/racks/rank_order.h"
#include "tests/unit/fixture.h"

#define TWO_HALLS                                                                                  \
	"- {topology: cpu, flat: true}\n"                                                          \
	"- topology: b\n"                                                                          \
	"  block:\n"                                                                               \
	"    blocks: [{block: r1, nodes: 'm[1-2]'}, {block: r2, nodes: 'n[1-2]'}]\n"               \
	"- topology: a\n"                                                                          \
	"  cluster_default: true\n"                                                                \
	"  block:\n"                                                                               \
	"    block_sizes: [2, 4]\n"                                                                \
	"    blocks:\n"                                                                            \
	"      - {block: r1, nodes: 'n[1-4]'}\n"                                                   \
	"      - block: later\n"

Test(topology_file, the_default_topology_has_the_first_word)
{
	struct cluster *cluster = load(TWO_HALLS, "");

	cr_assert(cluster, "%s", load_diag.error);
	cr_assert_eq(cluster->rack_count, 2);
	cr_assert_str_eq(cluster->racks[0].name, "r1");
	cr_assert_eq(cluster->racks[0].node_count, 4);
	cr_assert_str_eq(cluster->racks[1].name, "b:r1");
	cr_assert_eq(cluster->racks[1].block, 2);
	cr_assert_eq(cluster->level_count, 2);
	assert_contains(load_warnings, "block sizes of topology a");
}

Test(topology_file, errors_name_line_and_cause)
{
	static const char *const cases[][2] = {
		{"- topology: a\n  flat: true\n", ":1: no racks"},
		{"- topology: a\n  block:\n\tblocks: []\n", ":3: not valid YAML"},
		{"- topology: a\n  block:\n    blocks: []\n", ":3: no racks"},
		{"- block: {blocks: []}\n", ":1: a topology needs its name"},
		{"- topology: a\n  block:\n    blocks:\n    - nodes: n1\n",
		 ":4: a block needs its name"},
		{"- topology: a\n  block:\n    blocks:\n    - block: r\n",
		 ":4: no block has nodes yet"},
		{"- topology: a\n  block:\n    blocks:\n    - {block: r, nodes: [n1]}\n",
		 ":4: nodes takes one text"},
		{"- topology: a\n  block:\n    blocks:\n    - {block: r, nodes: n1}\n    - {block: "
		 "s, nodes: n1}\n",
		 ":5: node n1 is in two racks"},
		{"- topology: a\n  block:\n    block_sizes: [18, 20]\n    blocks: [{block: r}]\n",
		 ":3: BlockSizes=18,20"},
		{"- [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "nested more than 32 deep"},
	};

	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		cr_assert_null(load(cases[i][0], ""), "%s", cases[i][0]);
		assert_contains(load_diag.error, cases[i][1]);
	}
}

Test(topology_file, damaged_yaml_is_read_or_refused_with_a_reason)
{
	uint64_t seed = 7;
	unsigned accepted = 0;

	for (int round = 0; round < 1500; round++) {
		char text[] = TWO_HALLS;

		for (uint32_t changes = 1 + random_below(&seed, 3); changes > 0; changes--)
			text[2 + random_below(&seed, sizeof(text) - 3)] =
				"-:[]{},&*#' \n09r"[random_below(&seed, 16)];
		if (load(text, ""))
			accepted++;
		else
			assert_contains(load_diag.error, "topology.yaml:");
	}
	cr_assert_gt(accepted, 50);
}

Test(topology_file, a_rack_that_a_node_joins_stays_a_rack)
{
	struct diag diag = {0};
	struct blocks *blocks = topology_file_read(
		write_file("topology.conf", "BlockName=a Nodes=n[1-18]\nBlockName=b\n"), NULL, true,
		&diag);
	struct config *config = config_read(write_file("nvl72.conf", ""), NULL, &diag);
	struct names nodes = {0};
	uint32_t block_of[20] = {[19] = 1};

	names_expand(&nodes, "n[1-20]");
	blocks_rearrange(blocks, nodes.name, block_of, nodes.count);

	struct cluster *cluster = cluster_create(blocks, config, (struct node_directory){0}, &diag);

	cr_assert_eq(cluster->racks[0].node_count, 19);
	cr_assert_eq(cluster->racks[0].slice_nodes, 16);
	cr_assert_str_eq(cluster->nodes.name[cluster->racks[1].first_node], "n20");
	cluster_destroy(cluster);
	config_destroy(config);
	blocks_destroy(blocks);
	names_clear(&nodes);
}

Test(topology_file, nodes_go_by_name_with_each_rack_gathered)
{
	struct blocks *blocks = topology_file_read(
		write_file("topology.conf",
			   "BlockName=b Nodes=n[2,11]\nBlockName=a Nodes=n[1,10]\n"),
		NULL, false, &(struct diag){0});
	struct names nodes = {0};

	names_expand(&nodes, "n11,n10,n2,n1,cpu1");

	uint32_t *named = rank_order_keys(&nodes, NULL),
		 *gathered = rank_order_keys(&nodes, blocks);

	cr_assert(named[4] < named[3] && named[3] < named[2] && named[2] < named[1] &&
		  named[1] < named[0]);
	cr_assert(gathered[4] < gathered[3] && gathered[3] < gathered[1] &&
		  gathered[1] < gathered[2] && gathered[2] < gathered[0]);
	free(named);
	free(gathered);
	names_clear(&nodes);
	blocks_destroy(blocks);
}
