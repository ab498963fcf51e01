"""Every option that -help lists refuses bad values, on all ranks, and says why."""

import re
import unittest

import harness
from listing import HAS_FFTW, OPTION, listed_options, try_options

INDEX_BITS = 64 if harness.HAS_WIDE_INDICES else 32
LARGEST = str(2 ** (INDEX_BITS - 1) - 1)
# PETSc reads the first as the integer 1 where it has 32 bits, and the second as -1 or as infinity.
WRAPPING, ENDLESS = str(2**INDEX_BITS + 1), "1" + "0" * 310
BAD_VALUES = ["bogus", "-7", "nan", LARGEST, WRAPPING, ENDLESS]

# The values among those that have a meaning.
VALID = {
    r".*_(cache|wisdom|file)": BAD_VALUES,
    r".*_(wait_warning|cutoff)": [LARGEST, ENDLESS, WRAPPING],  # newer PETSc refuses infinity
    r".*_(model_\w+|weight)": [LARGEST, WRAPPING],
    r".*_(group_size|split_bytes|overlap|coarse_limit|distributed_size|level_entries)": [LARGEST],
}


def valid_values(option):
    return next((values for pattern, values in VALID.items() if re.fullmatch(pattern, option)), [])


def names_cause(message, option, value):
    words = re.sub(r"^-(\w+?_)?(nodeaware(schwarz)?|distdiag|pencil(poisson)?)", "", option).split("_")
    spellings = [value[:30], "value inf"] if value == ENDLESS else [value]
    return any(cause in message for cause in (option, *spellings, *(word for word in words if len(word) > 2)))


class Options(unittest.TestCase):
    def test_help_lists_every_option_in_the_sources(self):
        if not HAS_FFTW:
            self.skipTest("without FFTW the transforms read no options")
        sources = [path for folder in ("plugins", "src") for path in (harness.ROOT / folder).rglob("*.[ch]")]
        read = {option for path in sources for option in re.findall(rf'"({OPTION})"', path.read_text())}
        self.assertEqual(read, set(listed_options()))

    def test_bad_values_are_refused(self):
        parts = listed_options()
        cases = [(option, value) for option in parts for value in BAD_VALUES if value not in valid_values(option)]
        results = try_options([(parts[option], f"{option} {value}") for option, value in cases])
        faults = [
            f"{option} {value[:30]}: {verdict[:200]}"
            for (option, value), (_, verdict) in zip(cases, results)
            if verdict == "accepted" or not names_cause(verdict, option, value)
        ]
        self.assertFalse(faults, "\n" + "\n".join(faults))

    def test_huge_values_that_have_a_meaning_work(self):
        """All at once, since some are read only once in a run."""
        numbers = {option: valid_values(option) for option in listed_options() if valid_values(option) != BAD_VALUES}
        options = " ".join(f"{option} {values[-1]}" for option, values in numbers.items() if values)
        trials = [(part, f"{options} -dm_pencil_autotune") for part in dict.fromkeys(listed_options().values())]
        trials += [("UseScatter", f"{options} -sf_nodeaware_strategy threestep")]
        trials += [("UseMatrix", f"{options} -pc_nodeawareschwarz_coarse_limit 20")]
        self.assertEqual({verdict for _, verdict in try_options(trials)}, {"accepted"})
