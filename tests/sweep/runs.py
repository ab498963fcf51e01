"""Runs a case, with stock PETSc or with the plugin, and keeps the result."""

import gzip
import json
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from compiler import executable, identity
from harness import BUILD, IS_MPICH, LIBRARY, ROOT
from store import digest, digest_of_files, writing

COMMON_OPTIONS = "-malloc_dump -check_pointer_intensity 0 -nox -nox_warning"
# Most cases spend more time in starting MPI than in PETSc.
QUICK_START = {
    "UCX_MEM_EVENTS": "no",
    "HWLOC_COMPONENTS": "-linuxio,-pci,-opencl,-x86",
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}
ONE_RANK = {
    "UCX_TLS": "self",
    "UCX_MODULES": "^ib,rdmacm,cma,cuda",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
# With a file for each rank, the order of the output does not depend on which rank prints first.
TO_OWN_FILE = ("sh", "-c", 'exec "$@" >"../rank-${PMI_RANK:-${PMIX_RANK:-0}}" 2>&1', "sh")


@dataclass(frozen=True)
class Run:
    status: int
    output: str
    timed_out: bool = False


def copy_inputs(case, folder):
    for name in case.files:
        path, copy = case.program.sources[0].parent / name, folder / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            shutil.copytree(path, copy)
        elif path.exists():
            shutil.copy(path, copy)


def execute(case, program, layout, options, timeout):
    environment = {**os.environ, **QUICK_START, "PETSC_OPTIONS": options, "LAUNCH_TIMEOUT": str(timeout)}
    environment.update(entry.split("=", 1) for entry in case.environment)
    if case.ranks == 1 and IS_MPICH:
        launcher = ["timeout", "--kill-after=5", str(timeout)]
        environment.update(ONE_RANK)
    else:
        launcher = [ROOT / "tests" / "launch", layout]
    with tempfile.TemporaryDirectory(prefix="sweep-") as name:
        folder = Path(name, "run")
        folder.mkdir()
        copy_inputs(case, folder)
        (folder / program.name).symlink_to(program)
        command = [*launcher, *TO_OWN_FILE, f"./{program.name}", *case.arguments]
        started = time.monotonic()
        result = subprocess.run(command, cwd=folder, env=environment, input=b"", capture_output=True, check=False)
        timed_out = result.returncode != 0 and time.monotonic() - started >= timeout
        files = [Path(name, f"rank-{rank}") for rank in range(case.ranks)]
        parts = [path.read_bytes() for path in files if path.exists()]
        if result.returncode:
            parts += [result.stdout, result.stderr]
    return Run(result.returncode, b"".join(parts).decode(errors="replace").replace(name, ".."), timed_out)


class Runner:
    def __init__(self, cache, plugin_options, nodes, timeout):
        self.cache, self.nodes, self.timeout = cache, nodes, timeout
        self.plugin_options = plugin_options
        self.library_version = digest_of_files(sorted(LIBRARY.parent.rglob("*")))

    def stock(self, case, attempt=0):
        """A failure may be the machine's, so it is tried again by the next sweep."""
        return self.run(case, f"stock-{attempt}", "", self.timeout, keeps=lambda run: run.status == 0)

    def plugin(self, case, further_options=""):
        """A crash is kept, so that a second sweep cannot pass by luck. A timeout may come from a busy machine."""
        switches = f"{self.plugin_options} {further_options}".strip()
        side = f"plugin-{digest(self.library_version, switches)}"
        shim = f",{BUILD}/tests/shims/format_used.so" if "-mat_distdiag_format" in switches else ""
        options = f"-dll_append {LIBRARY}{shim} {switches}"
        return self.run(case, side, options, 2 * self.timeout, keeps=lambda run: not run.timed_out)

    def run(self, case, side, options, timeout, keeps):
        layout = f"{case.ranks}%{min(self.nodes, case.ranks)}" if self.nodes > 1 else str(case.ranks)
        key = digest(identity(case.program), layout, case.arguments, case.environment, COMMON_OPTIONS)
        record = self.cache / "runs" / side / f"{key}.json.gz"
        if record.exists():
            return Run(**json.loads(gzip.decompress(record.read_bytes())))
        program = executable(case.program, self.cache)
        run = execute(case, program, layout, f"{COMMON_OPTIONS} {options}", round(timeout * case.patience))
        if keeps(run):
            with writing(record) as path:
                path.write_bytes(gzip.compress(json.dumps(vars(run)).encode(), compresslevel=1))
        return run
