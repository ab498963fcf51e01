"""Runs on the checking executor, under `make test-gpu` on CUDA, and under `make test-sycl` on SYCL."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from harness import BUILD, IS_COMPLEX, LIBRARY, PETSC_CONFIGURATION, ROOT, check, program, refuse, succeed

sys.path += [str(ROOT / "tests" / folder) for folder in ("upstream", "bench")]
import gpu
from programs import executable

NAME = os.environ.get("DEVICE_EXECUTOR", "checking")
DEVICE = f"-nodeaware_executor {NAME}"
SCHWARZ = "-pc_type nodeawareschwarz -pc_nodeawareschwarz_coarse_limit 100"
# GPU-aware MPI is stood in for by memory that any MPI can read.
TRANSPORTS = (
    "-nodeaware_transport staged",
    "-nodeaware_transport nccl -nodeaware_allocator stream",
    "-nodeaware_transport gpumpi -nodeaware_allocator pinned",
)
ALL_KERNELS = "-nodeaware_device_kernels all"
EXACTLY = "-pc_nodeawareschwarz_triangular_steps 0 -pc_nodeawareschwarz_smoother ilu"
needs_fftw = unittest.skipUnless("NODEAWARE_FFTW" in (BUILD / "config.mk").read_text(), "built without FFTW")
ONLY_CHECKING = unittest.skipUnless(NAME == "checking", "it steers the checking executor")
ONLY_SYCL = unittest.skipUnless(NAME == "sycl", "it needs the SYCL executor")
HAS_FFT = NAME != "sycl"
needs_device_fft = unittest.skipUnless(HAS_FFT, f"{NAME} has no FFT library, so its transforms run on the host")


def run(layout, name, options="", **settings):
    """A self-checking test on the device, which must also release the device's memory."""
    return check(layout, name, *f"{DEVICE} {options}".split(), **settings)


def number(unit, output):
    return int(re.search(rf"(\d+) {unit}", output)[1])


class Kernels(unittest.TestCase):
    def test_every_operation_against_the_reference(self):
        command = [program("device/kernels"), BUILD / "lib" / f"libnodeaware_{NAME}.so"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertGreater(number("passed", result.stdout), 250 if HAS_FFT else 180)
        if NAME != "sycl":
            self.assertNotRegex(result.stdout, "skipped: (pinning|Fourier)")


class Vectors(unittest.TestCase):
    def test_random_operations_with_each_allocator(self):
        for layout, allocator in ((1, "plain"), (3, "stream"), (2, "unified"), (1, "pinned")):
            output = check(
                layout, "device/vectors", "-ours_nodeaware_executor", NAME, "-nodeaware_allocator", allocator
            )
            self.assertEqual(number("bytes", output) > 0, allocator in ("plain", "stream"))

    def test_vectors_that_share_an_array(self):
        run(2, "device/resident", "-case Aliases -nodeaware", timeout=30)

    def test_a_prefix_keeps_a_vector_on_the_host(self):
        run(2, "device/vectors", "-nodeaware -stock_nodeaware_executor cpu")


class Matrices(unittest.TestCase):
    def test_changes_and_operations(self):
        run(1, "mat/changes")
        run(2, "mat/changes", "-nodeaware_allocator unified")
        with tempfile.TemporaryDirectory() as folder:
            run(3, "mat/operations", directory=folder)

    def test_inputs_that_broke_similar_libraries_with_each_transport(self):
        """Its thousands of matrices take long where a processor is the device."""
        for options in (*TRANSPORTS, "-sf_nodeaware_strategy threestep", "-mat_distdiag_sf_type basic"):
            run("2+2", "mat/corners", options, timeout=600)

    def test_matrix_matrix_products(self):
        run(2, "mat/matmat", "-seeds 8")


class Solvers(unittest.TestCase):
    def solve(self, layout, options):
        """The program checks that a solve copies nothing."""
        options = f"-mat_type distdiag {options}"
        on_device = number("iterations", run(layout, "device/resident", f"-case Solve {options}"))
        self.assertGreater(on_device, 3)
        return on_device

    def test_krylov_methods_move_only_scalars(self):
        for method in ("cg", "gmres", "bcgs"):
            self.solve(2, f"-ksp_type {method} -pc_type jacobi")

    def test_every_krylov_method(self):
        for layout, options in ((1, "-mat_type distdiag"), (2, f"-nodeaware {ALL_KERNELS}")):
            solved = re.findall(r"solved by (\w+)", run(layout, "device/methods", options))
            self.assertGreater(len(solved), 30)
            self.assertLessEqual({"fbcgsr"} if IS_COMPLEX else {"fbcgsr", "ibcgs"}, set(solved))

    @unittest.skipUnless(NAME == "cuda" and "PETSC_HAVE_CUDA" in PETSC_CONFIGURATION, "it needs a GPU and PETSc's CUDA")
    def test_petscs_own_device_vectors_are_used_in_place(self):
        for layout in (1, 2):
            options = "-case Solve -mat_type distdiag -mat_vec_type cuda -use_gpu_aware_mpi 0 -pc_type jacobi"
            self.assertRegex(run(layout, "device/resident", options), r"iterations on (seq|mpi)cuda vectors")

    def test_the_preconditioner_applies_on_the_device(self):
        self.solve(1, f"{SCHWARZ} -ksp_type cg -neumann")
        self.solve(2, f"{SCHWARZ} -wind 1 -sub_pc_factor_levels 1 -pc_nodeawareschwarz_subdomain node")
        polynomial = "-sub_ksp_type chebyshev -sub_ksp_max_it 3 -sub_ksp_norm_type none -sub_pc_type jacobi"
        self.solve(2, f"{SCHWARZ} -wind 1 {polynomial}")
        counts = {self.solve("2+2", f"{SCHWARZ} -wind 1 -gaps {transport}") for transport in TRANSPORTS}
        self.assertEqual(len(counts), 1)

    def test_the_preconditioner_iterates_where_that_smooths_well(self):
        def solve(options):
            options = f"-case Solve -mat_type distdiag {SCHWARZ} -ksp_type cg -ksp_view {options}"
            output = run(2, "device/resident", options)
            return number("iterations on", output), re.findall(r"(\d+) Jacobi steps", output)

        exact, steps = solve(EXACTLY)
        self.assertEqual(steps, [])
        for options in ("", ALL_KERNELS):
            iterations, steps = solve(options)
            self.assertTrue(steps)
            self.assertLessEqual(iterations, exact + 2)
        iterations, steps = solve("-pc_nodeawareschwarz_triangular_steps 60")
        self.assertEqual(set(steps), {"60"})
        self.assertAlmostEqual(iterations, exact, delta=1)
        self.assertEqual(solve("-pc_nodeawareschwarz_coarse none")[1], [])
        self.assertEqual(solve("-line -size 300 -pc_nodeawareschwarz_coarse_limit 300")[1], [])

    def test_gamg_crosses_to_the_host_once_in_a_cycle(self):
        gamg = "-size 20 -pc_type gamg -ksp_type cg -nodeaware_host_level_entries"
        for layout, options in ((1, "-nodeaware"), (2, f"-nodeaware {ALL_KERNELS}"), (2, "-mat_type distdiag")):
            outputs = [
                run(layout, "device/resident", f"-case Solve {options} {gamg} {entries} -first_host_level {level}")
                for entries, level in ((0, 0), (4000, 1))
            ]
            self.assertEqual(*(number("iterations", output) for output in outputs))
            if NAME == "checking":
                self.assertGreater(*(number("launches", output) for output in outputs))

    def test_the_identities_of_the_preconditioner(self):
        for case in ("EqualsStock", "Adjoints", "Reuse", "ZeroPivot -not_finite -pc_type nodeawareschwarz"):
            run("2+1", "schwarz/identities", f"-mat_type distdiag -case {case}")
        run(2, "schwarz/identities", "-nodeaware -case EqualsStock -sub_pc_factor_mat_ordering_type rcm")

    def test_unmodified_tutorials_take_the_same_steps(self):
        for name, options in (
            ("ksp/ksp/tutorials/ex2", "-m 30 -n 30 -ksp_converged_reason"),
            ("ksp/ksp/tutorials/ex45", "-da_refine 1 -ksp_type cg -pc_type gamg -ksp_converged_reason"),
            ("ksp/ksp/tutorials/ex45", f"-da_refine 2 -pc_type nodeawareschwarz {EXACTLY} -ksp_converged_reason"),
            ("snes/tutorials/ex19", "-da_refine 2 -pc_type fieldsplit -snes_converged_reason -ksp_converged_reason"),
        ):
            command = (2, executable(name), "-dll_append", LIBRARY, "-nodeaware", *options.split())
            outputs = [succeed(*command, *more) for more in ((), DEVICE.split(), f"{DEVICE} {ALL_KERNELS}".split())]
            self.assertIn("converged", outputs[0])
            self.assertEqual(len({re.sub(r"(\.\d\d)\d+", r"\1", output) for output in outputs}), 1, outputs)

    def test_the_log_counts_transfers_and_flops(self):
        output = run(2, "device/resident", "-case Solve -mat_type distdiag -pc_type jacobi -log_view")
        for event in ("DeviceUpload", "DeviceDownload", "DeviceStage"):
            self.assertRegex(output, rf"\n{event} +[1-9]")
        self.assertRegex(output, r"\nDeviceFlops +\d+ \S+ +\S+ +\S+ +[1-9]")


class Pencils(unittest.TestCase):
    def test_transposes_and_halos(self):
        run(1, "pencil/random", "-relays_copy -seeds 30")
        run("1+3", "pencil/random", "-relays_copy -seeds 15 -first_seed 100")
        run(2, "pencil/random", "-relays_copy -seeds 20 -first_seed 200 -nodeaware_allocator unified")
        for backend, allocator in (("nccl", "stream"), ("gpumpi", "pinned")):
            options = f"-dm_pencil_backend {backend} -dm_pencil_halo_backend {backend} -nodeaware_allocator {allocator}"
            run("2+1", "pencil/random", f"-relays_copy -seeds 10 -first_seed 300 {options}")

    def test_new_vectors_are_zero_and_where_their_dm_is(self):
        for allocator in ("plain", "unified"):
            run(2, "device/resident", f"-case NewPencilVectors -nodeaware_allocator {allocator}")

    def test_pieces_large_enough_to_pin(self):
        shape = "-dm_pencil_size 90,81,83 -dm_pencil_dof 1 -dm_pencil_halo_width 0 -dm_pencil_distributed_size 0"
        for backend in ("shared", "p2p"):
            run(2, "pencil/random", f"-relays_copy -seeds 1 {shape} -dm_pencil_backend {backend}")

    @needs_fftw
    def test_transforms(self):
        run(1, "pencil/transforms", "-seeds 40 -dm_pencil_fft_effort estimate")
        run("2+1", "pencil/transforms", "-seeds 20 -first_seed 100 -dm_pencil_fft_effort estimate")

    def test_halos_averages_slices_and_levels(self):
        with tempfile.TemporaryDirectory() as folder:
            run(2, "pencil/fields", f"-file {folder}/slice -seeds 18")
            run(2, "pencil/fields", f"-file {folder}/slice -seeds 6 -dm_pencil_halo_backend nccl")
        run(2, "pencil/multigrid", "-case Transfers -seeds 4")
        run(2, "pencil/multigrid", "-case Solve -sizes 9 -dm_mat_type distdiag")

    def test_solvers_on_pencils(self):
        run(2, "pencil/solvers", "-ksp_rtol 1e-9 -snes_fd_color -dm_mat_type distdiag")

    def test_fields_stay_on_the_device(self):
        options = f"-case Pencils -host_transforms {not HAS_FFT}"
        self.assertEqual(number("bytes staged", run(1, "device/resident", options)), 0)
        self.assertGreater(number("bytes staged", run(2, "device/resident", options)), 0)

    @needs_fftw
    def test_views_say_if_transforms_fall_back_to_the_host(self):
        line = f"transforms run on the host, because the {NAME} executor has no FFT library"
        output = run(1, "device/resident", f"-case Pencils -host_transforms {not HAS_FFT} -transform_view")
        self.assertEqual(line in output, not HAS_FFT, output)
        options = f"-nodeaware {DEVICE} {ALL_KERNELS} -pc_type pencilpoisson -ksp_view".split()
        output = succeed(1, executable("ksp/ksp/tutorials/ex45"), "-dll_append", LIBRARY, *options)
        self.assertEqual(line in output, not HAS_FFT, output)

    @ONLY_CHECKING
    def test_nccl_stages_nothing_and_the_tuner_tries_it(self):
        self.assertEqual(
            number("bytes staged", run(2, "device/resident", "-case Pencils -nodeaware_transport nccl")), 0
        )
        for target in ("transposes", "halos"):
            tune = f"-case Pencils -dm_pencil_autotune -dm_pencil_autotune_for {target} -dm_pencil_autotune_view"
            self.assertIn(" nccl ", run(2, "device/resident", tune))
            self.assertNotIn(" nccl ", run(2, "device/resident", tune, environment={"CHECKING_DEVICES": "1"}))


class OptionalKernels(unittest.TestCase):
    """Those of -nodeaware_device_kernels."""

    def test_packed_products_and_residuals(self):
        run(1, "device/packed", f"-case Formats {ALL_KERNELS}")
        run(2, "device/packed", f"-case Formats {ALL_KERNELS} -nodeaware_allocator unified")
        run(1, "device/packed", "-case LargeMatrices -nodeaware_device_kernels packed")
        run(2, "device/packed", "-case Formats -nodeaware_device_kernels fused")

    def test_packed_copies_follow_changes(self):
        run(2, "mat/changes", ALL_KERNELS)
        run(2, "mat/corners", ALL_KERNELS)

    def test_the_view_names_the_formats(self):
        view = "-case Solve -mat_type distdiag -pc_type jacobi -ksp_view_mat ::ascii_info"
        self.assertRegex(run(1, "device/resident", f"{view} {ALL_KERNELS}"), "diagonal 100")
        self.assertNotRegex(run(1, "device/resident", f"{view} {ALL_KERNELS} -mat_distdiag_format csr"), "diagonal 100")

    def test_fused_vectors(self):
        run(2, "device/packed", "-case ManyVectors -nodeaware_device_kernels fused")
        check(2, "device/vectors", "-ours_nodeaware_executor", NAME, *ALL_KERNELS.split())

    def test_fused_smoothers(self):
        for layout, kernels in ((1, "fused"), (2, "fused,packed")):
            check(layout, "mat/smoothers", "-device", NAME, "-nodeaware_device_kernels", kernels)

    @ONLY_CHECKING
    def test_launches_waits_and_bytes(self):
        run(1, "device/packed", f"-case Work {ALL_KERNELS}")

    def test_tiled_copies(self):
        run(1, "pencil/random", f"-relays_copy -seeds 40 {ALL_KERNELS}")
        shape = "-dm_pencil_size 67,35,3 -dm_pencil_distributed_size 0"
        run(2, "pencil/random", f"-relays_copy -seeds 4 -first_seed 50 {shape} {ALL_KERNELS}")

    @needs_fftw
    def test_real_transforms_and_line_solves(self):
        run(1, "pencil/transforms", f"-seeds 60 {ALL_KERNELS}")
        run(2, "pencil/transforms", f"-seeds 40 -first_seed 100 {ALL_KERNELS}")
        run(2, "pencil/lines", f"-seeds 60 {ALL_KERNELS}")

    @needs_fftw
    def test_the_poisson_solver(self):
        run(2, "pencil/matrix_free", f"-seeds 60 -dm_pencil_fft_effort estimate {ALL_KERNELS}")
        run(1, "pencil/poisson", f"-seeds 150 -dm_mat_type distdiag {ALL_KERNELS}")
        run(2, "pencil/poisson", f"-seeds 100 -first_seed 300 -nodeaware {ALL_KERNELS}")

    @needs_fftw
    @needs_device_fft
    def test_a_step_of_channel_flow_copies_no_field(self):
        for layout in (1, 2):
            run(layout, "device/resident", f"-case ChannelStep {ALL_KERNELS}")


@ONLY_CHECKING
class Neighbours(unittest.TestCase):
    """PETSc, MPI and the program use the device too."""

    def test_petscs_stream_is_ordered_with_ours(self):
        for layout in (1, 2):
            run(layout, "device/petsc_vectors", "-case Streams -mat_type distdiag")

    def test_petscs_vector_is_read_during_a_transpose(self):
        run(2, "device/petsc_vectors", "-case ReadDuringTranspose")

    def test_a_change_of_type_finds_the_values_on_the_host(self):
        run(2, "device/petsc_vectors", "-case ChangeOfType -nodeaware")

    def test_the_device_is_the_programs_or_petscs_or_the_next_in_turn(self):
        def devices(options="", **environment):
            output = run(2, "device/resident", f"-case Aliases -nodeaware -info {options}", environment=environment)
            return sorted(re.findall(r"executor runs on device (\d+)", output))

        self.assertEqual(devices(), ["0", "1"])
        self.assertEqual(devices(CHECKING_CURRENT="5"), ["5", "5"])
        if "PETSC_HAVE_CUDA 1" in PETSC_CONFIGURATION:
            self.assertEqual(devices("-device_select_cuda 3"), ["3", "3"])
            self.assertEqual(devices(TORCHELASTIC_RUN_ID="run", LOCAL_RANK="4"), ["4", "4"])
        run(1, "device/troubles", "-case LateChoice -mat_type distdiag")

    def test_mpi_moves_while_a_stream_is_awaited(self):
        with tempfile.TemporaryDirectory() as folder:
            run(2, "device/troubles", "-case SendDuringWait -mat_type distdiag", directory=folder, timeout=30)

    def test_faults_of_the_link_are_errors(self):
        options = "-case FaultyLink -mat_type distdiag -nodeaware_transport nccl"
        for fault in ("post", "network"):
            run(2, "device/troubles", options, environment={"CHECKING_LINK_FAULT": fault}, timeout=30)

    def test_a_full_device_is_an_error_on_all_ranks(self):
        for layout, options in ((1, "-nodeaware"), (2, "-mat_type distdiag"), ("2+1", "-nodeaware")):
            run(layout, "device/troubles", f"-case FullInProduct {options}", timeout=30)
        run(3, "device/troubles", "-case FullInSum -nodeaware", timeout=30)
        run(2, "device/troubles", "-case FullInTranspose", timeout=30)


class Benchmark(unittest.TestCase):
    @needs_fftw
    @needs_device_fft
    def test_it_judges_and_advises(self):
        """On tiny problems, whose times mean nothing."""
        figures = gpu.measure_all(NAME, size=8)
        self.assertEqual(len(list(gpu.judge(figures))), len(gpu.TARGETS))
        even = {key: replace(figure, seconds=1) for key, figure in figures.items()}
        self.assertIn("-nodeaware_device_kernels none", list(gpu.advise(even)))
        faster = {
            key: replace(figure, seconds=1 if key[1] in ("none", "csr") else 0.5) for key, figure in figures.items()
        }
        self.assertIn("-nodeaware_device_kernels packed,fused,lines,tiled", list(gpu.advise(faster)))
        faster["small, long rows", "all"] = replace(figures["small, long rows", "all"], seconds=2)
        self.assertIn("-nodeaware_device_kernels fused,lines,tiled", list(gpu.advise(faster)))


class Refusals(unittest.TestCase):
    VIEW = "-case Solve -mat_type distdiag -pc_type jacobi -ksp_view_mat ::ascii_info -nodeaware_transport"

    @ONLY_CHECKING
    def test_a_transport_is_ruled_out_with_a_reason(self):
        output = run(2, "device/resident", f"{self.VIEW} nccl", environment={"CHECKING_DEVICES": "1"})
        self.assertIn("staged, because two ranks share a device", output)
        apart = f"{self.VIEW} nccl -nodeaware_group_size 1"
        self.assertIn("share a device", run(2, "device/resident", apart, environment={"CHECKING_DEVICES": "1"}))
        self.assertIn("between devices: nccl", run("1+1", "device/resident", f"{self.VIEW} nccl"))
        self.assertIn("staged, because this MPI", run(2, "device/resident", f"{self.VIEW} gpumpi"))

    @ONLY_CHECKING
    def test_unified_memory_needs_a_device_that_shares_it(self):
        options = f"{DEVICE} -case Pencils -nodeaware_allocator unified".split()
        output = refuse(2, program("device/resident"), *options, environment={"CHECKING_NO_UNIFIED": "1"})
        self.assertEqual(output.count("lets the host touch managed memory"), 1, output)

    def test_cuda_with_no_device_gives_one_error(self):
        options = ("-dll_append", LIBRARY, "-nodeaware_executor", "cuda")
        output = refuse(2, program("mat/solve"), *options, environment={"CUDA_VISIBLE_DEVICES": ""})
        self.assertEqual(output.count("-nodeaware_executor cuda cannot start"), 1, output)

    def test_an_executor_that_was_not_built_gives_one_error(self):
        with tempfile.TemporaryDirectory() as folder:
            for library in set(LIBRARY.parent.glob("libnodeaware*")) - set(LIBRARY.parent.glob("libnodeaware_*")):
                shutil.copy(library, folder, follow_symlinks=False)
            command = (2, executable("ksp/ksp/tutorials/ex2"), "-dll_append", Path(folder) / LIBRARY.name, "-nodeaware")
            for name, advice in (("sycl", "make SYCL="), ("hip", "make HIP=yes"), ("opencl", "cuda, hip or sycl")):
                output = refuse(*command, "-nodeaware_executor", name, timeout=30)
                self.assertEqual(output.count(f"-nodeaware_executor {name} cannot start"), 1, output)
                self.assertIn(advice, output)

    @ONLY_SYCL
    def test_sycl_with_no_device_gives_one_error(self):
        options = ("-dll_append", LIBRARY, *DEVICE.split())
        output = refuse(2, program("mat/solve"), *options, environment={"ONEAPI_DEVICE_SELECTOR": "!*:*"})
        self.assertEqual(output.count("sycl cannot start: no SYCL device was found"), 1, output)

    @ONLY_SYCL
    def test_sycl_stages_what_nccl_would_carry(self):
        self.assertIn("staged, because", run(2, "device/resident", f"{self.VIEW} nccl"))

    def test_a_back_end_between_devices_needs_one(self):
        output = refuse(2, program("device/resident"), "-case", "Pencils", "-dm_pencil_backend", "nccl")
        self.assertIn("needs -nodeaware_executor cuda", output)

    def test_the_core_needs_no_cuda(self):
        core = LIBRARY.with_name("libnodeaware-core.so")
        needed = subprocess.run(["readelf", "-d", core], capture_output=True, text=True, check=True).stdout
        self.assertIn("libpetsc", needed)
        self.assertNotRegex(needed, r"libcu|libnccl|libsycl")
