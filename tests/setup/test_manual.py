"""The README's commands work as they are printed, and the manual's links lead somewhere."""

import os
import re
import shlex
import subprocess
import unittest

from harness import BUILD, ROOT, describe, program
from installations import run

README = (ROOT / "README.md").read_text()
COMMANDS = [
    line.partition(" #")[0].strip()
    for block in re.findall(r"```sh\n(.*?)```", README, re.DOTALL)
    for line in block.splitlines()
]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Readme(unittest.TestCase):
    def make(self, command):
        """The settings of the make that runs these tests reach this one through the environment."""
        result = subprocess.run(
            shlex.split(command),
            cwd=ROOT,
            env={**os.environ, "DEMO_GRID": "12"},
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        self.assertEqual(result.returncode, 0, describe(result))
        return result.stdout

    def test_its_make_commands(self):
        demo, test = (command for command in COMMANDS if command.startswith("make"))
        self.assertIn(f"-dll_append {BUILD}/lib/libnodeaware.so", self.make(demo))
        self.assertIn("1 passed, 0 failed, 0 skipped", self.make(f"{test} TESTS=test_links_lead_somewhere"))

    def test_its_line_for_an_existing_program(self):
        (line,) = (command for command in COMMANDS if "nodeaware-run" in command)
        runner, compare, _, _, ranks, *_ = shlex.split(line)
        output = run(BUILD / runner.removeprefix("build/"), compare, ROOT / "tests/launch", ranks, program("mat/solve"))
        for row in ("Whole run, s", "Iterations", "Peak memory, MB", "Output", "nodeaware: "):
            self.assertIn(f"\n{row}", output)
            self.assertIn(f"\n{row}", README)


class Manual(unittest.TestCase):
    def test_links_lead_somewhere(self):
        for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name} links to {path}")
                self.assertTrue(not anchor or anchor in anchors(target), f"{page.name} links to {path}#{anchor}")

    def test_the_readme_lists_every_page(self):
        self.assertEqual([page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in README], [])
