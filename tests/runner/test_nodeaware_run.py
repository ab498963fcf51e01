"""nodeaware-run, on PETSc programs and on shell commands that stand in for them."""

import os
import re
import shutil
import signal
import subprocess
from html.parser import HTMLParser

from harness import BUILD, ROOT, InFolder, describe, program

RUNNER = BUILD / "bin/nodeaware-run"
SOLVE = program("mat/solve")
LAUNCH = (ROOT / "tests/launch", 2)
# Pretends to load the plugin, and sets $ours if it is there.
PRETEND = 'case $PETSC_OPTIONS in *-dll_append*) ours=1; touch "$NODEAWARE_RECEIPT/loaded";; esac; '


def run(*words, given=b"", **environment):
    result = subprocess.run(
        [os.fsdecode(word) if isinstance(word, bytes) else str(word) for word in words],
        env={**os.environ, **environment},
        input=given,
        capture_output=True,
        timeout=120,
        check=False,
    )
    result.stdout, result.stderr = os.fsdecode(result.stdout), os.fsdecode(result.stderr)
    return result


class Running(InFolder):
    def test_arguments_streams_and_the_exit_code_pass_untouched(self):
        words = ("a b", "", "$HOME;*", "--compare", "--", b"\xff")
        result = run(RUNNER, "sh", "-c", 'cat; printf "<%s>" "$@"; echo oh >&2; exit 7', "sh", *words, given=b"in\n")
        self.assertEqual((result.returncode, result.stdout), (7, "in\n<a b><><$HOME;*><--compare><--><\udcff>"))
        self.assertRegex(result.stderr, "^oh\nnodeaware-run: no PETSc program")
        self.assertEqual(run(RUNNER, "no such command").returncode, 127)

    def test_signals_pass_both_ways(self):
        self.assertEqual(run(RUNNER, "sh", "-c", "kill -PIPE $$").returncode, -signal.SIGPIPE)
        script = 'trap "exit 9" TERM; echo ready; for i in $(seq 300); do sleep 0.1; done'
        with subprocess.Popen([RUNNER, "sh", "-c", script], stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            child.terminate()
            self.assertEqual(child.wait(20), 9)

    def test_before_and_after_the_launcher_it_keeps_the_users_options(self):
        for command in ((RUNNER, *LAUNCH, SOLVE), (*LAUNCH, RUNNER, SOLVE)):
            result = run(*command, PETSC_OPTIONS="-nodeaware_report")
            self.assertRegex(result.stdout, r"\nA x +2178 +2178 +\d+ +2 ", describe(result))
            self.assertNotIn("nodeaware-run:", result.stderr)

    def test_from_odd_paths_and_beside_another_plugin(self):
        for name in ("a b", "c,d:e"):
            for part in ("bin", "lib"):
                shutil.copytree(BUILD / part, self.folder / name / part, symlinks=True)
            other = ("-dll_append", BUILD / "lib/libnodeaware_checking.so") if "," in name else ()
            result = run(self.folder / name / "bin/nodeaware-run", *LAUNCH, SOLVE, *other, "-nodeaware_report")
            self.assertIn("\nA x ", result.stdout, describe(result))

    def test_a_petsc_that_does_not_fit_gives_the_command_to_rebuild(self):
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, self.folder / part, symlinks=True)
        (self.folder / "lib/libnodeaware-core.so").write_text("not for this PETSc")
        result = run(self.folder / "bin/nodeaware-run", *LAUNCH, SOLVE)
        named = re.search(rf"make install PREFIX={self.folder} PETSC_DIR=(\S+) PETSC_ARCH=", result.stderr)
        self.assertTrue(named and os.path.samefile(named[1], os.environ["PETSC_PREFIX"]), describe(result))

    def test_bad_use_is_refused_before_anything_runs(self):
        for words, cause in (
            (("--compare", "--repeat", 0), "from 1"),
            (("--html", "page"), "need --compare"),
            (("--compare", "--html", self.folder / "no/page"), "cannot write"),
            (("--comapre",), "--comapre"),
        ):
            result = run(RUNNER, *words, "echo", "ran")
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertIn(cause, result.stderr)
        self.assertIn("before the launcher", run(RUNNER, "--compare", "true", PMI_RANK="0").stderr)


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.names.add(tag)

    def handle_data(self, data):
        self.text += data


class Comparing(InFolder):
    def compare(self, script, *options):
        return run(RUNNER, "--compare", "--repeat", 1, *options, "sh", "-c", PRETEND + script)

    def test_a_petsc_program_with_other_contenders(self):
        tries = ("--try", "-pc_type nodeawareschwarz", "--try", "-ksp_max_it 2")
        result = run(
            RUNNER, "--compare", *tries, *LAUNCH, BUILD / "bin/nodeaware-solve", "-grid", 16, "-mat_type", "aij"
        )
        self.assertIn("runs the command 8 times", result.stderr)
        stock, ours, schwarz, _ = map(int, re.search(r"Iterations +(.*)", result.stdout)[1].split())
        self.assertTrue(2 < schwarz < stock == ours, result.stdout)
        self.assertRegex(result.stdout, r"\n  KSPSolve( +\d\.\d\d){4}\n")
        self.assertRegex(result.stdout, r"Peak memory, MB( +[1-9]\d+){4}\n")
        self.assertRegex(result.stdout, r"try 2 \(-ksp_max_it 2\): failed with exit code 2")
        self.assertEqual(result.returncode, 1)

    def test_it_counts_the_iterations_of_a_solver_with_a_prefix(self):
        result = run(RUNNER, "--compare", "--repeat", 1, *LAUNCH, program("runner/prefixed"))
        self.assertRegex(result.stdout, r"Iterations +(\d+) +\1\n(.*\n)+Output +identical", describe(result))

    def test_solves_that_change_are_no_gain(self):
        for option, verdict in (("-ksp_rtol 1e-12", "converges differently"), ("-ksp_max_it 2", "did not converge")):
            for own in ("", "-ksp_converged_reason"):
                result = self.compare(f"{LAUNCH[0]} 2 {SOLVE} {own} ${{ours:+{option}}}")
                self.assertIn(f"nodeaware: {verdict}", result.stdout)

    def test_a_run_that_fails_or_answers_differently_is_no_gain(self):
        for script, verdict in (
            ('[ "$ours" ] && exit 3', "failed with exit code 3"),
            ('[ "$ours" ] && kill -SEGV $$', "failed: Segmentation"),
            ('[ "$ours" ] || exit 1', "no comparison, since stock PETSc failed"),
            ('echo "norm 1.${ours}5, time 2 s"', "the output differs"),
            ('[ "$ours" ] || echo done', "the output differs"),
            ('rm -f "$NODEAWARE_RECEIPT/loaded"', "no PETSc program"),
        ):
            result = self.compare(f'{script}; [ "$ours" ] || sleep 0.1')
            self.assertIn(f"nodeaware: {verdict}", result.stdout)
            self.assertNotIn("faster", result.stdout)
            self.assertEqual(result.returncode, 1)

    def test_times_and_rounding_do_not_count_as_differences(self):
        result = self.compare('echo "norm 1.00000000${ours}5, error ${ours}3e-15, solve_time: ${ours}2, ${ours}7 ms"')
        self.assertRegex(result.stdout, r"Output +agree\n")
        self.assertEqual(result.returncode, 0)

    def test_the_programs_text_stays_text(self):
        page, text = self.folder / "page.html", "</pre><script>alert(1)</script><img src=x>"
        result = self.compare(f"printf '{text}\\033[2J%s\\n' $ours", "--html", page, "--try", text)
        tags = Tags(page.read_text())
        self.assertIn(text, tags.text)
        self.assertEqual(tags.names & {"svg", "script", "img", "link"}, {"svg"})
        self.assertNotIn("\033", result.stdout)
