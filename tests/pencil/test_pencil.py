import re
import struct
import unittest

from harness import IS_COMPLEX, LIBRARY, PETSC_CONFIGURATION, InFolder, check, launch, program, refuse, succeed

INTERFACE = program("pencil/interface")
FROM_OPTIONS = ("-case", "Extents", "-dm_type", "pencil")
EXTENTS = """\
0 | 0-9, 0-3, 0-1 | 0-4, 0-6, 0-1 | 0-4, 0-2, 0-4
1 | 0-9, 0-3, 2-3 | 0-4, 0-6, 2-3 | 0-4, 3-4, 0-4
2 | 0-9, 0-3, 4-4 | 0-4, 0-6, 4-4 | 0-4, 5-6, 0-4
3 | 0-9, 4-6, 0-1 | 5-9, 0-6, 0-1 | 5-9, 0-2, 0-4
4 | 0-9, 4-6, 2-3 | 5-9, 0-6, 2-3 | 5-9, 3-4, 0-4
5 | 0-9, 4-6, 4-4 | 5-9, 0-6, 4-4 | 5-9, 5-6, 0-4"""


def options(**settings):
    return [word for name, value in settings.items() for word in (f"-dm_pencil_{name}", value)]


def describe(layout, **settings):
    return check(layout, "pencil/interface", *FROM_OPTIONS, "-dm_view", *options(**settings))


def grids(output):
    return set(re.findall(r"^grid (\d+ x \d+)", output, re.MULTILINE))


class Decomposition(unittest.TestCase):
    def ranges(self, **settings):
        return re.findall(r"rank (\d .*)", describe(6, size="10,7,5", process_grid="2,3", **settings))

    def test_the_table_of_extents(self):
        self.assertEqual(self.ranges(), EXTENTS.splitlines())

    def test_other_distributions(self):
        ranges = self.ranges(column_major=1, remainder_last=1, distributed_size="6,0,0")
        self.assertEqual(ranges[1], "1 | 0-9, 3-6, 0-0 | 3-9, 0-6, 0-0 | 3-9, 0-1, 0-4")

    def test_the_default_keeps_a_transpose_inside_nodes_and_no_rank_idle(self):
        self.assertEqual(grids(describe("2x3", size=12)), {"2 x 3"})
        self.assertEqual(grids(describe("6%2", size=12)), {"3 x 2"})
        self.assertEqual(grids(describe(4, size="8,8,1")), {"4 x 1"})

    def test_bad_settings_stop_all_ranks(self):
        for settings, words in (
            ({"size": "4,4"}, "takes 3 values"),
            ({"size": "4,0,4"}, "size along y"),
            ({"process_grid": "3,1"}, "does not fit 2 ranks"),
            ({"halo_width": 100000, "periodic": 1}, "does not fit|passes 2"),
            ({"order_y": "0,1,1"}, "memory order"),
            ({"autotune": 1, "autotune_trials": 0}, "autotune_trials"),
        ):
            self.assertRegex(refuse(2, INTERFACE, *FROM_OPTIONS, *options(**{"size": 4, **settings})), words)


class TransposesAndHalos(unittest.TestCase):
    def test_one_node(self):
        check(1, "pencil/random", "-seeds", 60)
        check(2, "pencil/random", "-seeds", 240, "-first_seed", 100)
        check(4, "pencil/random", "-seeds", 12, "-first_seed", 400)

    def test_several_nodes(self):
        check("2+2", "pencil/random", "-seeds", 12, "-first_seed", 500)
        check("1+3+2", "pencil/random", "-seeds", 12, "-first_seed", 600)
        check("6%2", "pencil/random", "-seeds", 6, "-first_seed", 700)

    def test_large_enough_to_stream_and_to_pipeline(self):
        large = options(size="130,141,123", dof=1, halo_width=0, distributed_size=0)
        check(2, "pencil/random", "-seeds", 1, "-first_seed", 1, *large, *options(axis_contiguous=1))
        check(2, "pencil/random", "-seeds", 1, "-first_seed", 4, *large, *options(process_grid="1,2"))

    def test_shared_memory_that_runs_out(self):
        small = ("-vec_pencil_shared_memory", 0.125, "-info", ":sys", *options(backend="shared"))
        self.assertIn("is private", check(2, "pencil/random", "-seeds", 20, "-points", 30, *small))
        check(2, "pencil/random", "-vec_pencil_shared_memory", 0)

    def test_aggregated_with_enough_and_too_little_shared_memory(self):
        run = ("pencil/random", "-seeds", 5, "-points", 30, *options(backend="aggregated"))
        check("3+1+2", *run)
        for mebibytes in (0.125, 0):
            check("6%2", *run, "-vec_pencil_shared_memory", mebibytes, "-relays_copy")

    def test_aggregated_sends_one_message_for_each_pair_of_nodes(self):
        for backend, count in (("aggregated", 6), ("shared", 24)):
            output = check("3x2", "pencil/messages", *options(backend=backend))
            self.assertIn(f"{count} messages between nodes, 0 inside", output)

    def test_empty_pencils_with_tuning(self):
        for size, target in (("3,1,2", "transposes"), ("8,8,1", "halos")):
            free = options(size=size, process_grid=-1, backend="auto", halo_backend="auto", halo_width=1)
            effort = options(autotune=1, autotune_for=target, autotune_trials=1, autotune_warmups=0)
            check("3+1", "pencil/random", "-seeds", 2, *free, *effort)

    def test_the_log_separates_copying_from_communication(self):
        output = succeed(2, INTERFACE, *FROM_OPTIONS, *options(size=8), "-log_view")
        self.assertRegex(output, r"\nPencilCopy +2 .*\nPencilComm ")


class Objects(InFolder):
    def test_misuse_and_lifetimes(self):
        check(2, "pencil/interface", "-case", "Misuse")
        check("3+1", "pencil/interface", "-case", "Lifetimes")
        succeed(2, INTERFACE, "-case", "Many")

    def test_vectors(self):
        for ranks in (1, 2):
            check(ranks, "pencil/interface", "-case", "Duplicates")
            check(ranks, "pencil/interface", "-case", "Fields")

    def test_local_numbers_and_matrix_files(self):
        shape = options(halo_width=1, periodic=1, axis_contiguous=1, dof=2)
        for ranks, kind in ((1, "aij"), (2, "distdiag")):
            check(ranks, "pencil/interface", "-case", "LocalNumbers", *shape)
            file = ("-file", self.folder / "matrix", "-dm_mat_type", kind)
            check(ranks, "pencil/interface", "-case", "MatrixFile", *file, *shape)

    def test_the_vector_type_in_another_program(self):
        for ranks in (1, 2):
            run = (ranks, program("mat/solve"), "-dll_append", LIBRARY, "-pc_type", "gamg")
            self.assertEqual(succeed(*run, "-dm_vec_type", "pencil"), succeed(*run))

    def test_solvers(self):
        check(2, "pencil/solvers", "-ksp_rtol", 1e-9, "-snes_fd_color", "-dm_mat_type", "distdiag")
        check(
            2,
            "pencil/solvers",
            "-ksp_rtol",
            1e-9,
            "-snes_fd_color",
            *options(dof=2, axis_contiguous=1, stencil="box", size="5,2,1"),
        )

    def restart(self, ranks, option, viewer, **settings):
        check(ranks, "pencil/interface", "-case", "Restart", option, viewer, *options(dof=2, **settings))

    def test_a_restart_on_another_rank_count(self):
        path = self.folder / "field"
        self.restart(2, "-save", f"binary:{path}", axis_contiguous=1, padding=1)
        if "PETSC_USE_COMPLEX " not in PETSC_CONFIGURATION and "PETSC_USE_REAL_DOUBLE " in PETSC_CONFIGURATION:
            self.assertEqual(struct.unpack(">210d", path.read_bytes()[-8 * 210 :]), tuple(range(1, 211)))
        for ranks in (1, 7):
            self.restart(ranks, "-load", f"binary:{path}::read")

    def test_a_restart_from_hdf5(self):
        if "PETSC_HAVE_HDF5 " not in PETSC_CONFIGURATION:
            self.skipTest("this PETSc has no HDF5")
        self.restart(2, "-save", f"hdf5:{self.folder}/field.h5")
        self.restart(3, "-load", f"hdf5:{self.folder}/field.h5::read")

    @unittest.skipIf(IS_COMPLEX, "PETSc writes no complex values to VTK")
    def test_vtk_output(self):
        self.restart(2, "-save", f"vtk:{self.folder}/field.vts")
        self.assertRegex((self.folder / "field.vts").read_bytes(), rb'(?s)WholeExtent="0 6 0 4 0 2".*Name="field')


class Tuning(InFolder):
    def tune(self, layout=2, **settings):
        words = options(**{"size": 8, "autotune": 1, "autotune_trials": 2, **settings})
        result = launch(layout, INTERFACE, *FROM_OPTIONS, *words, "-dm_pencil_autotune_view", "-dm_view")
        self.assertEqual(result.returncode, 0, result.stderr)
        rows = re.findall(r"^ +(\d+ x \d+) +(\w+) +(\S+) +(\d+)(.*)$", result.stdout, re.MULTILINE)
        ((grid, backend, *_),) = [row for row in rows if "chosen" in row[4]]
        self.assertEqual(grids(result.stdout), {grid})
        self.assertIn(f" {backend}", re.search("back ends.*", result.stdout)[0])
        return rows, result.stderr

    def test_the_fastest_wins_and_what_is_fixed_stays(self):
        rows, _ = self.tune("2+2", process_grid="1,4")
        self.assertEqual([row[0] for row in rows], ["1 x 4"] * 5)
        self.assertEqual(min(float(row[2]) for row in rows), next(float(row[2]) for row in rows if row[4]))
        rows, _ = self.tune(backend="p2p")
        self.assertEqual([row[:2] for row in rows], [("1 x 2", "p2p"), ("2 x 1", "p2p")])

    def test_the_cache_spares_the_search_for_the_same_problem_only(self):
        cache = self.folder / "cache"
        for layout, size, cached in ((2, 8, False), (2, 9, False), ("1+1", 8, False), (2, 8, True), (2, 9, True)):
            rows, warnings = self.tune(layout, size=size, autotune_cache=cache)
            self.assertEqual(("cache" in rows[0][4], warnings), (cached, ""))
        self.assertEqual(list(self.folder.iterdir()), [cache])

    def test_a_cache_of_version_1_is_read(self):
        cache = self.folder / "cache"
        scalar = 16 if "PETSC_USE_COMPLEX " in PETSC_CONFIGURATION else 8
        cache.write_text(
            f"nodeaware pencil tuning 1\ntransposes/ranks=2/nodes=08328807b4eb6fed/scalar={scalar}/backends=30"
            "/weights=1,1,1,1/size=8,8,8/dof=1/grid=-1,-1/cut=0,0,0,0,0/order=0,1,2,0,1,2,0,1,2/padding=0,0,0"
            "/halo=0,0,0,0,0,0,1,0 2 pipelined\n"
        )
        self.assertEqual(self.tune(autotune_cache=cache)[0][0][:2], ("2 x 1", "pipelined"))

    def test_a_bad_cache_gets_a_warning(self):
        cache = self.folder / "cache"
        self.tune(autotune_cache=cache)
        good = cache.read_bytes()
        for damaged in (good[:-3], re.sub(rb" \d ", b" 7 ", good)):
            cache.write_bytes(damaged)
            self.assertIn("damaged", self.tune(autotune_cache=cache)[1])
        self.assertEqual(self.tune(autotune_cache=cache)[1], "")
        foreign = good.replace(b"tuning 1", b"tuning 2")
        cache.write_bytes(foreign)
        self.assertIn("ignored", self.tune(autotune_cache=cache)[1])
        self.assertEqual(cache.read_bytes(), foreign)
        self.assertIn("cannot be written", self.tune(autotune_cache=self.folder / "none/cache")[1])
