"""What a simulation does with its fields: halos, averages, slices, checkpoints and multigrid."""

import gzip
import re
import struct
import unittest

from harness import IS_COMPLEX, PETSC_CONFIGURATION, InFolder, check, program, refuse

needs_hdf5 = unittest.skipUnless("PETSC_HAVE_HDF5 " in PETSC_CONFIGURATION, "this PETSc has no HDF5")
SHAPES = "4,3,2,1,2,3,1,5,3,3,3,2"
# The second field has the right length alone.
TURNED = "4,3,2,1,3,2,1,5"


class RandomFields(InFolder):
    def test_against_plain_loops(self):
        for layout, seeds, first in ((1, 60, 0), (2, 90, 100), ("1+3", 6, 200)):
            check(layout, "pencil/fields", "-seeds", seeds, "-first_seed", first, "-file", self.folder / "slice")

    def test_more_fields_take_no_more_messages(self):
        check(2, "pencil/halo_messages", "-dm_pencil_halo_backend", "p2p")
        check("1+1", "pencil/halo_messages")


class Files(InFolder):
    def setUp(self):
        super().setUp()
        self.path, self.info = self.folder / "fields", self.folder / "fields.info"
        self.save, self.load = ("-save", f"binary:{self.path}"), ("-load", f"binary:{self.path}::read")

    def files(self, shapes, *options, ranks=2):
        return check(ranks, "pencil/files", "-shapes", shapes, *options)

    def test_each_field_of_a_binary_file_has_its_shape(self):
        mpiio = ["-viewer_binary_mpiio"] if "PETSC_HAVE_MPIIO " in PETSC_CONFIGURATION else []
        for options in (["-numbers"], ["-numbers", *mpiio], ["-viewer_binary_skip_header"]):
            with self.subTest(options=options):
                self.files(SHAPES, *self.save, *self.load, *options)
                self.files(TURNED, *self.load, "-refused", 1, *options)

    def test_appended_and_compressed_files(self):
        self.files("4,3,2,1", *self.save, ranks=1)
        self.files("2,3,1,5", "-save", f"binary:{self.path}::append")
        self.files(TURNED, *self.load, "-refused", 1)
        packed = self.folder / "fields.gz"
        packed.write_bytes(gzip.compress(self.path.read_bytes()))
        self.path.unlink()
        options = ("-load", f"binary:{packed}::read", "-refused", 1)
        # PETSc unpacks into the working directory.
        (self.folder / "work").mkdir()
        check(1, "pencil/files", "-shapes", TURNED, *options, directory=self.folder / "work")

    def test_an_info_file_that_is_edited_skipped_or_missing(self):
        self.files("4,3,2,1", *self.save, ranks=1)
        text = self.info.read_text()
        self.info.write_bytes(text.replace("\n", "\r\n").encode())
        message = refuse(2, program("pencil/files"), "-shapes", "2,3,2,2", *self.load)
        self.assertIn("4 x 3 x 2 points with dof 1, but the vector has 2 x 3 x 2 with dof 2", message)
        self.files("2,3,4,1", *self.load, "-viewer_binary_skip_info", ranks=1)
        damaged = (text.replace("4,3", "4,x"), text.replace("4,3", "9" * 400 + ",3"), text.rstrip(";\n"))
        self.info.write_text("".join(damaged))
        self.files("2,3,4,1", *self.load, ranks=1)
        self.info.unlink()
        self.files("2,3,4,1", *self.load, ranks=1)

    def test_petsc_reads_the_file_and_no_option_is_left(self):
        self.files("4,3,2,2", *self.save, ranks=1)
        for options in (["-plain"], []):
            self.assertIn("no unused options", self.files("4,3,2,2", *self.load, *options, "-options_left", ranks=1))

    @needs_hdf5
    def test_hdf5(self):
        save, load = f"hdf5:{self.path}", ("-load", f"hdf5:{self.path}::read")
        self.files(SHAPES, "-save", save, *load)
        self.files(TURNED, *load, "-refused", 1)
        self.files(SHAPES, *load, "-plain", ranks=1)
        self.files("4,3,2,1", "-slice", save)
        self.files("4,2,1,1", *load, "-refused", 0, ranks=1)

    def test_a_slice_as_text(self):
        self.files("2,3,2,1", "-slice", f"ascii:{self.path}", "-dm_pencil_order_x", "2,1,0")
        text = self.path.read_text()
        self.assertIn("slice at y = 1: 2 x 1 x 2 points, dof 1", text)
        self.assertEqual(re.findall(r"(?m)^(\d+)\.", text), ["3", "4", "9", "10"])

    @unittest.skipIf(IS_COMPLEX, "PETSc writes no complex values to VTK")
    def test_a_slice_for_vtk(self):
        self.files("4,3,5,1", "-slice", f"vtk:{self.path}.vts")
        content = self.path.with_suffix(".vts").read_bytes()
        self.assertRegex(content, rb'(?s)WholeExtent="0 3 0 0 0 4".*Name="field0')
        self.assertIn(struct.pack("3d", 1, 15, 1), content)


class Multigrid(unittest.TestCase):
    def test_transfers_against_hat_functions(self):
        for layout, seeds, first in ((1, 30, 0), (2, 40, 100), ("1+2", 2, 200)):
            check(layout, "pencil/multigrid", "-case", "Transfers", "-seeds", seeds, "-first_seed", first)

    def test_the_options_of_the_matrix_stencil(self):
        solve = ("-case", "Solve", "-sizes", 4, "-dm_pencil_matrix_stencil", "box", "-dm_pencil_matrix_stencil_width")
        self.assertIn("matrix stencil box, width 2, 2, 2", check(1, "pencil/multigrid", *solve, -1, "-dm_view"))
        self.assertIn("does not cover", refuse(2, program("pencil/multigrid"), *solve, 3))

    def test_iterations_stay_flat(self):
        for options in (
            "-sizes 8,32 -dm_pencil_periodic",
            "-sizes 9,33 -alignment 1 -dm_pencil_axis_contiguous -dm_mat_type distdiag",
            "-sizes 10,26 -alignment 2 -dm_pencil_dof 2 -dm_pencil_periodic 1,0,0",
        ):
            for galerkin in ("none", "both"):
                with self.subTest(options=options, galerkin=galerkin):
                    words = ("-case", "Solve", *options.split(), "-pc_mg_galerkin", galerkin)
                    small, large = map(int, re.findall(r"(\d+) iterations", check(2, "pencil/multigrid", *words)))
                    self.assertLessEqual(large, min(small + 2, 12))
