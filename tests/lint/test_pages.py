"""The checker of manual pages, and the HTML that is made from them, on small made-up checkouts."""

import html
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, describe

SPHINX = ROOT / os.environ.get("DOCS_ENVIRONMENT", ".cache/docs") / "bin/sphinx-build"
ODD_TEXT = r"<b> &amp; @ref \n *a* _b_ -- [c](d) $e$ {f} # |"

HEADER = """\
/* DMPENCIL: a grid. */
#define DMPENCIL    "pencil"
#define DMSEQPENCIL "seqpencil"

/*E
  DMPencilColor - A colour

  Values:
+ `DM_PENCIL_RED`  - red
- `DM_PENCIL_BLUE` - blue

  Level: advanced

.seealso: `DMSEQPENCIL`
E*/
typedef enum {
  DM_PENCIL_RED, /* first, always */
  DM_PENCIL_BLUE
} DMPencilColor;

PETSC_EXTERN const char *const DMPencilColors[];
PETSC_EXTERN PetscErrorCode DMPencilPaint(DM, const PetscInt[3],
                                          const char *[]);
"""
SOURCE = f"""\
static const char *option = "-dm_pencil_color";

/*MC
  DMPENCIL - "pencil", a grid whose options start with -dm_pencil_

  Level: intermediate

.seealso: `DMPencilPaint()`
M*/

/*@C
  DMPencilPaint - Paints a point

  Not Collective

  Input Parameters:
+ dm    - the `DM`
- point - its indices,
          on two lines

  Output Parameter:
. name - the name of the colour

  Options Database Key:
. -dm_pencil_color <red,blue> - the colour

  Level: beginner

  Note:
  {ODD_TEXT}
.vb
  if (a < b && *c) return;
.ve

.seealso: `DMPENCIL`, `DMSetUp()`,
          `DM_PENCIL_BLUE`
@*/
PetscErrorCode DMPencilPaint(DM dm, const PetscInt point[3],
                             const char *name[])
{{
}}
"""
FILES = {
    "include/a.h": HEADER,
    "plugins/a.c": SOURCE,
    "README.md": "# Start\n\n[Use](docs/use.md#painting)\n",
    "docs/use.md": "# Use\n\n## Painting\n\nCall `DMPencilPaint()`, as in [the source](../plugins/a.c).\n",
}

# What is replaced, by what, and the complaint.
FAULTS = (
    ("/*@C", "/*", "include/a.h:22: DMPencilPaint has no manual page"),
    ("/*MC", "/*", "include/a.h:2: DMPENCIL has no manual page"),
    ("/*E", "/*", "include/a.h:16: DMPencilColor has no manual page"),
    ("} DMPencilColor;", "} DMPencilColor;\ntypedef struct {int a;} DMPencilPair;", "DMPencilPair has no manual page"),
    ("DMPencilPaint - ", "DMPencilDraw - ", "plugins/a.c:11: DMPencilDraw has a page already, or no public header"),
    (" - Paints a point", "", 'does not start with "Name - summary"'),
    ("  Not Collective\n\n", "", "plugins/a.c:11: the page of DMPencilPaint does not say, after its summary, whether"),
    ("@*/\n", "@*/\nstatic int other;\n", "is not right above the function's definition"),
    ("+ dm    - the `DM`\n", "", "does not list the parameter dm"),
    ("- point - ", "- place - ", "does not list the parameter point"),
    ("  Output Parameter:", "  Result:", "does not list the parameter name"),
    (". name - ", ". size - the size\n. name - ", "lists size, which is no parameter"),
    ("- `DM_PENCIL_BLUE` - blue\n", "", "does not list the value DM_PENCIL_BLUE"),
    ("  Level: beginner\n\n", "", "DMPencilPaint has no Level"),
    ("Level: intermediate", "Level: easy", "DMPENCIL has no Level"),
    (".seealso: `DMSEQPENCIL`\n", "", "DMPencilColor has no .seealso"),
    ("          `DM_PENCIL_BLUE`", "          `DM_PENCIL_GREEN`", "refers to DM_PENCIL_GREEN, which no public header"),
    ("on two lines", "from `DMPencilGone()`", "refers to DMPencilGone, which no public header"),
    ("-dm_pencil_color <", "-dm_pencil_colour <", "names the option -dm_pencil_colour, which no source reads"),
)


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120, check=False)


class Pages(unittest.TestCase):
    def checkout(self, old="", new=""):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        for name, text in FILES.items():
            Path(folder.name, name).parent.mkdir(exist_ok=True)
            Path(folder.name, name).write_text(text.replace(old, new))
        return Path(folder.name)

    def check(self, *change):
        return run(sys.executable, "-B", ROOT / "config/check-pages", self.checkout(*change))

    def build(self, *change):
        root = self.checkout(*change)
        result = run(sys.executable, "-B", ROOT / "config/write-docs", root, root / "input")
        self.assertEqual(result.returncode, 0, describe(result))
        return root / "html", run(SPHINX, "--quiet", "--fail-on-warning", root / "input", root / "html")

    def test_full_pages_pass(self):
        result = self.check()
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_each_fault_is_reported(self):
        for old, new, complaint in FAULTS:
            with self.subTest(complaint):
                result = self.check(old, new)
                self.assertEqual(result.returncode, 1)
                self.assertIn(complaint, result.stderr)

    @unittest.skipUnless(SPHINX.exists(), "make docs installs Sphinx")
    def test_the_html_keeps_the_text_and_links_the_names(self):
        folder, result = self.build()
        self.assertEqual(result.returncode, 0, describe(result))
        page = (folder / "reference/DMPencilPaint.html").read_text().partition("<article")[2].partition("</article>")[0]
        text = html.unescape(re.sub(r"<[^>]*>", "", page))
        for kept in (ODD_TEXT, "if (a < b && *c) return;", "-dm_pencil_color <red,blue>: the colour"):
            self.assertIn(kept, text)
        self.assertEqual(page.count("<li>"), 4)
        self.assertEqual(set(re.findall(r'href="(\w+)\.html"', page)), {"DMPENCIL", "DMPencilColor"})
        self.assertRegex((folder / "docs/use.html").read_text(), r'Call <a [^>]*"../reference/DMPencilPaint.html"')

    @unittest.skipUnless(SPHINX.exists(), "make docs installs Sphinx")
    def test_a_broken_reference_fails(self):
        for old, new in (("`DMSetUp()`", "`DMPencilGone()`"), ("use.md#painting", "use.md#drawing")):
            with self.subTest(new):
                _, result = self.build(old, new)
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, "DMPencilGone|drawing")
