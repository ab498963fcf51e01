"""The include checker, on small made-up checkouts."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import ROOT

LAYERS = ("base", "kernels", "sparse", "node", "exchange", "pencil", "io")
MAT_HEADERS = ("plugins/mat/impl.h", "plugins/mat/factor/sor.h")
HEADERS = ("include/nodeaware.h", *MAT_HEADERS, "tests/support/check.h", *(f"src/{n}/{n}.h" for n in LAYERS))

ALLOWED = (
    ("plugins/mat/factor/a.c", '"mat/impl.h"'),
    ("plugins/mat/distdiag.c", '"mat/factor/sor.h"'),
    ("plugins/mat/a.c", '"sparse/sparse.h"'),
    ("plugins/mat/a.c", "<petsc/private/matimpl.h>"),
    ("src/pencil/a.c", '"node/node.h"'),
    ("src/sparse/a.c", '"kernels/kernels.h"'),
    ("src/sparse/a.c", '"base/base.h"'),
    ("src/sparse/a.c", "<petscmath.h>"),
    ("src/node/a.c", "<mpi.h>"),
    ("src/kernels/cpu/a.c", '"kernels/kernels.h"'),
    ("tutorials/a.c", "<nodeaware.h>"),
)
FORBIDDEN = (
    ("plugins/mat/a.c", '"mat/factor/sor.h"'),
    ("plugins/mat/products/a.c", '"mat/factor/sor.h"'),
    ("src/sparse/a.c", '"mat/impl.h"'),
    ("src/sparse/a.c", '"../../plugins/mat/impl.h"'),
    ("src/sparse/a.c", '"node/node.h"'),
    ("src/node/a.h", "<exchange/exchange.h>"),
    ("src/exchange/a.c", '"pencil/pencil.h"'),
    ("src/base/a.c", '"node/node.h"'),
    ("src/kernels/a.c", '"base/base.h"'),
    ("src/kernels/a.c", '"sparse/sparse.h"'),
    ("src/kernels/cpu/a.c", "<petscsys.h>"),
    ("src/device/cuda/a.cu", "<mpi.h>"),
    ("src/io/a.c", "<petscmat.h>"),
    ("src/io/a.c", "<nodeaware.h>"),
    ("src/pencil/a.c", "<petscdmda.h>"),
    ("src/base/a.h", "<petsc/private/vecimpl.h>"),
    ("src/base/a.h", "<petsc.h>"),
    ("plugins/a.c", '"support/check.h"'),
    ("include/a.h", '"base/base.h"'),
    ("tutorials/a.c", '"mat/impl.h"'),
)


def check_checkout(source, header):
    files = {**dict.fromkeys(HEADERS, ""), source: f"#include <stdio.h>\n  #  include {header}\n"}
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        command = [sys.executable, ROOT / "config" / "check-includes", root]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


class Includes(unittest.TestCase):
    def test_the_right_direction_passes(self):
        for source, header in ALLOWED:
            with self.subTest(source=source, header=header):
                result = check_checkout(source, header)
                self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_a_violation_is_reported_with_file_and_line(self):
        for source, header in FORBIDDEN:
            with self.subTest(source=source, header=header):
                result = check_checkout(source, header)
                self.assertEqual(result.returncode, 1)
                self.assertIn(f"{source}:2: includes {header[1:-1]}, but", result.stderr)

    def test_a_new_engine_needs_a_rule(self):
        result = check_checkout("src/unknown/a.c", "<math.h>")
        self.assertEqual(result.returncode, 1)
        self.assertIn("no rule for this directory", result.stderr)
