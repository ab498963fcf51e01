"""Products between nodes, the levels of multigrid, and the report that shows them."""

import csv
import re
import tempfile
import unittest
from pathlib import Path

from harness import LIBRARY, check, petsc_version, program, refuse, succeed

SOLVE = program("mat/solve")
LOAD = ("-dll_append", LIBRARY)
ONLY_MESSAGES_COST = [
    word
    for name in ("latency", "message", "byte", "node_message", "node_byte", "twostep", "threestep", "copy_byte")
    for word in (f"-nodeaware_model_{name}", 1e-3 if name == "node_message" else 0)
]


def report(layout, *options):
    """The program's output, and the rows of its report."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.csv"
        output = succeed(layout, SOLVE, *LOAD, "-nodeaware_report", f":{path}:ascii_csv", "-malloc_dump", *options)
        return output, list(csv.DictReader(path.read_text().splitlines()))


def shapes(rows, operation):
    return {(int(row["rows"]), int(row["columns"])) for row in rows if row["operation"] == operation}


def iterations(output):
    return re.search(r"iterations (\d+)\n", output)[1]


class Traffic(unittest.TestCase):
    def test_products_send_few_messages_between_nodes(self):
        output = check("3x4", "mat/traffic", *ONLY_MESSAGES_COST)
        counts = {name: int(count) for name, count in re.findall(r"(.*): (\d+) messages", output)}
        self.assertEqual(counts["distdiag PtAP, reused"], 2 * 6)
        self.assertEqual(counts["distdiag 8 vectors"], 6)
        # Before, a matrix does not show its scatter, so ours is set up beside it.
        self.assertLess(
            counts["distdiag PtAP, first"], counts["aij PtAP, first"] * (1 / 3 if petsc_version() >= (3, 26) else 1)
        )


class Levels(unittest.TestCase):
    def expect_every_level(self, output, rows):
        sizes = sorted({int(size) for size in re.findall(r"rows=(\d+), cols=\1\b", output)}, reverse=True)
        sizes = [size for size in sizes if any(size in shape for shape in shapes(rows, "A' x"))]
        self.assertEqual(len(sizes), int(re.search(r"levels=(\d+)", output)[1]))
        self.assertEqual(shapes(rows, "A' x"), set(zip(sizes, sizes[1:])))
        self.assertLessEqual(shapes(rows, "A' x") | set(zip(sizes, sizes[:-1])), shapes(rows, "A x"))

    def test_gamg_also_after_moving_a_level(self):
        options = ("-pc_type", "gamg", "-pc_gamg_coarse_eq_limit", 10, "-pc_gamg_process_eq_limit", 200, "-ksp_view")
        for extra in ((), ("-pc_gamg_repartition", "-pc_gamg_mat_partitioning_type", "average")):
            output, rows = report("2+2", "-dm_mat_type", "distdiag", *options, *extra)
            self.expect_every_level(output, rows)
            self.assertTrue(shapes(rows, "P'AP return"))
            self.assertEqual(iterations(output), iterations(succeed("2+2", SOLVE, *options, *extra)))

    def test_classical_amg(self):
        options = ("-pc_type", "gamg", "-pc_gamg_type", "classical", "-ksp_view", *ONLY_MESSAGES_COST)
        stock = iterations(succeed("4%2", SOLVE, *options))
        for choice in (("-dm_mat_type", "distdiag"), ("-nodeaware",)):
            output, rows = report("4%2", *choice, *options)
            self.expect_every_level(output, rows)
            self.assertEqual(iterations(output), stock)
            self.assertEqual(
                {size for size, _ in shapes(rows, "P'AP fetch")}, {size for _, size in shapes(rows, "A' x")}
            )
            for operation in ("A x", "A' x", "P'AP fetch", "P'AP return"):
                self.assertIn("threestep", {row["strategy"] for row in rows if row["operation"] == operation})

    def test_geometric_multigrid(self):
        options = ("-dof", 1, "-pc_type", "mg", "-pc_mg_levels", 3, "-pc_mg_galerkin", "-ksp_use_dm", "-ksp_view")
        stock = iterations(succeed(2, SOLVE, *options))
        for choice in (("-dm_mat_type", "distdiag"), ("-nodeaware",)):
            output, rows = report(2, *choice, *options)
            self.expect_every_level(output, rows)
            self.assertEqual(len(shapes(rows, "P'AP fetch")), 2)
            self.assertEqual(iterations(output), stock)


class Report(unittest.TestCase):
    def test_the_figures_of_a_known_halo(self):
        """Each of 4 strips of the 33 x 33 grid trades lines of 66 values, always with the other node."""
        options = ("-da_processors_x", 1, "-pc_type", "jacobi", "-ksp_type", "cg", "-dm_mat_type", "distdiag")
        output, rows = report("4%2", *options, *ONLY_MESSAGES_COST)
        (row,) = rows
        expected = {"operation": "A x", "rows": "2178", "ranks": "4", "calls": iterations(output)}
        expected |= {"strategy": "threestep", "messages": "2", "standard_messages": "6"}
        self.assertEqual({name: row[name] for name in expected}, expected)
        self.assertIn(int(row["standard_bytes"]) / (6 * 66), (8, 16))
        self.assertNotEqual(row["format"], "csr")
        self.assertEqual(float(row["predicted_seconds"]), 1e-3)
        self.assertTrue(0 < float(row["measured_seconds"]) < float(row["total_seconds"]))

    def test_the_table_on_one_rank_and_with_scatters(self):
        self.assertRegex(succeed(1, SOLVE, *LOAD, "-nodeaware", "-nodeaware_report"), r"\nA x +2178 +2178 ")
        output = succeed(2, SOLVE, *LOAD, "-sf_type", "nodeaware", "-pc_type", "asm", "-nodeaware_report")
        self.assertRegex(output, r"\nSF bcast .* standard ")

    def test_it_says_when_nothing_used_the_plugin(self):
        self.assertIn("nothing used it. Add -nodeaware", succeed(2, SOLVE, *LOAD, "-nodeaware_report"))
        output = succeed(1, SOLVE, *LOAD, "-nodeaware_report", "-nodeaware", "-dm_mat_type", "baij")
        self.assertIn("try -mat_type aij", output)

    def test_a_bad_viewer_stops_the_run_at_its_start(self):
        self.assertIn("needs an ASCII viewer", refuse(2, SOLVE, *LOAD, "-nodeaware_report", "binary:/dev/null"))
