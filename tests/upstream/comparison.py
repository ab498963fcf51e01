"""Compares two outputs: words and whole numbers exactly, other numbers but for rounding."""

import math
import re
from itertools import zip_longest

# PETSc prints many numbers with six digits, and rounding may move the last.
RELATIVE_TOLERANCE = 2e-5
# The residual of a converged solve of size one is mostly rounding below this.
NOISE = 1e-11

TOKEN = re.compile(r"(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|[A-Za-z_]+|\S")
WHOLE_NUMBER = re.compile(r"[-+]?\d+")
OUR_TYPE_NAME = re.compile(r"\b(seqaij|mpiaij)distdiag\b")


def tokens_agree(expected, actual, noise, tolerance):
    if not (expected["number"] and actual["number"]):
        return expected[0] == actual[0]
    if WHOLE_NUMBER.fullmatch(expected[0]) and WHOLE_NUMBER.fullmatch(actual[0]):
        return int(expected[0]) == int(actual[0])
    return math.isclose(float(expected[0]), float(actual[0]), rel_tol=tolerance, abs_tol=noise)


def lines_agree(expected, actual, noise, tolerance=RELATIVE_TOLERANCE):
    pairs = zip_longest(TOKEN.finditer(expected), TOKEN.finditer(OUR_TYPE_NAME.sub(r"\1", actual)))
    return all(left and right and tokens_agree(left, right, noise, tolerance) for left, right in pairs)


def differences(stock, plugin, noise=NOISE):
    """One description for each line that differs."""
    pairs = zip_longest(stock.splitlines(), plugin.splitlines(), fillvalue="(end of output)")
    return [
        f"line {number}\n  stock:  {expected}\n  plugin: {actual}"
        for number, (expected, actual) in enumerate(pairs, start=1)
        if not lines_agree(expected, actual, noise)
    ]
