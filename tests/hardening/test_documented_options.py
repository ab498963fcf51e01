"""The manual and -help name the same options."""

import re
import unittest

import harness
from listing import HAS_FFTW, OPTION, listed_options

DOCS = harness.ROOT / "docs"


def options_in(text):
    """Whole names, and those given as a prefix and endings: in a table's first column, or after "with"."""
    names = set(re.findall(rf"(?<![\w-]){OPTION}", text))
    lists = re.findall(rf"`({OPTION}_)` with ((?:`\w+`,? )+)", text)
    for prefix, rows in re.findall(rf"^\| Option, after `({OPTION}_)`.*\n((?:\|.*\n)+)", text, re.MULTILINE):
        lists += [(prefix, cell) for cell in re.findall(r"^\| (.*?) \| ", rows, re.MULTILINE)]
    names |= {prefix + ending for prefix, endings in lists for ending in re.findall(r"`(\w+)[^`]*`", endings)}
    return {name for name in names if not name.endswith("_")}


@unittest.skipUnless(HAS_FFTW, "without FFTW -help lacks the transforms' options")
class Manual(unittest.TestCase):
    def test_no_page_names_an_option_that_help_lacks(self):
        for page in (harness.ROOT / "README.md", *DOCS.glob("*.md")):
            self.assertEqual(options_in(page.read_text()) - set(listed_options()), set(), page.name)

    def test_the_page_of_options_has_all_of_help(self):
        self.assertEqual(options_in((DOCS / "options.md").read_text()), set(listed_options()))

    def test_each_link_leads_to_its_options(self):
        rows = re.findall(r"^\| (.* )\| \[.*\]\((.*?)(?:#(.*))?\) \|$", (DOCS / "options.md").read_text(), re.MULTILINE)
        self.assertTrue(rows)
        for options, page, anchor in rows:
            text = (DOCS / page).read_text()
            if anchor:
                sections = re.split(r"^#+ ", text, flags=re.MULTILINE)
                text = "".join(part for part in sections if part.lower().startswith(anchor.replace("-", " ") + "\n"))
            self.assertEqual(options_in(options) - options_in(text), set(), f"{page}#{anchor}")

    def test_the_solver_documents_its_options(self):
        section = harness.succeed(1, harness.SOLVER, "-help").split("nodeaware-solve options")[1].split("\n--")[0]
        listed = set(re.findall(r"^  (-\w+)", section, re.MULTILINE))
        documented = set(re.findall(r"^\| `(-\w+)", (DOCS / "nodeaware-solve.md").read_text(), re.MULTILINE))
        self.assertEqual(listed, documented - {"-mat_type"})
