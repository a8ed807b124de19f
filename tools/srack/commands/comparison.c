#include "tools/srack/commands/comparison.h"

#include "common/base/json.h"
#include "tools/srack/cli/command.h"

#define BAR_LEFT 110
#define BAR_WIDTH 560
#define ROW_HEIGHT 44
#define TOP 60

static double fraction_of(double part, double all)
{
	return all > 0 ? part / all : 0;
}

static double goodput_of(const struct result *result)
{
	if (result->account.running + result->account.down > 0)
		return account_goodput(&result->account);
	return 0;
}

static double utilisation_of(const struct result *result)
{
	return fraction_of(result->busy_gpu_s + result->lent_gpu_s, result->all_gpu_s);
}

static void print_assumptions(const struct scenario *s)
{
	const struct fault_model *faults = &s->faults;

	printf("Simulated: %u %s racks, ", s->cluster->rack_count,
	       s->cluster->racks[0].platform->name);
	if (s->jobs)
		printf("%u traced jobs.\n", s->jobs->count);
	else
		printf("one job of %u GPUs for %g days.\n", s->gpus, s->duration_s / DAY_S);
	if (faults->trace)
		printf("Faults: %u traced outages on %u nodes",
		       faults->trace->firsts[faults->trace->nodes.count], faults->trace_nodes);
	else if (faults->mtbi_gpu_hours > 0)
		printf("Faults: one in %g GPU-hours, %g%% of them silent", faults->mtbi_gpu_hours,
		       100 * faults->silent_fraction);
	else
		printf("Faults: none of single nodes");
	if (faults->rack_mtbf_s > 0)
		printf("; a rack fails whole once in %g days", faults->rack_mtbf_s / DAY_S);
	if (s->strikes.days)
		printf(".\nNodes have records, with Strikes=%u and StrikeDays=%u",
		       s->strikes.strikes, s->strikes.days);
	printf(".\nA checkpoint takes %g s, and a start %g s.\n\n", s->checkpoint_cost_s,
	       s->startup_s);
}

void comparison_print(const struct comparison *comparison)
{
	print_assumptions(comparison->scenario);
	puts("POLICY      GOODPUT  UTILISATION  INTERRUPTIONS  NO_SPARE  NO_RESERVE  MEAN_WAIT  "
	     "LARGE_WAIT");
	for (uint32_t i = 0; i < comparison->count; i++) {
		const struct result *r = &comparison->results[i];

		printf("%-10s %7.1f%% %11.1f%% %14u %8.1f%% %10.1f%% %8.2f h %9.2f h",
		       comparison->policies[i]->name, 100 * goodput_of(r), 100 * utilisation_of(r),
		       r->account.faults, 100 * fraction_of(r->no_spare, r->node_faults),
		       100 * fraction_of(r->no_reserve, r->node_faults), r->waits.mean_s / 3600,
		       r->large_waits.mean_s / 3600);
		if (r->strike_outs)
			printf("  struck out: %u times, %.2f%% of the GPUs' time", r->strike_outs,
			       100 * fraction_of(r->struck_out_gpu_s, r->all_gpu_s));
		if (r->refused)
			printf("  jobs too large to run: %u", r->refused);
		putchar('\n');
	}
}

static void put_assumptions(json_object *object, const struct scenario *s)
{
	json_put_int(object, "racks", s->cluster->rack_count);
	json_put_string(object, "platform", s->cluster->racks[0].platform->name);
	if (s->jobs)
		json_put_int(object, "jobs", s->jobs->count);
	else
		json_put_int(object, "gpus", s->gpus);
	if (s->faults.trace) {
		json_put_int(object, "trace_nodes", s->faults.trace_nodes);
		json_put_int(object, "traced_outages",
			     s->faults.trace->firsts[s->faults.trace->nodes.count]);
	} else {
		json_put_real(object, "mtbi_gpu_hours", s->faults.mtbi_gpu_hours);
		json_put_real(object, "silent_share", s->faults.silent_fraction);
	}
	json_put_real(object, "rack_mtbf_days", s->faults.rack_mtbf_s / DAY_S);
	json_put_real(object, "checkpoint_cost_s", s->checkpoint_cost_s);
	json_put_real(object, "startup_s", s->startup_s);
	json_put_int(object, "strikes", s->strikes.strikes);
	json_put_int(object, "strike_days", s->strikes.days);
	json_put_real(object, "inspection_s", s->inspection_s);
	json_put_int(object, "seed", (int64_t)s->faults.seed);
}

static void put_result(json_object *row, const struct policy *policy, const struct result *r)
{
	json_put_string(row, "name", policy->name);
	json_put_real(row, "after_xid_s", policy->after_xid_s);
	json_put_real(row, "after_silence_s", policy->after_silence_s);
	json_put_real(row, "days", r->duration_s / DAY_S);
	json_put_real(row, "goodput", goodput_of(r));
	json_put_real(row, "utilisation", utilisation_of(r));
	json_put_real(row, "lent_share", fraction_of(r->lent_gpu_s, r->all_gpu_s));
	json_put_int(row, "interruptions", r->account.faults);
	json_put_int(row, "checkpoints", r->account.checkpoints);
	json_put_int(row, "failovers", r->node_faults);
	json_put_int(row, "no_spare", r->no_spare);
	json_put_int(row, "no_reserve", r->no_reserve);
	json_put_int(row, "strike_outs", r->strike_outs);
	json_put_real(row, "struck_out_share", fraction_of(r->struck_out_gpu_s, r->all_gpu_s));
	json_put_int(row, "refused", r->refused);
	json_put_real(row, "mean_wait_s", r->waits.mean_s);
	json_put_real(row, "p95_wait_s", r->waits.p95_s);
	json_put_real(row, "large_mean_wait_s", r->large_waits.mean_s);
	json_put_real(row, "large_p95_wait_s", r->large_waits.p95_s);
}

void comparison_print_json(const struct comparison *comparison)
{
	json_object *root = json_object_new_object(), *assumptions = json_object_new_object();

	json_put_bool(root, "simulated", true);
	put_assumptions(assumptions, comparison->scenario);
	json_object_object_add(root, "assumptions", assumptions);

	json_object *rows = json_put_array(root, "policies");

	for (uint32_t i = 0; i < comparison->count; i++)
		put_result(json_append_object(rows), comparison->policies[i],
			   &comparison->results[i]);
	command_print_json(root);
}

static void draw_bar(FILE *svg, uint32_t y, double fraction, const char *colour)
{
	fprintf(svg, "<rect x=\"%d\" y=\"%u\" width=\"%.1f\" height=\"16\" fill=\"%s\"/>\n",
		BAR_LEFT, y, fraction * BAR_WIDTH, colour);
	fprintf(svg, "<text x=\"%.1f\" y=\"%u\">%.1f%%</text>\n",
		BAR_LEFT + fraction * BAR_WIDTH + 5, y + 12, 100 * fraction);
}

void comparison_draw(const struct comparison *comparison, FILE *svg)
{
	static const char goodput[] = "#0b62a4", utilisation[] = "#d98e32";
	const struct scenario *s = comparison->scenario;
	uint32_t size = s->jobs ? s->jobs->count : s->gpus;
	const char *unit = s->jobs ? "jobs" : "GPUs in one job";

	fprintf(svg,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"730\" height=\"%u\" "
		"font-family=\"sans-serif\" font-size=\"12\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		TOP + ROW_HEIGHT * comparison->count);
	fprintf(svg,
		"<text x=\"%d\" y=\"22\" font-size=\"14\">Simulated: %u %s on %u racks</text>\n",
		BAR_LEFT, size, unit, s->cluster->rack_count);
	fprintf(svg,
		"<text x=\"%d\" y=\"44\" fill=\"%s\">goodput</text>\n<text x=\"%d\" y=\"44\" "
		"fill=\"%s\">GPU utilisation</text>\n",
		BAR_LEFT, goodput, BAR_LEFT + 70, utilisation);
	for (uint32_t i = 0, y = TOP; i < comparison->count; i++, y += ROW_HEIGHT) {
		fprintf(svg, "<text x=\"%d\" y=\"%u\" text-anchor=\"end\">%s</text>\n",
			BAR_LEFT - 8, y + 21, comparison->policies[i]->name);
		draw_bar(svg, y, goodput_of(&comparison->results[i]), goodput);
		draw_bar(svg, y + 17, utilisation_of(&comparison->results[i]), utilisation);
	}
	fputs("</svg>\n", svg);
}
