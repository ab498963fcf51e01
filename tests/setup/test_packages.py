"""Installs the last commit from the archive, from a git URL, with pip and with conda, and uses it without sources."""

import os
import shutil
import sys
import unittest

from harness import ROOT
from installations import VERSION, Installation, run

HOUR = 3600
# The inner make must not inherit BUILD and the like.
FRESH = ("env", "-u", "MAKEFLAGS", "-u", "BUILD", "-u", "PETSC_ARCH")
FRESH_MAKE = (*FRESH, "make", f"--jobs={os.cpu_count()}")


@unittest.skipUnless(os.environ.get("TEST_PACKAGES"), "slow; make test-packages runs it")
class Packages(Installation):
    def clone(self):
        self.need_checkout()
        run("git", "clone", "--quiet", ROOT.as_uri(), self.folder / "clone")
        return self.folder / "clone"

    def check_sources(self, sources):
        prefix = self.folder / "prefix"
        settings = (f"PETSC_DIR={os.environ['PETSC_PREFIX']}", f"PREFIX={prefix}", "CUDA=no")
        launcher = {"DEMO_GRID": "20", "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        output = run(*FRESH_MAKE, "demo", "install", *settings, environment=launcher, directory=sources, timeout=HOUR)
        self.assertRegex(output, r"Reason +CONVERGED\S+ +CONVERGED")
        shutil.rmtree(sources)
        self.check_solver(prefix)
        self.check_cmake_project(prefix)

    def test_from_a_git_url(self):
        self.check_sources(self.clone())

    def test_from_the_archive(self):
        clone = self.clone()
        run(*FRESH_MAKE, "dist", directory=clone)
        run("tar", "xf", clone / f"build/nodeaware-{VERSION}.tar.gz", directory=self.folder)
        shutil.rmtree(clone)
        self.check_sources(self.folder / f"nodeaware-{VERSION}")

    def test_with_pip_from_a_git_url_for_the_petsc_of_petsc_dir(self):
        clone, prefix = self.clone(), self.folder / "an environment"
        run(sys.executable, "-m", "venv", prefix)
        petsc = {"PETSC_DIR": os.environ["PETSC_PREFIX"], "CUDA": "no"}
        run(*FRESH, prefix / "bin/pip", "install", f"git+{clone.as_uri()}", environment=petsc, timeout=HOUR)
        shutil.rmtree(clone)
        self.check_solver(prefix)

    def test_with_pip_beside_dolfinx(self):
        self.need("micromamba")
        clone, prefix, dolfinx = self.clone(), self.folder / "prefix", ROOT / ".cache/dolfinx"
        run(ROOT / "config/create-environment", dolfinx, "fenics-dolfinx=0.11", "mpich", "petsc=*=real*", timeout=HOUR)
        inside = (*FRESH, "-u", "PETSC_DIR", "CUDA=no", "micromamba", "run", "--prefix", dolfinx)
        run(*inside, "python", "-m", "venv", "--system-site-packages", prefix)
        run(*inside, prefix / "bin/pip", "install", ".", directory=clone, timeout=HOUR)
        shutil.rmtree(clone)
        python, tutorial = ("mpiexec", "-n", 2, prefix / "bin/python"), ROOT / "tutorials/dolfinx_heat.py"
        output = run(*inside, prefix / "bin/nodeaware-run", "--compare", *python, tutorial, 8)
        self.assertRegex(output, r"Iterations +(\d+) +\1\n(.*\n)+Output +(identical|agree)")
        script = f"import nodeaware, runpy; nodeaware.enable(); runpy.run_path({str(tutorial)!r})"
        output = run(*inside, *python, "-c", script, 8, environment={"PETSC_OPTIONS": "-nodeaware_report"})
        self.assertRegex(output, r"\nA x +4913 ")

    def test_from_the_conda_package(self):
        self.need("micromamba")
        clone, channel, prefix = self.clone(), self.folder / "channel", self.folder / "prefix"
        tools = ROOT / ".cache/rattler-build"
        run(ROOT / "config/create-environment", tools, "rattler-build", timeout=HOUR)
        build = (tools / "bin/rattler-build", "build", "--recipe", "config/recipe", "--channel", "conda-forge")
        path = {"PATH": f"{tools}/bin:{os.environ['PATH']}"}
        run(*build, "--output-dir", channel, environment=path, directory=clone, timeout=HOUR)
        shutil.rmtree(clone)
        channels = ("--override-channels", "--channel", channel.as_uri(), "--channel", "conda-forge")
        run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channels, "nodeaware", timeout=HOUR)
        shutil.rmtree(channel)
        launcher = {"MPIEXEC": str(prefix / "bin/mpiexec")}
        self.check_solver(prefix, launcher)
        self.check_cmake_project(prefix, launcher)
