"""The C tutorials on pencils give the right answers, and the same ones under every layout."""

import math
import re
import struct
import unittest

from harness import BUILD, InFolder, succeed

HAS_FFTW = "-DNODEAWARE_FFTW" in (BUILD / "config.mk").read_text()
needs_fftw = unittest.skipUnless(HAS_FFTW, "the library was built without FFTW")
QUICKLY = ("-dm_pencil_fft_effort", "estimate")
# Each has several settings, to keep the runs few.
LAYOUTS = (
    (1, {"order_x": "2,1,0", "order_y": "0,2,1", "order_z": "1,0,2"}),
    (2, {"axis_contiguous": 1, "process_grid": "2,1", "halo_width": 2}),
    (2, {"padding": "1,2,3", "process_grid": "1,2", "distributed_size": "5,7,6"}),
    (2, {"order_x": "1,2,0", "order_y": "2,0,1", "order_z": "2,1,0", "padding": 1, "remainder_last": 1}),
    (4, {"process_grid": "2,2", "column_major": 1, "remainder_last": 1}),
)
ROUGH_CHANNEL = ("-dm_pencil_size", "12,9,11", "-amplitude", 1, "-viscosity", 0.01)


def tutorial(name):
    return BUILD / "tutorials" / name


class Layouts(unittest.TestCase):
    def expect_the_same_numbers(self, name, *options):
        def numbers(ranks, settings):
            words = [word for key, value in settings.items() for word in (f"-dm_pencil_{key}", value)]
            output = succeed(ranks, tutorial(name), *options, *words)
            return [float(number) for number in re.findall(r"\d+\.\d+(?:e[-+]\d+)?", output)]

        expected = numbers(1, {})
        self.assertTrue(expected)
        for ranks, settings in LAYOUTS:
            with self.subTest(**settings):
                found = numbers(ranks, settings)
                self.assertEqual(len(found), len(expected))
                for one, other in zip(found, expected):
                    self.assertAlmostEqual(one, other, places=9)

    def test_heat(self):
        self.expect_the_same_numbers("heat_adi")

    @needs_fftw
    def test_the_channel(self):
        self.expect_the_same_numbers("channel", *QUICKLY, *ROUGH_CHANNEL, "-steps", 10)

    @needs_fftw
    def test_the_vortex(self):
        short = ("-three_dimensional", "-dm_pencil_size", "12,9,11", "-ts_max_time", 0.1)
        self.expect_the_same_numbers("taylor_green", *QUICKLY, *short)


class Answers(InFolder):
    def test_heat_decays_at_the_exact_rate(self):
        self.assertLess(float(succeed(2, tutorial("heat_adi")).split()[-1]), 2e-3)

    def energies(self, ranks, *options):
        output = succeed(ranks, tutorial("taylor_green"), *QUICKLY, *options)
        return [float(number) for number in re.findall(r"0\.\d{10}", output)]

    @needs_fftw
    def test_the_vortex_decays_exactly_and_restarts(self):
        self.assertAlmostEqual(*self.energies(2), places=9)
        path = self.folder / "state"
        self.energies(2, "-three_dimensional", "-ts_max_time", 0.5, "-save", path)
        self.assertAlmostEqual(
            self.energies(3, "-restart", path)[0], self.energies(1, "-three_dimensional")[0], places=9
        )


@needs_fftw
class Channel(InFolder):
    def flow(self, ranks, *options):
        """The rows of the profiles, the energy and the largest divergence."""
        _, *rows, last = succeed(ranks, tutorial("channel"), *QUICKLY, *options).splitlines()
        energy, divergence = re.search(r"energy (\S+), largest divergence (\S+)", last).groups()
        return [[float(word) for word in row.split()] for row in rows], float(energy), float(divergence)

    def test_it_reaches_poiseuille_flow_at_second_order(self):
        def error(cells):
            from_rest = ("-centre_velocity", 0, "-viscosity", 1, "-dt", 0.02, "-steps", 400)
            rows, _, _ = self.flow(1, "-dm_pencil_size", f"3,{cells},2", *from_rest)
            return max(abs(u - (1 - y * y)) for y, u, *_ in rows)

        coarse, fine = error(16), error(32)
        self.assertLess(fine, 3e-3)
        self.assertAlmostEqual(math.log2(coarse / fine), 2, delta=0.1)

    def test_a_wave_decays_as_the_stokes_eigenmode(self):
        # The slowest mode has v = cos(m y) / cos(m) - cosh(k y) / cosh(k), whose second term is due to the pressure.
        # No slip needs m tan m = -k tanh k, and the rate is k^2 + m^2. This k is that of the discrete Laplacian.
        k = math.hypot(*(2 * math.sin(math.pi / 8) / (length / 8) for length in (2 * math.pi, math.pi)))
        m = 2.5
        for _ in range(50):
            m = math.pi - math.atan(k * math.tanh(k) / m)
        still = ("-centre_velocity", 0, "-forcing", 0, "-amplitude", 1e-6, "-viscosity", 1, "-dt", 0.002)
        early, late = (self.flow(1, "-dm_pencil_size", "8,64,8", *still, "-steps", steps)[1] for steps in (200, 250))
        self.assertAlmostEqual(math.log(early / late) / (2 * 50 * 0.002) / (k * k + m * m), 1, delta=2e-3)

    def test_advection_conserves_energy_and_mass(self):
        inviscid = (*ROUGH_CHANNEL, "-viscosity", 0, "-dt", 0.002)
        first_rows, first_energy, _ = self.flow(1, *inviscid, "-steps", 0)
        rows, energy, divergence = self.flow(2, *inviscid, "-steps", 250)
        self.assertGreater(max(abs(now[1] - first[1]) for now, first in zip(rows, first_rows)), 0.01)
        self.assertAlmostEqual(energy / first_energy, 1, delta=1e-5)
        self.assertLess(divergence, 1e-12)

    def test_it_restarts_on_other_ranks_and_writes_a_slice(self):
        state = self.folder / "state"
        self.flow(2, *ROUGH_CHANNEL, "-steps", 5, "-save", state)
        planes = []
        for ranks, *options in ((1, "-steps", 10), (3, "-steps", 5, "-restart", state)):
            path = self.folder / f"slice{ranks}"
            self.flow(ranks, *ROUGH_CHANNEL, *options, "-slice", path)
            # The end of the file holds values, whatever the size of its integers.
            planes.append(struct.unpack(f">{12 * 9}d", path.read_bytes()[-8 * 12 * 9 :]))
        self.assertGreater(max(planes[0]), 0.5)
        for unbroken, restarted in zip(*planes):
            self.assertAlmostEqual(unbroken, restarted, places=12)
