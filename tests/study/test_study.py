import unittest

from harness import program, refuse, succeed

SIMULATOR = program("study/simulate")


@unittest.skipUnless(SIMULATOR.exists(), "make study builds the simulator, with SimGrid")
class Study(unittest.TestCase):
    def test_virtual_ranks_send_what_emulated_nodes_do(self):
        options = ("-size", 26, "-node_size", 8)
        rows = [line.split(",") for line in succeed(1, SIMULATOR, "-ranks", 64, *options).splitlines()]
        simulated = [",".join(row[:6]) for row in rows if row[2] == "A"]
        self.assertGreaterEqual(len({row[4] for row in rows if row[1:3] == ["1", "A"]}), 3)
        self.assertEqual(succeed("8x8", program("study/emulated"), *options, timeout=300).splitlines(), simulated)

    def test_the_simulator_refuses_an_impossible_cluster(self):
        for option, value in (("-ranks", 96), ("-node_size", 0), ("-bandwidth", -1), ("-latency", 1e-9)):
            self.assertIn(option, refuse(1, SIMULATOR, option, value))
