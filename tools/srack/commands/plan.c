/* srack plan: where would this job go? */
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/json.h"
#include "common/base/number.h"
#include "tools/srack/cli/command.h"
#include "tools/srack/cli/daemon.h"
#include "tools/srack/cli/offline_racks.h"
#include "tools/srack/cli/question.h"

struct arguments {
	const char *topology, *conf, *partition, *required, *excluded, *down, *busy;
	uint32_t nodes, gpus, segment;
	bool json;
};

static bool load_files(const struct arguments *arguments, struct live_racks *racks,
		       struct diag *diag)
{
	struct config *config = NULL;

	*racks = (struct live_racks){
		.cluster = offline_racks_read(arguments->topology, arguments->conf, &config, diag)};
	if (racks->cluster) {
		uint32_t count = racks->cluster->nodes.count;

		racks->state.roles = memset(alloc_array(count + 1, 1), ROLE_IDLE, count);
		racks->state.kept = alloc_array(racks->cluster->rack_count, sizeof(bool));
		racks->reserve = alloc_array(racks->cluster->rack_count, sizeof(bool));
		rack_state_take_partitions(&racks->state, config);
	}
	config_destroy(config);
	return racks->cluster != NULL;
}

static bool mark(const struct question *q, const char *list, uint8_t set, uint8_t clear,
		 uint8_t *flags, struct diag *diag)
{
	const char *stranger = question_mark(q->racks->cluster, list, set, clear, flags);

	if (stranger)
		return diag_fail(diag, "%s is not a node of a rack", stranger);
	return true;
}

static bool imagine(const struct question *q, struct live_racks *racks, const char *list,
		    enum role role, struct diag *diag)
{
	uint8_t *named = alloc_array(racks->cluster->nodes.count, 1);
	bool ok = mark(q, list, 1, 0, named, diag);

	for (uint32_t n = 0; n < racks->cluster->nodes.count; n++) {
		if (named[n])
			racks->state.roles[n] = (char)role;
	}
	roles_mark_reserve(racks->cluster, racks->state.roles, racks->state.kept, racks->reserve);
	free(named);
	return ok;
}

static bool pose(const struct arguments *arguments, struct live_racks *racks, struct question *q,
		 struct diag *diag)
{
	const struct cluster *cluster = racks->cluster;

	*q = (struct question){racks, question_flags(racks), .segment = arguments->segment};
	if (arguments->topology) {
		q->partition =
			alloc_string(arguments->partition ? arguments->partition : "default");
		for (uint32_t n = 0; n < cluster->nodes.count; n++)
			q->flags[n] |= NODE_IN_PARTITION | NODE_ELIGIBLE;
	} else if (!question_use_partition(q, arguments->partition, diag)) {
		return false;
	}
	if (!mark(q, arguments->required, NODE_REQUIRED, 0, q->flags, diag) ||
	    !mark(q, arguments->excluded, 0, NODE_ELIGIBLE, q->flags, diag) ||
	    !imagine(q, racks, arguments->busy, ROLE_IN_USE, diag) ||
	    !imagine(q, racks, arguments->down, ROLE_DOWN, diag))
		return false;
	question_set_size(q, arguments->nodes, arguments->nodes, arguments->gpus);
	return true;
}

/* The caller frees it. */
static char *chosen_among(const struct cluster *cluster, const bool *chosen, uint32_t first,
			  uint32_t end, uint32_t *count)
{
	char **names = alloc_array(end - first, sizeof(char *));

	*count = 0;
	for (uint32_t n = first; n < end; n++) {
		if (chosen[n])
			names[(*count)++] = cluster->nodes.name[n];
	}

	char *list = names_compress(names, *count);

	free(names);
	return list;
}

static const char *verdict_of(const struct answer *answer)
{
	if (answer->fits)
		return "fits";
	return answer->never ? "never" : "waits";
}

static json_object *describe(const struct cluster *cluster, const struct answer *answer)
{
	json_object *root = json_object_new_object();
	uint32_t count = 0;
	char *list = chosen_among(cluster, answer->chosen, 0, cluster->nodes.count, &count);

	json_put_string(root, "verdict", verdict_of(answer));
	json_put_string(root, "reason", answer->reason ? answer->reason : "");
	json_put_string(root, "nodes", list);
	json_put_int(root, "node_count", count);
	free(list);

	json_object *racks = json_put_array(root, "racks");

	for (const struct rack *r = cluster->racks; r < cluster->racks + cluster->rack_count; r++) {
		list = chosen_among(cluster, answer->chosen, r->first_node,
				    r->first_node + r->node_count, &count);
		if (count) {
			json_object *rack = json_append_object(racks);

			json_put_string(rack, "name", r->name);
			json_put_string(rack, "fabric", cluster->fabrics.name[r->fabric]);
			json_put_string(rack, "nodes", list);
			json_put_int(rack, "node_count", count);
		}
		free(list);
	}
	answer_put_shortage(root, answer);
	return root;
}

static void print(json_object *root, const struct answer *answer)
{
	json_object *racks = json_object_object_get(root, "racks");
	size_t count = json_object_array_length(racks);

	if (!answer->fits) {
		fputs(answer->never ? "It could never run. " : "It would wait. ", stdout);
		command_print_text(answer->reason, 0);
		putchar('\n');
		return;
	}
	printf("It would get %lld nodes in %zu rack%s.\n",
	       (long long)row_number(root, "node_count"), count, count == 1 ? "" : "s");
	for (size_t i = 0; i < count; i++) {
		json_object *rack = json_object_array_get_idx(racks, i);

		command_print_text(row_text(rack, "name"), 8);
		printf(" %2lld  ", (long long)row_number(rack, "node_count"));
		command_print_text(row_text(rack, "nodes"), 0);
		putchar('\n');
	}
}

static bool load_racks(const struct arguments *arguments, struct live_racks *racks,
		       struct diag *diag)
{
	if (arguments->topology)
		return load_files(arguments, racks, diag);
	slurm_init(NULL);
	return live_racks_load(racks, diag);
}

static int plan_and_print(const struct arguments *arguments)
{
	struct live_racks racks = {0};
	struct question q = {0};
	struct answer answer = {0};
	struct diag diag = {0};

	if (load_racks(arguments, &racks, &diag) && pose(arguments, &racks, &q, &diag)) {
		answer = question_answer(&q);

		json_object *root = describe(racks.cluster, &answer);

		if (arguments->json)
			command_print_json(json_object_get(root));
		else
			print(root, &answer);
		json_object_put(root);
	} else {
		command_fail(EXIT_FAILURE, "%s", diag.error);
	}
	question_clear(&q, &answer);
	live_racks_clear(&racks);
	return answer.fits ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* The option is --nodes, --gpus or --segment. */
static bool read_count(struct arguments *arguments, int option, const char *text)
{
	if (option == 'N')
		return command_parse_grouped(text, NAMES_MAX, &arguments->nodes);
	if (option == 'G')
		return command_parse_grouped(text, 4 * NAMES_MAX, &arguments->gpus);
	return command_parse_grouped(text, NAMES_MAX, &arguments->segment);
}

static int run_plan(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{"nodes", required_argument, NULL, 'N'},
		{"gpus", required_argument, NULL, 'G'},
		{"segment", required_argument, NULL, 1},
		{"partition", required_argument, NULL, 'p'},
		{"nodelist", required_argument, NULL, 'w'},
		{"exclude", required_argument, NULL, 'x'},
		{"topology", required_argument, NULL, 2},
		{"conf", required_argument, NULL, 3},
		{"down", required_argument, NULL, 4},
		{"busy", required_argument, NULL, 5},
		COMMON_OPTIONS,
	};
	struct arguments arguments = {0};
	const char **texts[] = {['p'] = &arguments.partition, ['w'] = &arguments.required,
				['x'] = &arguments.excluded,  [2] = &arguments.topology,
				[3] = &arguments.conf,	      [4] = &arguments.down,
				[5] = &arguments.busy};

	for (int option; (option = command_next_option_of(command, argc, argv, "N:G:p:w:x:",
							  options, &arguments.json)) != -1;) {
		if (texts[option])
			*texts[option] = optarg;
		else if (!read_count(&arguments, option, optarg))
			return command_fail(
				EXIT_USAGE,
				"'%s' is not a count of nodes or GPUs that Slurm could have",
				optarg);
	}
	if (optind < argc || !(arguments.nodes || arguments.gpus || arguments.required) ||
	    (arguments.conf && !arguments.topology))
		return command_fail(EXIT_USAGE, "give the job's size, as in 'srack plan -N32 "
						"--segment=16', and --conf only with --topology");
	return plan_and_print(&arguments);
}

const struct command plan_command = {
	"plan",
	"show where a job would go",
	"Usage: srack plan [OPTIONS]\n\n"
	"Plans a job of whole nodes on the live cluster, without its queue.\n"
	"Exits with 1 unless it fits.\n\n"
	"  -N, --nodes=N  -G, --gpus=N  --segment=N  -p, --partition=NAME\n"
	"  -w, --nodelist=NODES  -x, --exclude=NODES    as for sbatch\n"
	"  --topology=FILE     plan on this topology file, with every node idle\n"
	"  --conf=FILE         its nvl72.conf (default: the one beside it, if any)\n"
	"  --down=NODES        imagine these nodes down\n"
	"  --busy=NODES        imagine these nodes in use\n"
	"  --json              print JSON\n",
	run_plan,
};
