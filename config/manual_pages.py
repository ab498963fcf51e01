"""Reads the public headers, and the manual pages that the C sources hold in PETSc's form."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

# Every public name of ours holds one of these words, and none of PETSc's does.
OUR_NAME = re.compile(r"\w*(?:nodeaware|distdiag|pencil)\w*", re.IGNORECASE)
PAGE = re.compile(
    r"^/\*(?:@C?|MC|E|S)\n(?P<text>.*?)^[@MES]\*/\n(?P<definition>PetscErrorCode \w+\([^)]*\))?",
    re.MULTILINE | re.DOTALL,
)
# A title stands alone after an empty line, but "Level:" and ".seealso:" lead their text.
SECTION = re.compile(r"(?<=\n\n)  ([A-Z]\w*(?: [A-Z]\w*)*):\n|^  (Level): |^\.(seealso): ", re.MULTILINE)
ITEM = re.compile(r"^[+.-] (.*?)\s+- (.*(?:\n   +\S.*)*)", re.MULTILINE)


@dataclass
class Page:
    place: str  # file:line
    name: str
    summary: str
    text: str
    sections: list[tuple[str, str]]  # titles and texts; the text before the first title has ""
    definition: str  # of the function below the page, on one line, or ""

    def section(self, title: str) -> str:
        """The text under a title, whether that is singular or plural."""
        return "\n".join(text for found, text in self.sections if found in (title, f"{title}s"))

    def items(self, title: str) -> list[str]:
        return [name.strip("`") for name, _ in ITEM.findall(self.section(title))]

    def references(self) -> list[str]:
        """The names of ours that must have a page: all under .seealso, and functions anywhere."""
        names = OUR_NAME.findall(self.section("seealso")) + re.findall(r"`(\w+)\(\)`", self.text)
        return sorted(set(filter(OUR_NAME.fullmatch, names)))


@dataclass
class Declaration:
    header: Path  # relative to the root
    line: int
    kind: str  # "function", "type", "enum" or "struct"
    members: list[str]  # names that its page also serves: an enum's values, a type's variants, a struct's macros


def line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def read_sources(root: Path) -> dict[Path, str]:
    paths = sorted(path for folder in ("include", "plugins", "src") for path in (root / folder).rglob("*.[ch]"))
    return {path.relative_to(root): path.read_text(encoding="utf-8") for path in paths}


def parse_page(path: Path, match: re.Match[str]) -> Page:
    first_paragraph = match["text"].split("\n\n")[0]
    name, _, summary = " ".join(first_paragraph.split()).partition(" - ")
    # Splitting gives each text, and between two texts the three groups of which one is a title.
    parts = SECTION.split(match["text"][len(first_paragraph) :])
    titles = ["", *(title for i, title in enumerate(parts) if i % 4 and title)]
    definition = " ".join((match["definition"] or "").split())
    return Page(f"{path}:{line_of(match)}", name, summary, match["text"], list(zip(titles, parts[::4])), definition)


def find_pages(sources: dict[Path, str]) -> list[Page]:
    return [parse_page(path, match) for path, text in sources.items() for match in PAGE.finditer(text)]


def find_declarations(sources: dict[Path, str]) -> dict[str, Declaration]:
    """All that needs a page: each header's types, then its enums and structs, then its functions."""
    found = {}
    for header in (path for path in sources if path.is_relative_to("include")):
        text = re.sub(r"/\*.*?\*/", lambda comment: "\n" * comment[0].count("\n"), sources[header], flags=re.DOTALL)
        types: dict[str, Declaration] = {}
        for match in re.finditer(r'^#define (\w+) +"(\w+)"', text, re.MULTILINE):
            # "mpiaijdistdiag" is a variant of "distdiag".
            if root := next((name for name in types if match[2].endswith(name) and match[2] != name), None):
                types[root].members.append(match[1])
            else:
                found[match[1]] = types[match[2]] = Declaration(header, line_of(match), "type", [])
        for match in re.finditer(r"^typedef (enum|struct)[^;{]*\{([^}]*)\} (\w+);", text, re.MULTILINE):
            values = re.findall(r"(?:^|,)\s*(\w+)", match[2]) if match[1] == "enum" else []
            if match[1] == "struct":
                values = re.findall(r"^#define (\w+)\(", text[match.end() :].split("PETSC_EXTERN")[0], re.MULTILINE)
            found[match[3]] = Declaration(header, line_of(match), match[1], values)
        for match in re.finditer(r"^PETSC_EXTERN [^;(]*?(\w+)\(", text, re.MULTILINE):
            found[match[1]] = Declaration(header, line_of(match), "function", [])
    return found


def find_homes(declarations: dict[str, Declaration]) -> dict[str, str]:
    """For each public name, the name of the page that serves it."""
    return {name: home for home, declared in declarations.items() for name in (home, *declared.members)}
