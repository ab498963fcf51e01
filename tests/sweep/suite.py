"""The cases of PETSc's suite that this PETSc can run, in the order in which the sweep takes them."""

import itertools
import operator
import os
import re
import shlex
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from blocks import build_fields, expand_loops, parse, tests_of
from harness import PETSC_CONFIGURATION, petsc_header

LANGUAGES = (".c", ".cxx", ".F90")
MACROS = dict(re.findall(r"#define (\w+) *(.*)", PETSC_CONFIGURATION + petsc_header("petscpkg_version.h")))
INDEX_BITS = 64 if "PETSC_USE_64BIT_INDICES" in MACROS else 32
PRECISION_BITS = next(
    (bits for name, bits in (("SINGLE", 32), ("__FLOAT128", 128)) if f"PETSC_USE_REAL_{name}" in MACROS), 64
)
OPTIONS_THAT_CONNECT = re.compile(r"socket|saws|glvis|://|pyvista|debugger|emacs", re.IGNORECASE)
CODE_THAT_CONNECTS = re.compile(r'ViewerSocket|VIEWER_?SOCKET|OpenSocket|SAWs|["\'](https?|ftp)://')


@dataclass(frozen=True)
class Program:
    suite: Path  # PETSc's src
    name: str  # under that
    sources: tuple


@dataclass(frozen=True)
class Case:
    program: Program
    ranks: int
    arguments: tuple
    environment: tuple  # NAME=VALUE
    files: tuple  # copied from the program's folder to that of the run
    filter: str  # the shell command through which PETSc's own harness passes the output
    recorded: Path  # the output that PETSc ships, after the filter; it may be missing
    patience: float  # a factor on the time limit
    name: str


def is_met(requirement):
    if requirement.startswith("!"):
        return not is_met(requirement[1:])
    if match := re.fullmatch(r"defined\((\w+)\)", requirement):
        return match[1] in MACROS
    if match := re.fullmatch(r"(?:PETSC_PKG_)?(\w+_VERSION)_(EQ|L[TE]|G[TE])\(([\d,]+)\)", requirement.upper()):
        found = [int(MACROS.get(f"PETSC_PKG_{match[1]}_{part}", -1)) for part in ("MAJOR", "MINOR", "SUBMINOR")]
        return found[0] >= 0 and getattr(operator, match[2].lower())(found, [int(part) for part in match[3].split(",")])
    if requirement == "datafilespath":
        return bool(os.environ.get("DATAFILESPATH"))
    sizes = (f"int{INDEX_BITS}", f"long{8 * int(MACROS['PETSC_SIZEOF_LONG'])}")
    kinds = ("USE",) if requirement in ("complex", "debug") else ("HAVE", "USE_REAL")
    return requirement in sizes or any(f"PETSC_{kind}_{requirement.upper()}" in MACROS for kind in kinds)


class Suite:
    def __init__(self, folder):
        """The folder is PETSc's src, in its source or among its installed examples."""
        self.folder = folder
        self.left_out = Counter()
        root = next((parent for parent in folder.parents if (parent / "share/petsc/datafiles").is_dir()), folder.parent)
        self.variables = {
            "PETSC_DIR": str(root),
            "wPETSC_DIR": str(root),
            "DATAFILESPATH": os.environ.get("DATAFILESPATH"),
            "PETSC_INDEX_SIZE": str(INDEX_BITS),
            "PETSC_SCALAR_SIZE": str(PRECISION_BITS),
        }

    def substitute(self, text):
        return re.sub(r"(?:\$\{?|@)(\w+)[}@]?", lambda match: self.variables.get(match[1]) or match[0], text)

    def obstacle(self, source, connects, fields):
        """Why a test cannot be run, if it cannot."""
        files = (source.parent / name for name in fields.get("localrunfiles", "").split())
        stored = [re.findall(r"(?m)^\s*-.*", path.read_text(errors="replace")) for path in files if path.is_file()]
        if "TODO" in fields:
            return "PETSc marks them as broken"
        if not all(map(is_met, fields.get("requires", "").replace(",", " ").split())):
            return "they need another PETSc, or DATAFILESPATH"
        if source.suffix == ".F90" and not os.environ.get("PETSC_FC"):
            return "there is no Fortran compiler for this PETSc"
        options = " ".join([fields.get("args", ""), *itertools.chain(*stored)])
        if connects or OPTIONS_THAT_CONNECT.search(options):
            return "they may open a socket or a URL"
        if re.search(r'[$`]| "$', self.substitute(fields.get("args", ""))):
            return "their arguments need a shell"
        return None

    def variants(self, program, fields):
        # A few tests send their output to a file. It is better compared.
        arguments = re.sub(r">\s*\S+\.tmp 2>&1", "", fields.get("args", ""))
        main = program.sources[0]
        recorded = fields.get("output_file", f"output/{main.stem}_{fields.get('suffix', '1').replace(' ', '_')}.out")
        for ranks, each in itertools.product(expand_loops(fields.get("nsize", "1")), expand_loops(arguments)):
            yield Case(
                program,
                int(ranks),
                tuple(shlex.split(self.substitute(each))),
                tuple(shlex.split(fields.get("env", ""))),
                tuple(fields.get("localrunfiles", "").split()),
                fields.get("filter", "").removeprefix("Error:"),
                main.parent / recorded,
                max(1.0, float(fields.get("timeoutfactor", 1))),
                f"{program.name} -n {ranks} {each}".strip(),
            )

    def tests(self, source):
        """For each test of a program, its cases."""
        text = source.read_text(errors="replace")
        top = parse(text)
        connects = top.children and CODE_THAT_CONNECTS.search(text)
        build = build_fields(top)
        others = (source.parent / name for name in build.get("depends", "").split())
        others = [path for path in others if path.suffix == source.suffix and ".kokkos" not in path.name]
        program = Program(self.folder, str(source.relative_to(self.folder)), (source, *others))
        for fields in tests_of(top):
            if obstacle := self.obstacle(source, connects, build) or self.obstacle(source, connects, fields):
                self.left_out[obstacle] += 1
            else:
                yield list(self.variants(program, fields))

    def cases(self):
        """One case of each program, then one of each other test, then the other values of the loops."""
        firsts, tests, loops = [], [], []
        for source in sorted(path for path in self.folder.rglob("*") if path.suffix in LANGUAGES):
            if own := [sorted(test, key=preference) for test in self.tests(source)]:
                own.sort(key=lambda test: preference(test[0]))
                firsts.append(own[0][0])
                tests.append([test[0] for test in own[1:]])
                loops += [test[1:] for test in own]
        ordered = [*firsts, *in_turn(tests), *in_turn(loops)]
        return list({(case.name, case.environment): case for case in ordered}.values())


def preference(case):
    """A few ranks show the most for their cost. Otherwise the order is arbitrary, but always the same."""
    return not 2 <= case.ranks <= 4, zlib.crc32(case.name.encode())


def in_turn(lists):
    return [case for turn in itertools.zip_longest(*lists) for case in turn if case]
