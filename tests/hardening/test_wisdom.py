import re
import unittest

import harness
from listing import HAS_FFTW, try_options


@unittest.skipUnless(HAS_FFTW, "needs FFTW")
class Wisdom(harness.InFolder):
    def test_damaged_wisdom_is_left_alone_and_sound_wisdom_is_used(self):
        """FFTW itself aborts on these."""
        sound = self.folder / "sound"
        try_options([("UseTransforms", f"-dm_pencil_fft_wisdom {sound}")])
        header, plans = sound.read_text().split("\n", 1)
        damaged = {
            self.folder / f"damaged{number}": header + "\n" + re.sub(old, new, plans, count=1)
            for number, (old, new) in enumerate(
                [
                    (r"#x\w+", "#x100000"),
                    (r"#x\w+", "#xzzzzz"),
                    (r"#x\w+ #x\w+", "#x0 #x-1"),
                    (r"\(\S+ \d+ (#x\w+ #x\w+) #x0", r"(TIMEOUT 0 \1 #x200"),
                ]
            )
        }
        for path, text in damaged.items():
            path.write_text(text)
        # Wisdom that was read is written anew, without the blank line.
        sound.write_text(f"{header}\n\n{plans}")
        results = try_options([("UseTransforms", f"-dm_pencil_fft_wisdom {path}") for path in (*damaged, sound)])
        self.assertEqual({verdict for _, verdict in results}, {"accepted"})
        self.assertEqual({path: path.read_text() for path in damaged}, damaged)
        self.assertNotIn("\n\n", sound.read_text())
