"""No PETSc that the tests can install has single precision, so its kernels are tested without one."""

import subprocess
import unittest
from pathlib import Path

from harness import ROOT, InFolder, describe

FLAGS = set(Path("/proc/cpuinfo").read_text().split())
KERNELS = ROOT / "src/kernels"
SOURCES = (
    ROOT / "tests/hardening/standalone/numbers.c",
    *(KERNELS / "reference").glob("*.c"),
    *(KERNELS / "cpu" / name for name in ("cpu.c", "threaded.c", "x86/slices_avx2.c")),
)


@unittest.skipUnless({"avx2", "fma"} <= FLAGS, "the processor lacks AVX2")
class OtherNumbers(InFolder):
    def test_their_products_are_vectorised_and_keep_the_bits(self):
        program = self.folder / "numbers"
        for numbers in (["SINGLE"], ["COMPLEX"], ["SINGLE", "COMPLEX"]):
            options = ["-mavx2", "-ffp-contract=off", "-pthread", *(f"-DNODEAWARE_{word}" for word in numbers)]
            for command in (["cc", f"-I{ROOT}/src", *options, *map(str, SOURCES), "-o", str(program)], [str(program)]):
                result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
                self.assertEqual(result.returncode, 0, describe(result))
            self.assertEqual(result.stdout, "AVX2 agrees\n")
