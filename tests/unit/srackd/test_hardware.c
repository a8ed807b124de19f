/* What fails without an Xid: from the node's readings to its job running again. */
#include <signal.h>
#include <stdio.h>

#include "common/health/advice.h"
#include "tests/unit/srackd/site.h"

#define ROUTE_UNHEALTHY 0x119a
#define BANDWIDTH_DEGRADED 0x11a9
#define ACCESS_TIMEOUT 0x116a
#define NO_PARTITION 0x14aa

static struct site_job *job;
static struct hardware *sick;

static void start(void)
{
	site_start(2, "");
	for (uint32_t n = 1; n <= site.host_count; n++)
		host_examine(host(n));
	job = submit("n[1-4]", (struct site_job){.options.signal = SIGUSR1});
	sick = &host(2)->hardware;
	pass_seconds(3);
}

static void crash(void)
{
	step_crash(job, host(1));
	job->step_failed = true;
	step_exit(job, 1);
}

static void assert_moved(double seconds, uint32_t saves, const char *reason, const char *cause)
{
	within_seconds(seconds, runs(job, 1));
	pass_seconds(2);
	assert_text(nodes_of(job), "n[1,3-5]");
	assert_text(host(2)->reason, reason);
	cr_assert_eq(job->saves, saves);
	assert_text(cell(ask("{'type':'causes'}"), 1, "cause"), cause);
}

static void assert_undisturbed(void)
{
	assert_log("");
	assert_text(nodes_out(), "");
	cr_assert(runs(job, 0));
}

TestSuite(hardware, .init = start, .fini = site_stop);

Test(hardware, an_unhealthy_route)
{
	sick->gpus[1].fabric_health = ROUTE_UNHEALTHY;
	assert_moved(15, 0, "nvl72: GPU 1 has an unhealthy NVLink route or configuration",
		     "fabric");
}

Test(hardware, a_wrong_configuration_of_the_fabric)
{
	sick->gpus[1].fabric_health = NO_PARTITION;
	assert_moved(15, 0, "nvl72: GPU 1 has an unhealthy NVLink route or configuration",
		     "fabric");
}

Test(hardware, degraded_bandwidth)
{
	sick->gpus[1].fabric_health = BANDWIDTH_DEGRADED;
	assert_moved(70, 1, "nvl72: retired: GPU 1 has a degraded NVLink route", "fabric");
}

Test(hardware, a_gpu_that_leaves_the_fabric)
{
	sick->gpus[3].fabric_state = FABRIC_IN_PROGRESS;
	assert_moved(15, 0, "nvl72: GPU 3 has left its NVLink domain", "fabric");
}

Test(hardware, another_clique)
{
	sick->gpus[0].clique = 7;
	assert_moved(16, 0, "nvl72: NVLink domain domain/7, where its rack is in domain/1",
		     "fabric");
}

Test(hardware, a_gpu_that_answers_with_errors)
{
	sick->gpus[1].answer = GPU_ERROR;
	assert_moved(15, 0, "nvl72: GPU 1 answers only with errors", "gpu");
}

Test(hardware, a_gpu_that_needs_a_reset)
{
	sick->gpus[1].answer = GPU_NEEDS_RESET;
	assert_moved(5, 0, "nvl72: GPU 1 needs a reset", "gpu");
}

Test(hardware, a_gpu_that_needs_a_bus_reset)
{
	sick->gpus[1].recovery = RECOVERY_BUS_RESET;
	assert_moved(5, 0, "nvl72: GPU 1 needs a reset of its bus", "gpu");
}

Test(hardware, a_driver_that_hangs)
{
	sick->symptoms.nvml_has_hung = true;
	assert_moved(5, 0, "nvl72: the GPUs' driver does not answer", "nvml");
}

Test(hardware, a_driver_that_stays_away)
{
	sick->has_no_driver = true;
	assert_moved(310, 1,
		     "nvl72: quarantined: 0 GPUs that answer NVML, where its rack has 4 a node",
		     "driver");
}

Test(hardware, links_that_do_not_train)
{
	symptoms_take_kernel_news(&sick->symptoms, KERNEL_LINKS_UNTRAINED, now_ms());
	assert_moved(5, 0, "nvl72: the GPUs' driver cannot bring up their NVLinks", "nvlink");
}

Test(hardware, a_port_that_goes_down_and_kills_the_program_at_once)
{
	sick->ports[0].is_up = false;
	crash();
	assert_moved(15, 0, "nvl72: network port mlx5_0/1 is down", "nic");
}

Test(hardware, a_port_that_was_down_for_a_moment_restarts_only_a_job_that_it_killed)
{
	sick->ports[0].times_downed++;
	pass_seconds(700);
	assert_undisturbed();
	sick->ports[0].is_up = false;
	crash();
	pass_seconds(3);
	sick->ports[0].is_up = true;
	within_seconds(5, runs(job, 1));
	assert_text(nodes_of(job), "n[1-4]");
	pass_seconds(30);
	crash();
	within_seconds(3, job->state == JOB_FAILED);
	assert_text(nodes_out(), "");
}

Test(hardware, a_port_that_flaps)
{
	for (int flap = 0; flap < 3; flap++) {
		pass_seconds(100);
		sick->ports[0].times_downed++;
	}
	assert_moved(10, 1, "nvl72: retired: network port mlx5_0/1 keeps going down", "nic");
}

Test(hardware, a_port_that_is_gone_is_left_before_its_verdict)
{
	sick->port_count = 0;
	crash();
	within_seconds(35, runs(job, 1));
	assert_text(nodes_of(job), "n[1,3-5]");
	within_seconds(100, is_out(host(2)));
}

Test(hardware, heat)
{
	sick->gpus[2].slowdowns = SLOWDOWN_HARDWARE | SLOWDOWN_HEAT;
	assert_moved(70, 1, "nvl72: retired: GPU 2 is slowed down by heat", "heat");
}

Test(hardware, the_power_brake_keeps_the_node_out_for_as_long_as_it_is_on)
{
	sick->gpus[2].slowdowns = SLOWDOWN_HARDWARE | SLOWDOWN_POWER_BRAKE;
	assert_moved(70, 1, "nvl72: retired: GPU 2 is slowed down by the power brake",
		     "power_brake");
	pass_seconds(600);
	cr_assert_not(has_logged("return:"));
	sick->gpus[2].slowdowns = 0;
	within_seconds(65, !is_out(host(2)));
}

Test(hardware, a_pending_repair)
{
	sick->details[0].repair_pending = true;
	assert_moved(10, 1, "nvl72: retired: GPU 0 has a repair pending", "gpu_memory");
}

Test(hardware, worn_sram)
{
	sick->details[0].sram_worn = true;
	assert_moved(10, 1, "nvl72: retired: GPU 0 has had too many SRAM errors", "gpu_memory");
}

Test(hardware, an_uncorrected_error_in_the_cpus_memory_that_kills_the_program)
{
	symptoms_take_kernel_news(&sick->symptoms, KERNEL_MEMORY_UNCORRECTED, now_ms());
	crash();
	assert_moved(6, 0, "nvl72: retired: the CPU's memory has had an uncorrected error",
		     "cpu_memory");
}

Test(hardware, many_corrected_errors_in_the_cpus_memory)
{
	for (int error = 0; error < 20; error++) {
		assert_undisturbed();
		pass_seconds(5);
		symptoms_take_kernel_news(&sick->symptoms, KERNEL_MEMORY_CORRECTED, now_ms());
	}
	assert_moved(10, 1, "nvl72: retired: the CPU's memory keeps having errors", "cpu_memory");
}

Test(hardware, a_link_whose_recoveries_rise)
{
	for (int recovery = 0; recovery < 3; recovery++) {
		assert_undisturbed();
		pass_seconds(60);
		sick->details[1].links[7].recoveries++;
	}
	assert_moved(10, 1, "nvl72: retired: NVLink 7 of GPU 1 keeps needing to recover", "nvlink");
}

Test(hardware, a_link_whose_bit_errors_rise)
{
	for (int burst = 0; burst < 3; burst++) {
		pass_seconds(60);
		sick->details[1].links[7].symbol_errors += 5000;
	}
	assert_moved(10, 1, "nvl72: retired: NVLink 7 of GPU 1 has too many bit errors", "nvlink");
}

Test(hardware, a_link_whose_error_rate_stays_high)
{
	sick->details[1].links[6].bit_error_rate = 1 << 8 | 12;
	sick->details[1].links[7].bit_error_rate = 2 << 8 | 12;
	assert_moved(310, 1, "nvl72: retired: NVLink 7 of GPU 1 has too many bit errors", "nvlink");
}

Test(hardware, a_link_to_the_cpu_that_goes_down)
{
	sick->details[1].links[GPU_NVLINKS + 2].state = LINK_DOWN;
	assert_moved(70, 1, "nvl72: retired: link 2 from GPU 1 to its CPU is down", "nvlink");
}

Test(hardware, a_cable_that_keeps_warning)
{
	for (int warning = 0; warning < 3; warning++) {
		assert_undisturbed();
		pass_seconds(60);
		for (int link = 0; link < GPU_NVLINKS; link++)
			symptoms_take_xid(
				&sick->symptoms,
				&(struct xid){.number = 149, .gpu = 3, .link_note = LINK_NOTE_WEAK},
				now_ms());
	}
	assert_moved(10, 1, "nvl72: retired: GPU 3 keeps warning of a weak NVLink cable", "nvlink");
}

Test(hardware, another_driver_until_the_rest_of_the_rack_has_it_too)
{
	snprintf(host(2)->inventory.driver, VERSION_SIZE, "595.45");
	assert_moved(310, 1, "nvl72: quarantined: driver 595.45, where its rack has 580.95",
		     "driver");
	for (uint32_t n = 1; n <= RACK_NODES; n++)
		snprintf(host(n)->inventory.driver, VERSION_SIZE, "595.45");
	within_seconds(65, !is_out(host(2)));
}

Test(hardware, another_vbios)
{
	snprintf(host(2)->inventory.vbios, VERSION_SIZE, "97.10");
	assert_moved(310, 1, "nvl72: quarantined: VBIOS 97.10, where its rack has 97.00", "driver");
}

Test(hardware, a_spare_is_doubted_at_once_and_taken_out_after_its_grace)
{
	host(5)->hardware.gpus[0].clique = 7;
	host(6)->hardware.gpus[0].fabric_health = ROUTE_UNHEALTHY;
	pass_seconds(1.3);
	cr_assert(advised_wariness(host(5)) == WARINESS_DOUBTFUL &&
		  advised_wariness(host(6)) == WARINESS_DOUBTFUL);
	assert_text(cell(ask("{'type':'nodes','nodes':'n5'}"), 0, "state"), "doubtful");
	assert_undisturbed();
	pass_seconds(15);
	assert_text(nodes_out(), "n[5-6]");
}

Test(hardware, an_idle_gpu_that_never_recovers_from_a_peers_fault_is_retired)
{
	host(4)->hardware.gpus[0].fabric_health = ACCESS_TIMEOUT;
	host(5)->hardware.gpus[0].recovery = RECOVERY_DRAIN_P2P;
	host(6)->hardware.gpus[0].recovery = RECOVERY_IMEX;
	pass_seconds(300);
	assert_text(nodes_out(), "n5");
}

Test(hardware,
     a_port_that_a_reboot_has_not_brought_back_keeps_its_node_out_until_an_operator_accepts_that)
{
	sick->ports[0].is_up = false;
	within_seconds(15, runs(job, 1));
	host_reboot(host(2));
	pass_seconds(200);
	assert_text(host(2)->reason,
		    "nvl72: quarantined: 0 network ports up, where its rack has 1 a node");
	assert_text(ask("{'type':'retire','undo':true,'reason':'','nodes':'n2'}").error, "");
	within_seconds(3, !is_out(host(2)));
	pass_seconds(600);
	assert_text(nodes_out(), "");
}

Test(hardware, a_block_of_two_domains_is_reported_and_drains_nothing)
{
	srackd_kill();
	host(11)->hardware.gpus[0].clique = host(12)->hardware.gpus[0].clique = 2;
	snprintf(host(11)->inventory.fabric, sizeof(host(11)->inventory.fabric), "domain/2");
	snprintf(host(12)->inventory.fabric, sizeof(host(12)->inventory.fabric), "domain/2");
	srackd_start();
	pass_seconds(900);
	assert_log("topology: block r2 is not one NVLink domain: n7 is in domain/1, and n11 in "
		   "domain/2; mend the topology file\n");
	assert_text(nodes_out(), "");
	assert_contains(cell(ask("{'type':'nodes','nodes':'n7'}"), 0, "problem"),
			"not one NVLink domain");
}

Test(hardware, a_block_without_a_domain_is_reported)
{
	for (uint32_t n = 7; n <= 12; n++) {
		host(n)->hardware.gpus[0].fabric_state = FABRIC_UNSUPPORTED;
		host_reboot(host(n));
	}
	pass_seconds(900);
	assert_log("topology: the nodes of block r2 are in no NVLink domain; mend the topology "
		   "file, or list the block in IgnoreBlocks\n");
}

/* Each stage begins some seconds after the one before. */
static void boot(struct host *host, uint32_t second, bool reboots)
{
	struct hardware *hardware = &host->hardware;

	if (second == 0 && reboots)
		host_reboot(host);
	hardware->has_no_driver = second < 20;
	hardware->port_count = second < 30 ? 0 : 2;
	hardware->ports[0].is_up = second >= 70;
	hardware->ports[0].times_downed = 0;
	for (uint32_t g = 0; g < NODE_GPUS; g++) {
		hardware->gpus[g].fabric_state =
			second < 90 ? FABRIC_IN_PROGRESS : FABRIC_COMPLETED;
		for (uint32_t l = 0; l < GPU_LINKS; l++)
			hardware->details[g].links[l] = (struct link_reading){
				.state = second < 60 ? LINK_DOWN : LINK_UP,
				.recoveries = second >= 60,
				.bit_error_rate = second < 95 ? 3 << 8 | 9 : 15 << 8 | 255,
			};
	}
}

Test(hardware, ten_minutes_of_boots_reloads_dimming_and_wrapping_counters_take_no_node_out)
{
	static const uint64_t counts[] = {UINT32_MAX - 1, 0, UINT64_MAX, 1, 70000, 0};

	for (uint32_t second = 0; second < 600; second++) {
		for (uint32_t n = 5; n <= site.host_count; n++) {
			if (second >= 13 * n)
				boot(host(n), (second - 13 * n) % 200, n % 2);
		}
		for (uint32_t g = 0; g < NODE_GPUS; g++) {
			host(1)->hardware.gpus[g].slowdowns = SLOWDOWN_POWER_CAP;
			host(2)->hardware.gpus[g].slowdowns =
				second % 60 < 10 ? SLOWDOWN_HEAT
						 : SLOWDOWN_IDLE | SLOWDOWN_DRIVER_HEAT;
			host(3)->hardware.details[g].links[g].recoveries =
				counts[second / 20 % ARRAY_COUNT(counts)];
		}
		host(4)->hardware.ports[0].times_downed = 255 - second / 3;
		host(4)->hardware.ports[1].times_downed = second;
		pass_seconds(1);
	}
	assert_undisturbed();
}
