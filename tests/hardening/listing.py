"""The library's options, as -help lists them."""

import functools
import re

import harness

# Two nodes, since one needs no cost model.
LAYOUT = "2+1"
HAS_FFTW = "-DNODEAWARE_FFTW" in (harness.BUILD / "config.mk").read_text()
PARTS = ["Start", "UseScatter", "UseMatrix", "UseHeap", "UsePencils", *["UseTransforms"] * HAS_FFTW, "UseDevice"]
OPTION = r"-(?:[a-z]+_)?(?:nodeaware|distdiag|pencil)\w*"


def try_options(trials):
    """For each pair of a part and its options, what the part printed and its verdict."""
    output = harness.succeed(LAYOUT, harness.program("hardening/options"), *(word for pair in trials for word in pair))
    results = re.findall(r"^@ \w+\n(.*?)^= (.*?)$", output, re.MULTILINE | re.DOTALL)
    assert len(results) == len(trials), output[-4000:]
    return results


@functools.cache
def listed_options():
    """Each option, in the order of reading, with the first part of hardening/options.c that reads it."""
    parts = {}
    for part, (text, verdict) in zip(PARTS, try_options([(part, "-help") for part in PARTS])):
        assert verdict == "accepted", f"{part}: {verdict}"
        for option in re.findall(rf"^\s+({OPTION})", text, re.MULTILINE):
            parts.setdefault(option, part)
    return parts
