"""The Fortran and Python modules have all of the pencil headers."""

import re
import unittest

from harness import ROOT

HEADERS = "".join((ROOT / "include/nodeaware" / name).read_text() for name in ("dmpencil.h", "pencilsolvers.h"))
FUNCTIONS = set(re.findall(r"PETSC_EXTERN \w+ (\w+)\(", HEADERS))
ENUMS = {name: re.findall(r"\w+", body) for body, name in re.findall(r"enum {(.*?)} (\w+);", HEADERS, re.DOTALL)}
FORTRAN = "".join(path.read_text() for path in (ROOT / "bindings/fortran").glob("*.F90"))
PYTHON = "".join(path.read_text() for path in (ROOT / "bindings/python/nodeaware").glob("*.py"))


def arrays(*endings):
    return {f"DMPencilVec{verb}Array{ending}" for verb in ("Get", "Restore") for ending in endings}


def named(names):
    return {f"DMPencil{name}" for name in names.split()}


FORTRAN_BY_FOUR_INDICES = arrays("DOF", "DOFRead")
PYTHON_BY_VIEW = arrays("", "DOF", "DOFRead", "XYZ", "XYZRead")
PYTHON_BY_OPTIONS = named("SetDistribution SetMemoryOrder SetPadding SetBackends SetAutotune SetAutotuneEffort")
PYTHON_BY_GENERAL_FORM = named(
    "Create Transpose TransposeBegin TransposeEnd TransposeFields CreateTransform SolveLines SolveVaryingLines"
)


class Coverage(unittest.TestCase):
    def test_fortran_has_every_function(self):
        public = set(re.findall(r"\w+", " ".join(re.findall(r"^ *public ::(.*)", FORTRAN, re.MULTILINE))))
        self.assertEqual(FUNCTIONS - public, FORTRAN_BY_FOUR_INDICES)

    def test_python_has_every_function(self):
        called = set(re.findall(r'"(\w+)"', PYTHON))
        self.assertEqual(FUNCTIONS - called, PYTHON_BY_VIEW | PYTHON_BY_OPTIONS | PYTHON_BY_GENERAL_FORM)

    def test_fortran_has_every_enum(self):
        expected = {name: str(value) for names in ENUMS.values() for value, name in enumerate(names)}
        self.assertEqual(dict(re.findall(r"(DM_PENCIL_\w+) = (\d+)", FORTRAN)), expected)

    def test_python_has_every_enum(self):
        literals = [re.findall(r"\w+", body) for body in re.findall(r"= Literal\[([^]]*)\]", PYTHON)]
        for enum, names in ENUMS.items():
            self.assertIn([name.split("_", 3)[3].lower() for name in names], literals, enum)
