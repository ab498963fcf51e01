"""The examples in docs/ work as they are printed. test_manual.py runs those of the README.

A fenced block names its language, unless it only shows output or a formula.

- The `sh` blocks of each section run as one script, which must succeed and leave no PETSc option unused. It runs on
  two ranks, in a folder that looks like the checkout and has the placeholders of `prepare()`. A block is left out if
  it has a word of NOT_HERE.
- A block of code whose first line is a comment with a file name is a whole program. It is saved under that name, and
  an `sh` block of its section must use it.
- Any other block of code is an excerpt, apart from indentation, of a file that its page links to and that is built
  and run elsewhere. A comment with three dots stands for omitted lines.
"""

import os
import re
import shlex
import shutil
import sys
import unittest

from harness import BUILD, LIBRARY, ROOT, program
from installations import MAKE, Installation, run

sys.path.append(str(ROOT / "tests/languages"))
from languages import HAS_FFTW, PETSC_PREFIX, python

PAGES = sorted(ROOT.glob("docs/*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# They need a batch system, a package registry, a GPU, or hours.
NOT_HERE = re.compile(r"\b(srun|pip install|rattler-build|cuda|SYCL|test-sycl|make sweep|make study)\b")
FILE_NAME = re.compile(r"(?:/\*|#|!) (\w+\.\w+)(?: \*/)?\n")
OMISSION = re.compile(r"^ *(?:/\*|#|!) \.\.\.(?: \*/)?\n", re.MULTILINE)
# The first two words after mpiexec are "-n RANKS". It is a file, since nodeaware-run uses no shell.
MPIEXEC = '#!/bin/bash\nexec tests/launch 2 "${@:3}" -options_left\n'
STAND_INS = f"""
make() {{ command {shlex.join(MAKE)} "$@"; }}
mpicc() {{ command $PETSC_CC "$@"; }}
mpifort() {{ command $PETSC_FC "$@"; }}
PATH=$PWD/commands:$PWD/build/bin:$PATH
"""


def sections(page):
    """Each section's title, with the language and text of its blocks."""
    found, text = {}, page.read_text()
    for block in BLOCK.finditer(text):
        title = re.findall(r"^#+ (.*)", BLOCK.sub("", text[: block.start()]), re.MULTILINE)[-1]
        found.setdefault(title, []).append(block.groups())
    return found


def script_of(blocks):
    return "".join(text for language, text in blocks if language == "sh" and not NOT_HERE.search(text))


def code_of(blocks):
    return [text for language, text in blocks if language not in ("", "sh")]


def unindented(text):
    return "\n" + re.sub(r"(?m)^ +", "", text)


class Code(unittest.TestCase):
    def test_programs_are_used_and_excerpts_match_their_files(self):
        for page in PAGES:
            linked = [page.parent / path for path in re.findall(r"\]\((\.\./[^)#]*)\)", page.read_text())]
            sources = [unindented(path.read_text()) for path in linked if path.is_file()]
            for title, blocks in sections(page).items():
                for code in code_of(blocks):
                    if name := FILE_NAME.match(code):
                        self.assertIn(name[1], script_of(blocks), f"{page.name}, {title}")
                        continue
                    parts = [unindented(part) for part in OMISSION.split(code)]
                    matches = [source for source in sources if all(part in source for part in parts)]
                    self.assertTrue(matches, f"{page.name} links to no file that has\n{code}")

    def test_no_example_hides_in_an_indented_block(self):
        for page in PAGES:
            self.assertNotRegex(BLOCK.sub("```", page.read_text()), r"\n\n    ", page.name)


class Commands(Installation):
    def prepare(self, script):
        """`/path/to` and `$HOME` are the folder. `app` and `app.py` know nothing of nodeaware."""
        links = {
            "build": BUILD,
            "libnodeaware.so": LIBRARY,
            "petsc": PETSC_PREFIX,
            "tests": ROOT / "tests",
            "tutorials": ROOT / "tutorials",
            "app.py": ROOT / "tests/languages/solve.py",
        }
        for name, target in links.items():
            (self.folder / name).symlink_to(target)
        (self.folder / "app").write_text(f'#!/bin/sh\nexec {shlex.quote(str(program("mat/solve")))} -dof 1 "$@"\n')
        (self.folder / "app").chmod(0o755)
        (self.folder / "commands").mkdir()
        (self.folder / "commands/mpiexec").write_text(MPIEXEC)
        (self.folder / "commands/mpiexec").chmod(0o755)
        banner = "%%MatrixMarket matrix array real general\n"
        (self.folder / "A.mtx").write_text(f"{banner}2 2\n2\n-1\n-1\n2\n")
        (self.folder / "b.mtx").write_text(f"{banner}2 1\n1\n0\n")
        if "pkg-config" in script:
            self.need("pkg-config")
            run(*MAKE, f"PREFIX={self.folder}/.local", "install")
        if " python " in script:
            script = script.replace(" python ", f" {shlex.quote(str(python()))} ")
        return script.replace("/path/to", str(self.folder)).replace("$HOME", str(self.folder))

    def check_section(self, blocks):
        script = script_of(blocks)
        if not HAS_FFTW and re.search("fft|pencilpoisson|derivatives|pressure", script):
            self.skipTest("the library was built without FFTW")
        if "mpifort" in script and not os.environ["PETSC_FC"]:
            self.skipTest(os.environ["NO_FORTRAN"])
        for code in code_of(blocks):
            if name := FILE_NAME.match(code):
                (self.folder / name[1]).write_text(code)
        settings = {"PKG_CONFIG_PATH": f"{self.folder}/.local/lib/pkgconfig", "PYTHONDONTWRITEBYTECODE": "1"}
        settings["MPIEXEC"] = shutil.which(os.environ["MPIEXEC"])
        command = ("bash", "-e", "-o", "pipefail", "-c", STAND_INS + self.prepare(script))
        self.assertNotIn("Option left", run(*command, environment=settings, directory=self.folder))


for each_page in PAGES:
    for each_title, its_blocks in sections(each_page).items():
        if script_of(its_blocks):
            test_name = re.sub(r"\W+", "_", f"test_{each_page.stem}_{each_title}").lower()
            setattr(Commands, test_name, lambda self, blocks=its_blocks: self.check_section(blocks))
