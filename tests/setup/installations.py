"""What any installation must do, wherever it came from."""

import os
import re
import shutil
import subprocess

from harness import BUILD, ROOT, InFolder, describe, succeed

VERSION = re.search(r"^VERSION +:= (\S+)", (ROOT / "makefile").read_text(), re.MULTILINE)[1]
PEAK = "rank 1 reads 1 remote values\npeak 1.0000"
FOLDER = os.path.relpath(BUILD, ROOT) if ROOT in BUILD.parents else BUILD
KEPT = [f"--old-file={name}" for name in ("all", f"{FOLDER}/config.mk", f"{FOLDER}/fortran.mk")]
# Takes the build as it is, whatever PETSc the environment names.
MAKE = ("make", "-C", str(ROOT), *KEPT, f"BUILD={FOLDER}", "DESTDIR=")


def run(*words, environment=None, directory=None, timeout=300):
    """The standard output of a command that must exit with 0."""
    result = subprocess.run(
        [str(word) for word in words],
        env={**os.environ, **(environment or {})},
        cwd=directory,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
    )
    assert result.returncode == 0, describe(result)
    return result.stdout


class Installation(InFolder):
    def need(self, *programs):
        for name in programs:
            if not shutil.which(name):
                self.skipTest(f"{name} is not installed")

    def need_checkout(self):
        self.need("git")
        if not (ROOT / ".git").exists():
            self.skipTest("this is not a git checkout")

    def check_solver(self, prefix, environment=None):
        """Stock PETSc and the plugin take the same steps."""
        iterations = set()
        for kind, name in (("aij", "mpiaij"), ("distdiag", "mpiaijdistdiag")):
            options = ("-grid", 12, "-ksp_type", "cg", "-pc_type", "jacobi", "-mat_type", kind)
            output = succeed(2, prefix / "bin/nodeaware-solve", *options, environment=environment)
            self.assertRegex(output, rf"Matrix type: +{name}\n")
            self.assertRegex(output, r"Reason: +CONVERGED")
            iterations.add(re.search(r"Iterations: +(\d+)", output)[1])
        self.assertEqual(len(iterations), 1)
        options = ("-grid", 12, "-mat_type", "aij", "-nodeaware_report")
        command = (prefix / "bin/nodeaware-run", prefix / "bin/nodeaware-solve")
        self.assertIn("\nA x ", succeed(2, *command, *options, environment=environment))

    def check_cmake_project(self, prefix, environment=None):
        self.need("cmake", "pkg-config")
        build = self.folder / "consumer"
        run("cmake", "-S", ROOT / "tests/setup/consumer", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
        run("cmake", "--build", build)
        self.assertIn(f"libnodeaware.so.0 => {prefix}/lib/", run("ldd", build / "laplacian"))
        self.assertIn(PEAK, succeed(2, build / "laplacian", environment=environment))
