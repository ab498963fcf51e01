"""Installs the last commit from the archive, from a git URL and as a conda package, and uses it without its sources."""

import os
import shutil
import unittest

from harness import ROOT
from installations import VERSION, Installation, run

HOUR = 3600
# The inner make must not inherit BUILD and the like.
FRESH_MAKE = ("env", "-u", "MAKEFLAGS", "-u", "BUILD", "-u", "PETSC_ARCH", "make", f"--jobs={os.cpu_count()}")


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
