"""The C tutorials on pencils give the right answers, and the same ones under every layout."""

import re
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
    def test_the_vortex(self):
        short = ("-three_dimensional", "-dm_pencil_size", "12,9,11", "-ts_max_time", 0.1)
        self.expect_the_same_numbers("taylor_green", *QUICKLY, *short)


class Answers(InFolder):
    @needs_fftw
    def test_the_channel_converges_at_second_order(self):
        orders = re.findall(r"order (\S+)", succeed(2, tutorial("channel")))
        self.assertEqual([round(float(order), 1) for order in orders][1:], [2.0])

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
