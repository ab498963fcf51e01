import re
import unittest

import harness

# They have no argument that can be wrong.
NEVER_REFUSE = {"NodeAwareInitializePackage", "NodeAwareEnable", "NodeAwareGetDeviceTraffic"}


class Arguments(unittest.TestCase):
    def test_every_public_function_refuses_bad_arguments(self):
        headers = "".join(path.read_text() for path in (harness.ROOT / "include").rglob("*.h"))
        functions = set(re.findall(r"PETSC_EXTERN PetscErrorCode\s+(\w+)\(", headers))
        output = harness.check(3, "hardening/arguments", timeout=60)
        self.assertEqual(functions - set(re.findall(r"^refused (\w+)\(", output, re.MULTILINE)), NEVER_REFUSE)
