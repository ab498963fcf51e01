"""The entries that each kind of file gives, and the message for each kind of fault."""

import gzip
import io
import random
import tarfile

import harness
from fixtures import (
    BANNER,
    ENTRIES,
    GZIP_MAGIC,
    HAS_ZLIB,
    MATRIX_ID,
    FileTest,
    binary_matrix,
    binary_vector,
    coordinate,
    pack,
)

CLEAN = coordinate(3, 3, ENTRIES)
BINARY = binary_matrix(3, 3, ENTRIES)
GENERAL = (3, 3, ENTRIES)


def market(kind, body):
    return f"%%MatrixMarket matrix {kind}\n{body}"


def one_value(spelling):
    return f"{BANNER}1 1 1\n1 1 {spelling}\n"


def archive(content):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as packed:
        member = tarfile.TarInfo("a/a.mtx")
        member.size = len(content)
        packed.addfile(member, io.BytesIO(content))
    return stream.getvalue()


def patch_integer(position, number):
    return BINARY[: 4 * position] + pack("i", [number]) + BINARY[4 * position + 4 :]


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace("\n", "\r\n% \u010a\r\n").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "upper case": CLEAN.upper(),
    "lower case": CLEAN.lower(),
    "tabs and padding": CLEAN.replace(" ", "\t ").replace("\n", " \n\t"),
    "blank lines and comments": "\n" + CLEAN.replace("\n", "\n\n% note\n"),
    "comments after fields": CLEAN.replace("\n", " % note\n"),
    "no final newline": CLEAN.rstrip(),
    "indices as reals": CLEAN.replace("\n3 2 ", "\n3.0 2.000e+00 "),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:60].encode()) + gzip.compress(CLEAN[60:].encode()),
    "binary": BINARY,
    "binary, 64-bit indices": binary_matrix(3, 3, ENTRIES, integer="q"),
    "binary, gzip": gzip.compress(BINARY),
    "binary, then a vector": BINARY + binary_vector([1, 2, 3]),
}

SPELLINGS = {"1.0D+00": 1, "-2.5d-1": -0.25, "+.5": 0.5, "5.": 5, "1E3": 1000, "0.25-100": 0.25e-100, "0.1": 0.1}
SYMMETRIC = (2, 2, [(0, 0, 1), (0, 1, 2), (1, 0, 2), (1, 1, 3)])
KINDS = {
    market("coordinate integer general", "1 2 1\n1 2 -7\n"): (1, 2, [(0, 1, -7)]),
    market("coordinate pattern symmetric", "2 2 1\n2 1\n"): (2, 2, [(0, 1, 1), (1, 0, 1)]),
    market("coordinate pattern general", "2 2 3\n1 1 2.5\n1 2 0 % note\n2 1\n"): (
        2,
        2,
        [(0, 0, 1), (0, 1, 1), (1, 0, 1)],
    ),
    market("coordinate unsigned-integer general", f"%\n1 2 1\n1 2 {2**64 - 1}\n"): (1, 2, [(0, 1, 2.0**64)]),
    market("array unsigned-integer symmetric", "%\n2 2\n1\n2\n3\n"): SYMMETRIC,
    market("coordinate real symmetric", "2 2 3\n1 1 1\n2 1 2\n2 2 3\n"): SYMMETRIC,
    market("coordinate real symmetric", "2 2 3\n1 1 1\n1 2 2\n2 2 3\n"): SYMMETRIC,
    market("coordinate real skew-symmetric", "2 2 1\n2 1 5\n"): (2, 2, [(0, 1, -5), (1, 0, 5)]),
    market("coordinate real general", "4 0 0\n"): (4, 0, []),
    market("array real general", "2 2\n1\n2\n3\n0\n"): (2, 2, [(0, 0, 1), (0, 1, 3), (1, 0, 2), (1, 1, 0)]),
    market("array real symmetric", "2 2\n1\n2\n3\n"): SYMMETRIC,
    market("array real skew-symmetric", "3 3\n1\n2\n3\n"): (
        3,
        3,
        [(0, 1, -1), (0, 2, -2), (1, 0, 1), (1, 2, -3), (2, 0, 2), (2, 1, 3)],
    ),
    pack("i", [MATRIX_ID, 2, 2, -1]) + pack("d", [1, 2, 3, 4]): (2, 2, [(0, 0, 1), (0, 1, 2), (1, 0, 3), (1, 1, 4)]),
    **{one_value(spelling): (1, 1, [(0, 0, value)]) for spelling, value in SPELLINGS.items()},
}
COMPLEX_KINDS = {
    market("coordinate complex hermitian", "2 2 1\n2 1 1 2\n"): (2, 2, [(0, 1, 1 - 2j), (1, 0, 1 + 2j)]),
    market("array complex general", "1 1\n3 -4\n"): (1, 1, [(0, 0, 3 - 4j)]),
    binary_matrix(1, 2, [(0, 0, 1 + 2j), (0, 1, 3j)], parts=2): (1, 2, [(0, 0, 1 + 2j), (0, 1, 3j)]),
}

# What must follow the file's name in the message.
FAULTS = {
    "": ": the file is empty",
    "1 1 1\n1 1 2.0\n": ":1: neither PETSc binary nor Matrix Market",
    BANNER: ":1: the file is truncated",
    market("coordinate real upper", ""): ':1: the banner has "upper"',
    market("coordinate real", "1 1 1\n1 1 1\n"): ':1: the banner has ""',
    market("array pattern general", ""): ":1: an array cannot be a pattern",
    market("coordinate pattern general", "2 2 1\n1 1 2 2\n"): ':3: unexpected "2"',
    market("coordinate pattern general", "2 2 1\n1 1 x\n"): ':3: the value "x" is not',
    market("coordinate unsigned-integer general", "1 1 1\n1 1 -1\n"): ":3: the value is negative",
    market("coordinate unsigned-integer skew-symmetric", "2 2 1\n2 1 255\n"): ":1: unsigned values cannot be skew",
    CLEAN[: CLEAN.rindex("3 3")]: ":7: the file is truncated: it ends after 5 of 6",
    CLEAN[: CLEAN.rindex(" ")]: ":8: the value is missing",
    CLEAN + "1 2 1\n": ":9: more entries than the 6",
    CLEAN.replace("\n3 2 ", "\n4 2 ").replace("\n", "\r\n"): ":7: the row index 4 is out of range 1 to 3",
    CLEAN.replace("\n3 2 ", "\n3 0 "): ":7: the column index 0 is out of range",
    CLEAN.replace("\n3 2 ", "\n-1 2 "): ":7: the row index -1 is out of range",
    CLEAN.replace("\n3 2 ", "\n4294967297 2 "): ":7: the row index 4294967297 is out of range",
    CLEAN.replace("\n3 2 ", "\n18446744073709551617 2 "): ':7: the row index "18446744073709551617" is too large',
    CLEAN.replace("\n3 2 ", "\n1.5 2 "): ':7: the row index "1.5" is not a plain whole number',
    CLEAN.replace("\n3 2 ", "\n1.000 2 "): ':7: the row index "1.000" is not a plain whole number',
    CLEAN.replace("2.5", "2,5"): ':6: the value "2,5" has a comma',
    one_value("1 2"): ':3: unexpected "2"',
    one_value("1e999"): ':3: the value "1e999" overflows',
    **{one_value(text): f':3: the value "{text}" is not a finite' for text in ("nan", "1e", "0x10", "1.2.3", "3-100")},
    one_value("1\0002"): ':3: the value "1?2" is not a finite',
    BANNER + "%" * 2**21: ": line 2 is longer than",
    BANNER + "9 9 900000000000\n1 1 1\n": ":2: the header promises 900000000000 entries",
    market("array real general", "2000000000 2000000000\n1\n"): ":2: the header promises",
    BANNER + "-3 3 0\n": ":2: the number of rows is negative",
    BANNER + "3 3 -1\n": ":2: the number of entries is negative",
    market("coordinate real symmetric", "2 3 0\n"): ":2: a matrix with symmetry must be square",
    market("coordinate real symmetric", "2 2 2\n2 1 1\n1 2 1\n"): ":4: this entry and that of line 3",
    market("coordinate real skew-symmetric", "2 2 1\n1 1 1\n"): ":3: a skew-symmetric matrix has a zero diagonal",
    gzip.compress(CLEAN.encode())[:-4]: ": the gzip data is truncated",
    gzip.compress(CLEAN.encode())[:-8] + bytes(8): ": the gzip data is corrupt",
    archive(CLEAN.encode()): ": this is an archive",
    BINARY[:-1]: ": the file is truncated",
    BINARY + b"tail": ": the file is truncated or corrupt",
    patch_integer(0, MATRIX_ID + 2): ": this PETSc object is not a Mat or a Vec",
    patch_integer(1, -3): ": the header is corrupt",
    patch_integer(1, 2000000000): ": the header promises more",
    patch_integer(3, 2000000000): ": the header promises more",
    patch_integer(4, -1): ": row 0 has the corrupt length -1",
    patch_integer(4, 1): ": the row lengths do not add up",
    patch_integer(9, 3): ": row 1 has the column index 3",
    BINARY[:-8] + pack("d", [float("nan")]): ": row 2 has a value that is not finite",
}
if not harness.HAS_WIDE_INDICES:
    FAULTS[BANNER + "3000000000 1 0\n"] = ":2: the number of rows, 3000000000, needs a PETSc with 64-bit indices"
    FAULTS[pack("q", [MATRIX_ID, 1, 2**32, 0, 0])] = ": the size 4294967296 is too large"

if not HAS_ZLIB:
    SAME_AS_CLEAN = {name: content for name, content in SAME_AS_CLEAN.items() if content[:2] != GZIP_MAGIC}
    FAULTS |= {content: ": this is a gzip file" for content in FAULTS if content[:2] == GZIP_MAGIC}


class Reader(FileTest):
    def read(self, layout, contents):
        """The path of each file with the line printed for it."""
        paths = [self.write(content) for content in contents]
        lines = harness.succeed(layout, harness.program("io/print_entries"), *paths).splitlines()
        self.assertEqual(len(lines), len(paths))
        return list(zip(paths, lines))

    def assert_matrix(self, line, expected):
        self.assertNotIn("refused", line)
        rows, columns, *numbers = map(float, line.split())
        entries = [(*numbers[i : i + 2], complex(*numbers[i + 2 : i + 4])) for i in range(0, len(numbers), 4)]
        self.assertEqual((rows, columns, sorted(entries, key=lambda entry: entry[:2])), expected)

    def test_files_as_people_save_them_read_like_the_clean_one(self):
        for layout in ("1", "4"):
            for name, (_, line) in zip(SAME_AS_CLEAN, self.read(layout, SAME_AS_CLEAN.values())):
                with self.subTest(name, layout=layout):
                    self.assert_matrix(line, GENERAL)

    def test_every_field_symmetry_and_storage(self):
        for (content, expected), (_, line) in zip(KINDS.items(), self.read("2", KINDS)):
            with self.subTest(content):
                self.assert_matrix(line, expected)

    def test_complex_files_need_a_complex_petsc(self):
        for expected, (_, line) in zip(COMPLEX_KINDS.values(), self.read("2", COMPLEX_KINDS)):
            if harness.IS_COMPLEX:
                self.assert_matrix(line, expected)
            else:
                self.assertIn("the values are complex", line)

    def test_faults_name_the_file_and_line(self):
        for layout in ("1", "3"):
            for message, (path, line) in zip(FAULTS.values(), self.read(layout, FAULTS)):
                with self.subTest(message, layout=layout):
                    self.assertIn(f"refused {path}{message}", line)

    def test_every_truncation_of_binary_and_gzip_is_refused(self):
        wholes = (BINARY, gzip.compress(BINARY), gzip.compress(CLEAN.encode()))
        for path, line in self.read("1", [whole[:end] for whole in wholes for end in range(len(whole))]):
            self.assertIn(f"refused {path}:", line)

    def test_random_damage_gives_a_matrix_or_a_refusal(self):
        generator = random.Random(1)
        damaged = [bytearray(whole) for whole in (BINARY, CLEAN.encode()) for _ in range(200)]
        for content in damaged:
            content[generator.randrange(len(content))] = generator.randrange(256)
        for _, line in self.read("1", damaged):
            self.assertRegex(line, r"^(refused |\d+ \d+)")

    def test_line_numbers_survive_buffer_boundaries(self):
        # One of these paddings puts a CR at the very end of the reader's buffer.
        count = 160000
        body = f"1 1 {count}\r\n" + "1 1 1\r\n" * (count - 1) + "1 2 1\r\n"
        for path, line in self.read("2", [BANNER + " " * padding + body for padding in range(7)]):
            self.assertIn(f"{path}:{count + 2}: the column index 2", line)
