"""Measuring the cost model, keeping it in a file, and trying the strategies where it is unsure."""

import re

from harness import InFolder, check

NAMES = ("latency", "message", "byte", "node_message", "node_byte", "twostep", "threestep", "copy_byte")
# Every strategy is predicted to take the same time.
UNSURE = "# nodeaware cost model 1\n" + "".join(f"-nodeaware_model_{name} {int(name == 'latency')}\n" for name in NAMES)


class ModelFile(InFolder):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "cost model"

    def multiply(self, products, *options, layout="2+2"):
        return check(layout, "sf/trial", "-products", products, "-nodeaware_model_file", self.path, *options)

    def measures(self):
        return bool(re.search(r"^NodeAwareMeasure +[1-9]", self.multiply(3, "-log_view"), re.MULTILINE))

    def test_only_the_first_run_measures(self):
        self.assertTrue(self.measures())
        self.assertEqual(re.findall(r"model_(\w+) \d", self.path.read_text()), list(NAMES))
        self.assertFalse(self.measures())

    def test_options_come_before_a_file_saved_on_windows(self):
        self.path.write_bytes(b"\xef\xbb\xbf" + UNSURE.replace("\n", "\r\n").encode())
        output = self.multiply(3, "-nodeaware_model_byte", 0.5, "-info", ":sys")
        self.assertIn("-nodeaware_model_latency 1\n", output)
        self.assertIn("-nodeaware_model_byte 0.5\n", output)

    def test_a_damaged_file_is_left_alone(self):
        for text in (UNSURE[:-9], UNSURE.replace("y 1", "y nan"), UNSURE.replace("model 1", "model 12")):
            self.path.write_text(text)
            self.assertTrue(self.measures())
            self.assertEqual(self.path.read_text(), text)

    def test_a_trial_keeps_the_products_and_all_ranks_agree(self):
        self.path.write_text(UNSURE)
        output = self.multiply(210, "-info", ":sys", layout="3+1+2")
        self.assertEqual(set(re.findall(r"In a trial, (\w+)", output)), {"standard", "twostep", "threestep"})
        winners = [re.findall(rf"\[{rank}\].*The trial gives (\w+)", output) for rank in range(6)]
        self.assertEqual(len(winners[0]), 2)
        self.assertEqual(winners, 6 * winners[:1])

    def test_a_matrix_may_be_destroyed_during_its_trial(self):
        self.path.write_text(UNSURE)
        self.assertNotIn("The trial gives", self.multiply(110, "-info", ":sys"))

    def test_a_model_given_in_full_is_not_doubted(self):
        self.assertNotIn("trial", re.sub(r"\S*sf/trial", "", self.multiply(210, "-info", ":sys", *UNSURE.split()[5:])))
