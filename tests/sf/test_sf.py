import os
import re
import subprocess
import tempfile
import unittest

from harness import BUILD, IS_MPICH, ROOT, check, launch, petsc_version, program, refuse, succeed

STRATEGIES = ("auto", "standard", "twostep", "threestep")


def model(**costs):
    """Options for a cost model in which all that is not named is free."""
    names = ("latency", "message", "byte", "node_message", "node_byte", "twostep", "threestep", "copy_byte")
    return [word for name in names for word in (f"-nodeaware_model_{name}", costs.get(name, 0))]


class RandomGraphs(unittest.TestCase):
    def test_one_node(self):
        check(1, "sf/random")
        check(2, "sf/random", "-seeds", 200)
        check(3, "sf/random", "-seeds", 16)

    def test_uneven_nodes(self):
        check("3+1", "sf/random", "-first_seed", 20)
        check("1+4+2", "sf/random", "-first_seed", 30)

    def test_round_robin(self):
        check("7%3", "sf/random", "-first_seed", 40)

    def test_four_nodes_of_four(self):
        check("4x4", "sf/random", "-first_seed", 50, "-seeds", 4)

    def test_subcommunicators(self):
        check("3+4+1", "sf/random", "-first_seed", 60, "-seeds", 4, "-split")

    def test_random_delays(self):
        check("2+3", "sf/random", "-first_seed", 70, "-seeds", 12, "-delays")

    def test_a_pool_that_runs_out(self):
        output = check("3+2", "sf/random", "-first_seed", 110, "-nodeaware_shared_memory", 0.0625, "-info", ":sys")
        self.assertIn("postings of", output)

    def test_other_groupings(self):
        for options, nodes in (
            ("-nodeaware_group_size 2", "3"),
            ("-nodeaware_group_by socket", r"\d"),
            ("-nodeaware_group_by numa", r"\d"),
        ):
            output = check(5, "sf/random", "-seeds", 2, "-info", ":sys", *options.split())
            self.assertRegex(output, f"5 ranks on {nodes} nodes")


class Messages(unittest.TestCase):
    """16 scalars between every pair of ranks, on 3 nodes of 4."""

    @classmethod
    def setUpClass(cls):
        cls.output = check("3x4", "sf/messages", "-view", *model(node_message=1e-6))
        rows = re.findall(
            r"^(.*): inside (\d+) between (\d+) bytes (\d+) busiest (\d+) barriers (\d+)$", cls.output, re.MULTILINE
        )
        keys = ("inside", "between", "scalars", "busiest", "barriers")
        cls.counts = {name: dict(zip(keys, map(int, numbers))) for name, *numbers in rows}

    def expect(self, name, between, scalars, busiest):
        self.assertEqual(
            self.counts[name],
            {"inside": 0, "between": between, "scalars": scalars, "busiest": busiest, "barriers": 0},
            name,
        )

    def test_each_strategy_sends_its_number_of_messages(self):
        for operation in ("distinct {} broadcast", "distinct {} reduce", "shared {} reduce"):
            self.expect(operation.format("standard"), 96, 96 * 16, 8)
            self.expect(operation.format("twostep"), 24, 96 * 16, 2)
            self.expect(operation.format("threestep"), 6, 96 * 16, 1)

    def test_a_value_crosses_to_a_node_once(self):
        self.expect("shared twostep broadcast", 24, 24 * 16, 2)
        self.expect("shared threestep broadcast", 6, 24 * 16, 1)

    def test_large_messages_are_split_among_ranks(self):
        self.expect("distinct split broadcast", 24, 96 * 16, 2)
        self.expect("shared split broadcast", 12, 24 * 16, 1)

    def test_planning_sends_less_than_one_standard_exchange(self):
        self.assertLess(self.counts["shared threestep planning"]["between"], 96 / 2)

    def test_the_view_agrees(self):
        self.assertRegex(self.output, r"standard: 96 messages, \d+ bytes, predicted 3.2e-05 s\n")
        self.assertRegex(self.output, r"threestep: 6 messages, \d+ bytes, predicted 2e-06 s \(chosen\)")
        self.assertRegex(self.output, r"inside nodes: 0 messages; \d+ bytes .* 36 pairs")


class Choice(unittest.TestCase):
    def halo(self, *options):
        plugin = ("-dll_append", BUILD / "lib/libnodeaware.so", "-dm_mat_type", "distdiag")
        grid = ("-da_processors_x", 2, "-ksp_view", "-pc_type", "jacobi")
        return re.search(r"halo: (.*?)(,|\n)", succeed("4%2", program("mat/solve"), *plugin, *grid, *options))[1]

    def test_auto_follows_the_model_in_a_product(self):
        self.assertEqual(self.halo(*model(node_message=1e-3)), "threestep")
        self.assertEqual(self.halo(*model(node_message=1e-3, twostep=1, threestep=1)), "standard")
        self.assertEqual(self.halo(*model(node_message=1e-3), "-sf_nodeaware_relay", 0), "standard")

    def test_petscs_scatters_can_be_chosen(self):
        for name in ("basic", "neighbor"):
            self.assertEqual(self.halo("-mat_distdiag_sf_type", name), f"PETSc's {name} scatter")

    def test_bad_options_stop_all_ranks(self):
        for option, value in (
            ("-sf_nodeaware_strategy", "fourstep"),
            ("-sf_nodeaware_split_bytes", 0),
            ("-nodeaware_group_by", "rack"),
            ("-nodeaware_group_size", -1),
            ("-nodeaware_shared_memory", -1),
            ("-nodeaware_wait_warning", 0),
            ("-nodeaware_model_byte", -1),
        ):
            self.assertIn(option[1:], refuse("2+1" if "model" in option else 2, program("sf/random"), option, value))


class Scatters(unittest.TestCase):
    def test_what_petsc_builds_on_an_sf(self):
        for strategy in STRATEGIES:
            check("3+1", "sf/scatters", "-sf_type", "nodeaware", "-sf_nodeaware_strategy", strategy)
        check(2, "sf/scatters", "-nodeaware")
        check("2+2", "sf/scatters", "-nodeaware", "-sf_nodeaware_strategy", "threestep")


class OwnBusiness(unittest.TestCase):
    """Units, operations, memory types, settings and remappings that differ between ranks; and a program's subtypes."""

    def test_one_node(self):
        check(2, "sf/own_business", timeout=60)

    def test_relays(self):
        check("2+2", "sf/own_business", "-sf_nodeaware_strategy", "threestep", timeout=60)

    def test_an_unsupported_operation_fails_where_it_does_in_stock(self):
        self.assertIn("passed", succeed(2, program("sf/own_business"), "-case", "Unsupported", timeout=60))

    def test_operations_begun_in_different_orders_are_an_error(self):
        self.assertIn("in the same order", refuse(2, program("sf/own_business"), "-case", "Disorder"))

    def test_an_item_past_two_gibibytes(self):
        if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 12 << 30:
            self.skipTest("needs 12 GiB of memory")
        check(2, "sf/own_business", "-case", "HugeItem", "-nodeaware_group_size", 1)


class NoHangs(unittest.TestCase):
    def test_the_program_blocks_between_begin_and_end(self):
        check("2+2", "sf/hangs", "-case", "BlockBetween", *model(node_message=1), timeout=60)

    def test_a_peer_is_blocked_sending(self):
        check(2, "sf/hangs", "-case", "PeerIsSending", timeout=60)

    def test_a_writer_runs_ahead(self):
        check(2, "sf/hangs", "-case", "RunAhead", timeout=60)

    def test_only_short_spans_pile_up(self):
        check(2, "sf/hangs", "-case", "Backlog", timeout=60)

    def test_an_end_finishes_its_sends(self):
        # A reader that can copy from the writer's memory would need nothing more of it.
        two_copies = {
            "UCX_TLS": "self,posix",
            "MPIR_CVAR_CH4_CMA_ENABLE": "0",
            "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
        }
        with tempfile.TemporaryDirectory() as directory:
            options = ("-case", "EndFinishesSends", "-directory", directory, "-nodeaware_shared_memory", 1)
            check(2, "sf/hangs", *options, environment=two_copies, timeout=60)
            check(2, "sf/hangs", *options, timeout=60)

    def test_objects_go_in_any_order_or_never(self):
        for layout in (2, "3+1"):
            self.assertIn("passed", succeed(layout, program("sf/hangs"), "-case", "DestroyInAnyOrder", timeout=60))

    def test_operations_that_only_their_units_tell_apart(self):
        check(3, "sf/hangs", "-case", "NullArrays", timeout=60)

    def test_an_object_is_used_and_destroyed_in_a_finalizer(self):
        check(2, "sf/hangs", "-case", "InFinalizer", timeout=60)

    def test_the_type_changes_after_set_up(self):
        check(2, "sf/hangs", "-case", "BackToBasic", timeout=60)

    def test_a_product_does_not_wait_for_a_rank_that_is_no_neighbour(self):
        if petsc_version() < (3, 26):
            self.skipTest("the first product sets up a scatter where PETSc does not show the matrix's own")
        check(2, "sf/hangs", "-case", "LateProducts", timeout=60)

    def test_thousands_of_objects(self):
        check(2, "sf/hangs", "-case", "Many")

    def test_many_groups_fall_back(self):
        self.assertIn("64 groups already", check(5, "sf/hangs", "-case", "ManyGroups", "-info", ":sys"))

    @unittest.skipUnless(IS_MPICH, "Open MPI has too many communicators to use up")
    def test_communicators_run_out(self):
        for spare in (0, 1, 2):
            output = check(2, "sf/hangs", "-case", "NoCommunicators", "-spare", spare, "-info", ":sys")
            self.assertTrue(spare or "out of communicators, so this node falls back" in output)

    def test_no_shared_memory(self):
        output = check(2, "sf/hangs", "-case", "PeerIsSending", "-nodeaware_shared_memory", 0, "-info", ":sys")
        self.assertIn("Shared memory is short, so this node falls back", output)

    def test_a_small_dev_shm(self):
        private = [
            "unshare",
            "--mount",
            "--map-root-user",
            "sh",
            "-c",
            'mount -t tmpfs -o size=32m shm /dev/shm && "$@"',
            "-",
        ]
        if subprocess.run([*private, "true"], capture_output=True, check=False).returncode:
            self.skipTest("this user cannot mount a private /dev/shm")
        command = [ROOT / "tests/launch", "2", program("sf/hangs"), "-case", "Large", "-info", ":sys"]
        result = subprocess.run([*private, *command], capture_output=True, text=True, check=False)
        self.assertIn("all checks passed", result.stdout, result.stderr)
        self.assertIn("Shared memory is short", result.stdout)

    def test_a_long_wait_says_so_once(self):
        for layout, awaited in ((2, "rank 1 on its node"), ("1+1", "a message from rank 1")):
            result = launch(layout, program("sf/hangs"), "-case", "Late", "-nodeaware_wait_warning", 0.3)
            self.assertEqual(result.returncode, 0)
            self.assertEqual(len(re.findall(f"rank 0 has waited .* for {awaited}", result.stderr)), 1, result.stderr)

    def test_a_long_wait_to_plan_relays_says_so(self):
        result = launch("2+1", program("sf/hangs"), "-case", "LatePlanning", "-nodeaware_wait_warning", 0.5)
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stderr, "has waited .* to plan relays .*-sf_nodeaware_relay 0")

    def test_a_long_wait_in_a_sum_says_so(self):
        for layout in (2, "1+1"):
            options = ("-case", "LateSum", "-nodeaware", "-nodeaware_wait_warning", 0.3)
            result = launch(layout, program("sf/hangs"), *options)
            self.assertEqual(result.returncode, 0)
            self.assertRegex(result.stderr, "rank 0 has waited .* to join a sum")
