"""Reads the /*TEST ... TEST*/ comments in which PETSc's programs list their runs."""

import itertools
import re
import shlex
from dataclasses import dataclass, field

# These fields add to an earlier line's, or to those of the set around the test. The others replace them.
ADDED_FIELDS = ("args", "requires", "env", "suffix")
LOOP = re.compile(r"\{\{(.*?)\}[a-z _]*\}")


@dataclass
class Block:
    """A `test:`, `testset:` or `build:` entry, or all of a file's."""

    kind: str
    indent: int
    fields: dict = field(default_factory=dict)
    children: list = field(default_factory=list)


def set_field(fields, key, value):
    fields[key] = f"{fields.get(key, '')} {value}".strip() if key in ADDED_FIELDS else value


def parse(text):
    stack = [Block("file", -1)]
    for comment in re.findall(r"/\*TEST(.*?)TEST\*/", text, re.DOTALL):
        body = re.sub(r"(?m)^!", "", comment)  # Fortran's comments
        for line in body.replace("\\\n", " ").splitlines():
            if not (match := re.match(r"(\s*)(\w+):(.*)", line.split("#")[0])):
                continue
            indent, key, value = len(match[1]), match[2], match[3].strip()
            while indent <= stack[-1].indent:
                stack.pop()
            if key in ("test", "testset", "build"):
                stack[-1].children.append(block := Block(key, indent))
                stack.append(block)
            else:
                set_field(stack[-1].fields, key, value)
    return stack[0]


def build_fields(top):
    return next((block.fields for block in top.children if block.kind == "build"), {})


def tests_of(block, inherited=None):
    """The fields of each test, with those that it inherits."""
    fields = dict(inherited or {})
    for key, value in block.fields.items():
        set_field(fields, key, value)
    if not block.children and block.kind in ("test", "testset"):
        yield fields
    for child in block.children:
        yield from tests_of(child, fields)


def expand_loops(text):
    """Every combination of the values in the {{a b}} loops."""
    choices = [map(shlex.quote, shlex.split(part)) if odd % 2 else [part] for odd, part in enumerate(LOOP.split(text))]
    return [" ".join("".join(parts).split()) for parts in itertools.product(*choices)]
