"""nodeaware-solve from the command line."""

import gzip
import pty
import random
import subprocess
import unittest
from pathlib import Path

import harness
from fixtures import (
    BANNER,
    ENTRIES,
    HAS_ZLIB,
    RIGHT_SIDE,
    SOLUTION,
    FileTest,
    array,
    binary_matrix,
    binary_vector,
    coordinate,
    read_solution,
    report,
    summary,
)

CLEAN = coordinate(3, 3, ENTRIES)
JACOBI = ("-pc_type", "jacobi")
TIGHT = ("-ksp_rtol", "1e-13")
REAL_MATRICES = {
    "bcsstk13": "2003 x 2003, 83883 entries, Frobenius norm 7.536390e+12",
    "bcsstk16": "4884 x 4884, 290378 entries, Frobenius norm 6.006029e+10",
    "watt_2": "1856 x 1856, 11550 entries, Frobenius norm 1.378405e+01",
    "bayer10": "13436 x 13436, 94926 entries, Frobenius norm 5.114852e+04",
    "rajat01": "6833 x 6833, 43250 entries, Frobenius norm 2.079663e+02",
    "adder_dcop_05": "1813 x 1813, 11097 entries, Frobenius norm 7.469555e+00",
    "zenios": "2873 x 2873, 27191 entries, Frobenius norm 9.314604e+00",
    "lp_woodw": "1098 x 8418, 37487 entries, Frobenius norm 1.076893e+05",
}


def check_only(layout, path):
    return harness.succeed(layout, harness.SOLVER, "-f", path, "-check_only")


class Progress(harness.InFolder):
    def read(self, entries, errors):
        path = self.folder / "large.mtx"
        path.write_text(f"%%MatrixMarket matrix coordinate real general\n1 1 {entries}\n" + "1 1 1\n" * entries)
        command = [harness.SOLVER, "-f", path, "-check_only"]
        return subprocess.run(command, stdout=subprocess.DEVNULL, stderr=errors, timeout=60, check=True).stderr

    def test_only_a_large_file_shows_it_and_only_on_a_terminal(self):
        self.assertNotIn(b"Reading", self.read(1 << 20, subprocess.PIPE))
        screen, terminal = pty.openpty()
        with open(screen, "rb", buffering=0) as shown, open(terminal, "wb", buffering=0) as errors:
            self.read(1000, errors)
            self.read(1 << 20, errors)
            text = shown.read(4096)
        self.assertRegex(text, rb"(?s)\rReading 1048576 entries: [45]\d%.*100%\r\x1b\[K")
        self.assertNotIn(b"Reading 1000 ", text)


class Solve(FileTest):
    def solve(self, layout, *arguments):
        """The solution of a run that must converge and free its memory."""
        path = self.folder / "x.mtx"
        harness.succeed(layout, harness.SOLVER, *arguments, *TIGHT, "-solution", path, "-malloc_dump")
        return read_solution(path)

    def assert_refused(self, message, *arguments):
        result = harness.launch("2", harness.SOLVER, *arguments, timeout=30)
        self.assertEqual(result.returncode, 1, harness.describe(result))
        self.assertEqual(result.stderr.count("nodeaware-solve: "), 1, result.stderr)
        self.assertIn(message, result.stderr)
        self.assertNotIn("PETSC ERROR", result.stderr)
        return result.stdout

    def test_check_only_sums_repeats_and_keeps_zeros(self):
        path = self.write(coordinate(3, 3, [(0, 0, 1.0), *ENTRIES[1:], (0, 0, 3.0)]))
        for layout in ("1", "4"):
            self.assertEqual(check_only(layout, path), summary(3, 3, ENTRIES))

    def test_files_of_many_chunks(self):
        size, generator = 70000, random.Random(2)
        entries = [(row, (row * 7 + step) % size, generator.random()) for row in range(size) for step in (0, 1)]
        binary = binary_matrix(size, size, entries)
        generator.shuffle(entries)
        for content in (
            coordinate(size, size, entries).encode("utf-16"),
            gzip.compress(binary, 1) if HAS_ZLIB else binary,
        ):
            self.assertEqual(check_only("2", self.write(content)), summary(size, size, entries))

    def test_reads_what_petsc_writes(self):
        saved = self.folder / "saved"
        expected = harness.succeed("2", harness.SOLVER, "-grid", 4, "-check_only", "-mat_view", f"binary:{saved}")
        self.assertEqual(expected, f"64 x 64, 352 entries, Frobenius norm {(64 * 36 + 288) ** 0.5:.6e}\n")
        self.assertEqual(check_only("1", saved), expected)

    def test_real_matrices(self):
        if not harness.MATRICES or not harness.MATRICES.is_dir():
            raise unittest.SkipTest("MATRICES names no folder")
        for name, expected in REAL_MATRICES.items():
            with self.subTest(name):
                self.assertEqual(check_only("2", harness.MATRICES / f"{name}.mtx"), expected + "\n")

    def test_default_solution_is_ones(self):
        self.assert_close(self.solve("2", "-grid", 5), [1] * 125)

    def test_every_form_of_right_side(self):
        matrix, binary = self.write(CLEAN), binary_matrix(3, 3, ENTRIES)
        both = self.write(binary + binary_vector(RIGHT_SIDE))
        column = [(0, 0, -2.0), (2, 0, 10.0), (1, 0, -5.0), (2, 0, 20.0)]
        forms = (array(3, 1, RIGHT_SIDE), array(1, 3, RIGHT_SIDE), coordinate(3, 1, column), binary_vector(RIGHT_SIDE))
        for path in (*map(self.write, forms), both):
            self.assert_close(self.solve("2", "-f", matrix, "-rhs", path), SOLUTION)
        self.assert_close(self.solve("4", "-f", both), SOLUTION)
        overridden = self.write(binary + binary_vector([7, 7, 7]))
        self.assert_close(self.solve("1", "-f", overridden, "-rhs", both), SOLUTION)

    def test_binary_solution_is_what_petsc_writes(self):
        ours, stock = self.folder / "ours", self.folder / "stock"
        arguments = ("-grid", 52, "-ksp_rtol", 0.5, "-solution", ours, "-ksp_view_solution", f"binary:{stock}")
        harness.succeed("2", harness.SOLVER, *arguments)
        self.assertTrue(ours.read_bytes() == stock.read_bytes())

    def test_rectangular_matrices_get_least_squares(self):
        tall = self.write(coordinate(3, 2, [(0, 0, 1), (1, 0, 1), (2, 1, 2)]))
        for options in ((), JACOBI):
            solution = self.solve("2", "-f", tall, "-rhs", self.write(array(3, 1, [1, 3, 8])), *options)
            self.assert_close(solution, [2, 4])
        self.assert_close(self.solve("2", "-f", self.write(array(1, 2, [1, 2]))), [0.6, 1.2])

    def test_a_missing_diagonal_needs_no_options(self):
        self.assert_close(self.solve("1", "-f", self.write(coordinate(2, 2, [(0, 1, 2), (1, 0, 3)]))), [1, 1])

    def test_both_matrix_types_agree(self):
        arguments = ("2", harness.SOLVER, "-grid", 10, "-ksp_type", "cg", *JACOBI)
        ours, stock = report(harness.succeed(*arguments)), report(harness.succeed(*arguments, "-mat_type", "aij"))
        self.assertEqual((ours["Matrix type"], stock["Matrix type"]), ("mpiaijdistdiag", "mpiaij"))
        self.assertEqual(ours["Solver"], "cg, preconditioner jacobi")
        self.assertEqual(ours["Iterations"], stock["Iterations"])
        self.assertAlmostEqual(float(ours["True residual"]) / float(stock["True residual"]), 1, places=3)
        self.assertLess(float(ours["Relative residual"]), 1e-5)

    def test_other_stock_types_and_one_view(self):
        for kind in ("aij", "baij"):
            output = harness.succeed(
                "2", harness.SOLVER, "-grid", 4, "-mat_type", kind, *JACOBI, "-mat_view", "::ascii_info"
            )
            self.assertEqual(report(output)["Matrix type"], f"mpi{kind}")
            self.assertEqual(output.count("Mat Object"), 1, output)

    def test_divergence_is_a_failure(self):
        result = harness.launch("2", harness.SOLVER, "-grid", 10, "-ksp_max_it", 2)
        self.assertEqual(result.returncode, 2, harness.describe(result))
        self.assertEqual(report(result.stdout)["Reason"], "DIVERGED_ITS")

    def system(self, rows, columns, values, right_side=None):
        matrix = ("-f", self.write(array(rows, columns, values)))
        return (*matrix, "-rhs", self.write(array(rows, 1, right_side))) if right_side else matrix

    def test_convergence_that_the_true_residual_belies_is_a_failure(self):
        untested = ("-ksp_max_it", 1, "-ksp_convergence_test", "skip", "-pc_type", "none")
        for name, arguments in {
            "no iteration": ("-grid", 6, "-ksp_type", "preonly"),
            "a loose tolerance": ("-grid", 6, "-ksp_type", "preonly", "-pc_type", "none", "-ksp_rtol", 0.1),
            "left preconditioning": (*self.system(2, 2, [1, 1e3, 0, 1e9], [1, 0]), *JACOBI),
            "the same with atol": (*self.system(1, 1, [1e9], [1]), *JACOBI, "-ksp_atol", 1e-6),
            "overflow": (*self.system(1, 1, [1e200], [1e150]), "-ksp_type", "preonly", "-pc_type", "none"),
            "no solution": (*self.system(2, 2, [1, 1, 1, 1], [1, 2]), "-ksp_type", "lsqr", "-pc_type", "none"),
            "least squares": (*self.system(3, 2, [1, 2, 0, 0, 1, 5], [1, 0, 1]), *untested),
            "a long column": (*self.system(4, 3, [1e8, 0, 0, 0, 0, 1, 0, 0, 0, 1, 2, 0], [0, 1, 1, 0]), *untested),
        }.items():
            with self.subTest(name):
                result = harness.launch(1, harness.SOLVER, *arguments)
                self.assertEqual(result.returncode, 2, harness.describe(result))
                self.assertRegex(report(result.stdout)["Reason"], "^CONVERGED")
                self.assertIn("the true residual is far above the tolerance", result.stderr)

    def test_a_true_residual_within_either_tolerance_passes(self):
        harness.succeed(1, harness.SOLVER, "-grid", 6, "-ksp_type", "preonly", "-pc_type", "lu")
        harness.succeed(1, harness.SOLVER, "-grid", 6, "-ksp_rtol", 0, "-ksp_atol", 1e-2, "-ksp_diagonal_scale")
        harness.succeed(1, harness.SOLVER, *self.system(1, 1, [2], [0]))

    def test_bad_input_stops_all_ranks_with_one_line(self):
        matrix, comma = self.write(CLEAN), self.write(CLEAN.replace("2.5", "2,5"))
        self.assert_refused(f"{comma}:6: ", "-f", comma)
        self.assert_refused("absent: No such file", "-f", self.folder / "absent")
        self.assert_refused("is a directory", "-f", self.folder)
        self.assert_refused("starts with a vector", "-f", self.write(binary_vector([1])))
        self.assert_refused("the matrix needs 3 x 1", "-f", matrix, "-rhs", self.write(array(2, 1, [1, 2])))
        self.assert_refused("-rhs needs a file name", "-f", matrix, "-rhs")
        self.assert_refused("either -f FILE or -grid N")
        self.assert_refused("too large", "-grid", 3000000)
        if harness.HAS_WIDE_INDICES:
            self.assert_refused("GB on a node", "-f", self.write(f"{BANNER}{10**15} 1 0\n"))

    def test_a_bad_solution_path_stops_before_the_solve(self):
        matrix = self.write(CLEAN)
        self.assertEqual(self.assert_refused("cannot write", "-f", matrix, "-solution", self.folder / "no" / "x"), "")
        self.assert_refused("would overwrite an input", "-f", matrix, "-solution", matrix)
        self.assertEqual(matrix.read_text(), CLEAN)

    def test_a_failed_run_keeps_an_old_solution(self):
        old = self.write("old")
        self.assert_refused("No such file", "-f", self.folder / "absent", "-solution", old)
        self.assertEqual(old.read_text(), "old")

    @unittest.skipUnless(Path("/dev/full").exists(), "no /dev/full")
    def test_a_full_disk_is_reported(self):
        self.assert_refused("No space left", "-grid", 20, "-solution", "/dev/full")
