#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/file.h"
#include "common/link/link.h"
#include "common/racks/report.h"
#include "common/slurm/libslurm.h"
#include "tests/unit/fixture.h"

#define RACKS                                                                                      \
	"BlockName=r1 Nodes=n[1-18]\n"                                                             \
	"BlockName=r2 Nodes=n[19-36]\n"                                                            \
	"BlockName=r3 Nodes=n[37-72]\n"                                                            \
	"BlockSizes=18\n"

#define CLEAN                                                                                      \
	"Platform=gb300\nSliceNodes=15\nReserveRacks=1\n"                                          \
	"RackName=r3 Platform=catalina SliceNodes=30\nFabricName=hall1 Racks=r[1-2]\n"

static void assert_error(const char *topology, const char *config, const char *place,
			 const char *cause)
{
	cr_assert_null(load(topology, config), "accepted: %s%s", topology, config);
	assert_contains(load_diag.error, place);
	assert_contains(load_diag.error, cause);
}

static void assert_reads_like_clean(const char *config)
{
	char *clean = report_encode_layout(load(RACKS, CLEAN));
	struct cluster *cluster = load(RACKS, config);

	cr_assert(cluster, "%s", load_diag.error);

	char *layout = report_encode_layout(cluster);

	cr_assert_str_eq(layout, clean);
	cr_assert_str_empty(load_warnings);
	free(layout);
	free(clean);
}

Test(config, every_key_takes_effect)
{
	struct cluster *cluster = load(RACKS, CLEAN);

	cr_assert_eq(cluster->rack_count, 3);
	cr_assert_str_eq(cluster->racks[0].platform->name, "gb300");
	cr_assert_eq(cluster->racks[1].slice_nodes, 15);
	cr_assert_str_eq(cluster->racks[2].platform->name, "catalina");
	cr_assert_eq(cluster->racks[2].slice_nodes, 30);
	cr_assert_str_eq(cluster->fabrics.name[cluster->racks[1].fabric], "hall1");
	cr_assert_str_eq(cluster->fabrics.name[cluster->racks[2].fabric], "");
	cr_assert_eq(cluster->pools[cluster->racks[0].pool].reserve_racks, 1);
	cr_assert_eq(cluster->pools[cluster->racks[2].pool].reserve_racks, 0);
}

Test(config, each_platform_has_a_slice_of_64_gpus)
{
	const char *names[] = {"gb200", "GB300", "catalina", "Vera-Rubin"};

	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		const struct platform *platform = platform_find(names[i]);

		cr_assert_eq(platform->slice_nodes * platform->gpus_per_node, 64);
		cr_assert_eq(platform->nodes * platform->gpus_per_node, 72);
	}
}

Test(config, a_rack_of_another_platform_keeps_that_platforms_slice)
{
	cr_assert_eq(
		load(RACKS, "SliceNodes=16\nRackName=r3 Platform=catalina")->racks[2].slice_nodes,
		32);
}

Test(config, files_as_people_save_them)
{
	assert_reads_like_clean("\xef\xbb\xbfPlatform=gb300\r\nSliceNodes=15\r\nReserveRacks=1\r\n"
				"RackName=r3 Platform=catalina SliceNodes=30\r\n"
				"FabricName=hall1 Racks=r[1-2]");
	assert_reads_like_clean("PLATFORM = GB300 # comment\rslicenodes=15\treserveracks=\"1\"\r\r"
				"  rackname=r3\xc2\xa0platform=Catalina SliceNodes=30  \r"
				"fabricname=hall1 racks=r1,r2\r");
	assert_reads_like_clean("Platform=gb\\\n300\nSliceNodes=15 \\ \r\n ReserveRacks=1\n"
				"RackName=r3 \\ # why\n  Platform=catalina \\\n  SliceNodes=30\n"
				"FabricName=hall1 Racks=r1,\\\nr2\n# the end \\\n");
	write_file("lab.inc", "\xef\xbb\xbfSliceNodes=15\r\ninclude \"second one\"\r\n");
	write_file("second one", "RackName=r3 Platform=catalina SliceNodes=30\nReserveRacks=1");
	assert_reads_like_clean("Platform=gb300\nINCLUDE %c.inc\nFabricName=hall1 Racks=r[1-2]\n");
}

Test(config, utf16_reads_like_utf8)
{
	char bytes[2 * sizeof(CLEAN)] = "\xff\xfe";

	for (size_t i = 0; i < strlen(CLEAN); i++)
		bytes[2 + 2 * i] = CLEAN[i];
	write_bytes("wide", bytes, sizeof(bytes));
	assert_reads_like_clean("Include wide");
}

static void assert_narrowed(const char *bytes, size_t size, const char *expected)
{
	struct diag diag = {0};
	bool has_mark = false;
	char *text =
		file_read_text(write_bytes("utf16", bytes, size), 1, &has_mark, NOWHERE, &diag);

	cr_assert(text && has_mark, "%s", diag.error);
	cr_assert_str_eq(text, expected);
	free(text);
}

Test(config, utf16_may_be_damaged_or_beyond_ascii)
{
	/* x, a no-break space, an accent, a surrogate pair, half of one, y, and an odd byte. */
	assert_narrowed("\xff\xfex\0\xa0\0\xe9\0\x3d\xd8\0\xde\x3d\xd8y\0z", 17,
			"x \u00e9\U0001f600?y");
	assert_narrowed("\xfe\xff\0x\0\xa0\0\xe9\xd8\x3d\xde\0\xd8\x3d\0yz", 17,
			"x \u00e9\U0001f600?y");
	assert_narrowed("\xff\xfe", 2, "");
}

Test(config, durations_take_slurms_forms_without_its_quirks)
{
	static const struct {
		const char *text;
		uint32_t seconds;
	} good[] = {
		{"5", 300},
		{"1:90", 150},
		{"1:02:03", 3723},
		{"1-2", 93600},
		{"1-2:3", 93780},
		{"1-2:3:4", 93784},
		{"0000000000007", 420},
		{"365-0", 31536000},
		{"0-8760", 31536000},
		{"525600:0", 31536000},
		{"0:31536000", 31536000},
		{"90S", 90},
		{"2min", 120},
		{"1d", 86400},
	};
	static const char *const bad[] = {
		"",	"0",	 "infinite", "UNLIMITED", "-1",		 "-5",	     "5-",
		"5:",	"1::2",	 "1:2:3:4",  "1:2-3",	  "1-2-3",	 " 5",	     "1.5",
		"1h30", "366-0", "49711-0",  "0-1193047", "1193047:0:0", "71582789", "4294967297",
	};

	for (size_t i = 0; i < ARRAY_COUNT(good); i++)
		cr_expect_eq(duration_parse(good[i].text), good[i].seconds, "%s", good[i].text);
	for (size_t i = 0; i < ARRAY_COUNT(bad); i++)
		cr_expect_eq(duration_parse(bad[i]), 0, "%s", bad[i]);
}

static void assert_link_site(char *parameters, char *auth_info, uint16_t port, const char *socket)
{
	struct link_site site;
	struct diag diag = {0};

	slurm_conf.comm_params = parameters;
	slurm_conf.authinfo = auth_info;
	cr_assert(link_site_load(&site, &diag), "%s", diag.error);
	cr_assert_eq(site.port, port);
	cr_assert_str_eq(site.issuer.munge_socket ? site.issuer.munge_socket : "default", socket);
	free(site.issuer.munge_socket);
}

Test(config, link_parameters_have_any_case_and_keep_that_of_their_values)
{
	struct link_site site;
	struct diag diag = {0};

	assert_link_site(NULL, NULL, 6872, "default");
	assert_link_site("a,NVL72_Port=7,nvl72_port=8", "ttl=1,Socket=/Run/M,b", 7, "/Run/M");
	assert_link_site("no_nvl72_port=7", "/Run/Old,ttl=1", 6872, "/Run/Old");
	assert_link_site("", "socket=", 6872, "");
	slurm_conf.comm_params = "nvl72_port=,nvl72_port=7";
	slurm_conf.authinfo = NULL;
	cr_assert_not(link_site_load(&site, &diag));
	cr_assert_str_eq(diag.error, "CommunicationParameters: nvl72_port= is not a port");
}

Test(config, errors_name_file_line_and_cause)
{
	assert_error(RACKS, "# one\nSpares=2\n", "nvl72.conf:2:", "unknown key 'Spares'");
	assert_error(RACKS, "RackName=r1 \\\n Depth=3\n", "nvl72.conf:2:", "unknown key 'Depth'");
	assert_error(RACKS, "Platform=h100\n", "nvl72.conf:1:", "gb200, gb300");
	assert_error(RACKS, "\nSliceNodes=19\n",
		     "nvl72.conf:2:", "larger than the rack, which has 18");
	assert_error(RACKS, "RackName=r2 SliceNodes=20\n", "nvl72.conf:1:", "larger than the rack");
	assert_error(RACKS, "SliceNodes=0\n", "nvl72.conf:1:", "not a number of nodes");
	assert_error(RACKS, "SliceNodes=-16\n", "nvl72.conf:1:", "not a number of nodes");
	assert_error(RACKS, "SliceNodes=4294967312\n", "nvl72.conf:1:", "not a number of nodes");
	assert_error(RACKS, "ReserveRacks=2,5%\n", "nvl72.conf:1:", "such as 2% or 1.5%");
	assert_error(RACKS, "ReserveRacks=101%\n", "nvl72.conf:1:", "at most 100%");
	assert_error(RACKS, "Platform gb300\n", "nvl72.conf:1:", "expected Key=Value");
	assert_error(RACKS, "Platform=\"gb300\n", "nvl72.conf:1:", "not closed");
	assert_error(RACKS, "IgnoreBlocks=r[1-\n", "nvl72.conf:1:", "not a list");
	assert_error(RACKS, "IgnoreBlocks= Platform=gb300\n", "nvl72.conf:1:", "not a list");
	assert_error(RACKS, "FabricName=a\n", "nvl72.conf:1:", "needs Racks=");
	assert_error(RACKS, "FabricName=a Racks=r1\nFabricName=b Racks=r[1-2]\n",
		     "nvl72.conf:2:", "r1 is in two fabrics");
	assert_error(RACKS, "RackName=r1\nRackName=r1\n", "nvl72.conf:2:", "already has");
	assert_error(RACKS, "Include missing\n", "nvl72.conf:1:", "No such file");
	assert_error(RACKS, "Include nvl72.conf\n", "nvl72.conf:1:", "include itself");
	assert_error(RACKS, "Include /tmp\n", "nvl72.conf:1:", "not a regular file");
	write_file("more", "\n\nBad=1");
	assert_error(RACKS, "Include more\n", "more:3:", "unknown key 'Bad'");
}

Test(config, errors_in_the_topology)
{
	assert_error("", "", "topology.conf:1:", "no racks");
	assert_error("#BlockName=a Nodes=n1\nBlockSizes=20\n", "", "topology.conf:2:", "no racks");
	assert_error("BlockSizes=-1\n", "",
		     "topology.conf:1:", "no racks: the file has BlockSizes=-1");
	assert_error("BlockName=a Nodes=n[1-4]\nBlockName=b Nodes=n[4-7]\n", "",
		     "topology.conf:2:", "n4 is in two racks, a (line 1) and b");
	assert_error("BlockName=a Nodes=n1\nBlockName=a Nodes=n2\n", "",
		     "topology.conf:2:", "already defined");
	assert_error("BlockName=a Nodes=n1\nBlockName=b\n", "", "topology.conf:2:", "has no Nodes");
	assert_error("SwitchName=s Nodes=n1\n", "", "topology.conf:1:", "unknown key 'SwitchName'");
	assert_error("BlockName=a Nodes=n[1-18]\nBlockSizes=18,54\n", "",
		     "topology.conf:2:", "power of two");
	assert_error("BlockName=a Nodes=n[1-17]\nBlockSizes=18\n", "",
		     "topology.conf:1:", "has 17 nodes");
	assert_error("\xef\xbb\xbf" RACKS, "", "topology.conf:1:", "byte-order mark");
	assert_error("BlockName=a Nodes=n[1-40]\n", "", "topology.conf:1:", "no racks");
	assert_error("BlockName=a Nodes=n[1-40000],m[1-40000]\n", "", "topology.conf:1:", "65536");
}

Test(config, a_catch_all_block_is_no_rack)
{
	const char *topology = "BlockName=r1 Nodes=n[1-18]\nBlockName=unknown Nodes=m[1-40]\n";

	cr_assert_eq(load(topology, "")->rack_count, 1);
	assert_contains(load_warnings, "topology.conf:2: block unknown has 40 nodes");
	assert_contains(load_warnings, "IgnoreBlocks");
	cr_assert_eq(load(topology, "IgnoreBlocks=unknown")->rack_count, 1);
	cr_assert_str_empty(load_warnings);
}

Test(config, a_short_rack_has_no_spares)
{
	struct cluster *cluster =
		load("BlockName=a Nodes=n[1-18]\nBlockName=b Nodes=m[1-9]\nBlockSizes=9",
		     "SliceNodes=16");

	cr_assert_eq(cluster->racks[1].slice_nodes, 9);
}

Test(config, doubtful_lines_earn_warnings)
{
	cr_assert(load(RACKS,
		       "IgnoreBlocks=r3\nRackName=r9 SliceNodes=3\nSliceNodes=9\nSliceNodes=8"));
	assert_contains(load_warnings, "nvl72.conf:2: ");
	assert_contains(load_warnings, "no block named r9");
	assert_contains(load_warnings, "nvl72.conf:4: SliceNodes replaces");
}

Test(config, quoted_input_cannot_steer_a_terminal)
{
	assert_error(RACKS, "\033[2JKey=1", "nvl72.conf:1:", "'?[2JKey'");
}

Test(config, a_fifo_or_a_huge_file_is_refused_at_once)
{
	const char *path = write_file("odd", "");

	cr_assert(truncate(path, 17 << 20) == 0);
	assert_error(RACKS, "Include odd", "nvl72.conf:1:", "larger than 16 MB");
	cr_assert(unlink(path) == 0 && mkfifo(path, 0600) == 0);
	assert_error(RACKS, "Include odd", "nvl72.conf:1:", "not a regular file");
}

Test(config, mangled_files_give_a_cluster_or_an_error_with_a_place)
{
	static const char alphabet[] = "=\"\\#[]-,% \n\r0159rn\xff";
	uint64_t seed = 1;

	for (int round = 0; round < 1000; round++) {
		char topology[] = RACKS, config[] = CLEAN;
		char *text = round % 2 ? topology : config;

		for (uint32_t edits = 1 + random_below(&seed, 3); edits; edits--)
			text[random_below(&seed, strlen(text))] =
				alphabet[random_below(&seed, sizeof(alphabet) - 1)];
		if (!load(topology, config))
			assert_contains(load_diag.error, ".conf:");
	}
}

Test(config, an_xid_line_gives_the_sites_word)
{
	struct diag diag = {0};
	struct config *config = config_read(
		write_file("xids.conf",
			   "xid=109 action=IGNORE\nXid=94,179-181 Action=retire\nStrikes=0\n"),
		"lab", &diag);

	cr_assert(config, "%s", diag.error);
	cr_assert_eq(xid_rules_action(&config->faults.xids, 109), XID_ACTION_IGNORE);
	cr_assert_eq(xid_rules_action(&config->faults.xids, 180), XID_ACTION_RETIRE);
	cr_assert_eq(xid_rules_action(&config->faults.xids, 182), XID_ACTION_DEFAULT);
	cr_assert_eq(xid_rules_action(&config->faults.xids, 100000), XID_ACTION_DEFAULT);
	cr_assert(config->faults.strikes.strikes == 0 && config->faults.strikes.days == 28);
	config_destroy(config);
	assert_error(RACKS, "\nXid=109\n", "nvl72.conf:2", "needs Action= on its line");
	assert_error(RACKS, "Xid=109 Action=drain\n", "nvl72.conf:1",
		     "none of ignore, restart, retire or fault");
	assert_error(RACKS, "Xid=109 Action=fault Strikes=2\n", "nvl72.conf:1",
		     "unknown key 'Strikes' on an Xid line");
	assert_error(RACKS, "Xid=0 Action=fault\n", "nvl72.conf:1", "numbers from 1 to 999");
	assert_error(RACKS, "Xid=9-3 Action=fault\n", "nvl72.conf:1", "numbers from 1 to 999");
	assert_error(RACKS, "Xid=94, Action=fault\n", "nvl72.conf:1", "numbers from 1 to 999");
	assert_error(RACKS, "Strikes=21\n", "nvl72.conf:1", "from 0 to 20");
	cr_assert(load(RACKS, "Xid=94 Action=fault\nXid=90-99 Action=ignore\n"));
	assert_contains(load_warnings, "nvl72.conf:2: this replaces an earlier Action for Xid 94");
}

Test(config, a_small_catch_all_block_earns_a_warning_that_names_ignoreblocks)
{
	const char *topology =
		"BlockName=r1 Nodes=n[1-18]\nBlockName=unknown Nodes=c[1-4]\nBlockSizes=1\n";

	cr_assert(load(topology, ""));
	assert_contains(load_warnings,
			"topology.conf:2: block unknown has only 4 nodes where others have 18");
	assert_contains(load_warnings, "IgnoreBlocks");
	cr_assert_eq(load(topology, "IgnoreBlocks=unknown\n")->rack_count, 1);
	cr_assert_str_empty(load_warnings);
	cr_assert_eq(load(topology, "RackName=unknown SliceNodes=4\n")->rack_count, 2);
	cr_assert_str_empty(load_warnings);
}
