#!/usr/bin/env python3
"""`report` and `compare` as a user meets them, and the script that gates two revisions."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ABLATE = os.path.abspath(os.environ.get("ABLATE", "ablate"))
WRITE_FAKE_STUDY = os.environ.get("WRITE_FAKE_STUDY", "tests/results/write_fake_study")
SAMPLE = Path("tests/results/samples/benchmark.json").absolute()
GATE = Path("tools/gate/run").absolute()


def fake_program(step_ms, variants="vanilla"):
    """A script whose `bench` reports a fixed time. Any other command goes to the real program."""
    return f"""#!/bin/bash
[[ $1 == bench ]] || exec {ABLATE} "$@"
[[ " {variants} " == *" $3 "* ]] || {{ echo "unknown variant '$3'" >&2; exit 2; }}
row='{{"name": "'$3'", "real_time": {step_ms}, "time_unit": "ms"}}'
echo '{{"benchmarks": ['"$row"']}}' >"${{@: -1}}"
"""


class CommandsTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)

    def expect(self, status, *command, **environment):
        done = subprocess.run(
            command,
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
            env=os.environ | environment,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout if status == 0 else done.stdout + done.stderr

    def test_report_merges_folders(self):
        for name, variants, tasks in (("a", "3", "1"), ("b", "2", "2")):
            command = [WRITE_FAKE_STUDY, self.folder / name, variants, tasks, "3"]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        self.assertIn("a/report.html", self.expect(0, ABLATE, "report", "a"))
        text = self.expect(0, ABLATE, "report", "a", "b", "--format", "json", "--out", "both")
        self.assertEqual([row["status"] for row in json.loads(text)["rows"]], ["ok"] * 5)
        self.assertEqual((self.folder / "both/report.json").read_text(), text)
        self.assertIn("absent", self.expect(2, ABLATE, "report", "absent"))
        self.assertIn("Passed", self.expect(0, ABLATE, "compare", "a", "a"))
        self.assertIn("missing", self.expect(1, ABLATE, "compare", "a", "b"))

    def test_report_judges_a_table_of_scores_however_it_was_saved(self):
        scores = {"adam": (2.51, 2.53, 2.49), "muon": (2.31, 2.34, 2.28), "sgd": (2.9, 2.4, 2.6)}
        rows = [(name, seed, x) for name in scores for seed, x in enumerate(scores[name])]
        clean = "variant,seed,value\n" + "".join(f"{n},{s},{x}\n" for n, s, x in rows)
        saved = "\ufeffMy runs\r\n\r\nValue;Seed;Variant\r\n" + "".join(
            f"{str(x).replace('.', ',')};{s};{n}\r\n;;\r\n" for n, s, x in rows
        )

        def report(text, *flags, status=0):
            self.write("scores.csv", text)
            flags = ("--baseline", "adam", "--format", "json", *flags)
            output = self.expect(status, ABLATE, "report", "scores.csv", *flags)
            return output if status else json.loads(output)

        _, muon, sgd = report(clean)["rows"]
        self.assertEqual((muon["verdict"], sgd["verdict"]), ("better", "inconclusive"))
        self.assertAlmostEqual(muon["p"], 1 - (1200 / 1202) ** 0.5)  # t² = 1200 on 2 degrees
        self.assertEqual(report(saved)["rows"], report(clean)["rows"])
        from_mac = "variant,seed,value,note\r" + "".join(
            f'{n},{s},{x},"two\nlines"\r' for n, s, x in rows
        )
        self.assertEqual(report(from_mac)["rows"], report(clean)["rows"])
        self.assertEqual(report(clean, "--better", "higher")["rows"][1]["verdict"], "worse")
        self.assertIn("csv:11: seed 0 of 'sgd' is repeated", report(clean + "sgd,0,1", status=2))
        self.assertIn("--better", report(clean, "--metric", "accuracy", status=2))
        self.assertIn("csv:11: the seed is missing", report(clean + "sgd,,1", status=2))

    def test_compare_files(self):
        text = SAMPLE.read_text()
        self.write("larger.json", text.replace("4e6", "5e6"))
        self.write("elsewhere.json", text.replace("runner", "laptop"))
        self.assertIn("Passed", self.expect(0, ABLATE, "compare", SAMPLE, SAMPLE))
        self.assertIn("+25%", self.expect(1, ABLATE, "compare", SAMPLE, "larger.json"))
        self.expect(0, ABLATE, "compare", SAMPLE, "larger.json", "--margin", "30")
        self.expect(0, ABLATE, "compare", SAMPLE, "larger.json", "--measures", "time")
        self.expect(1, ABLATE, "compare", SAMPLE, "larger.json", "--measures", "time,memory")
        self.expect(2, ABLATE, "compare", SAMPLE, "larger.json", "--measures", "quality")
        self.assertIn("'time'", self.expect(2, ABLATE, "compare", "a", "b", "--measures", "tiem"))
        self.assertIn("not comparable", self.expect(2, ABLATE, "compare", SAMPLE, "elsewhere.json"))
        self.assertIn("two of a kind", self.expect(2, ABLATE, "compare", SAMPLE, "."))

    def test_compare_minds_errors_and_on_request_unclear_changes(self):
        def benchmark(name, times):
            failed = {"error_occurred": True, "error_message": "not sorted"}
            row = {"name": "sort", "time_unit": "ns"}
            rows = [row | {"real_time": time} | ({} if time else failed) for time in times]
            self.write(name, json.dumps({"benchmarks": rows}))

        benchmark("base", [100, 101] * 5)
        benchmark("errored", [100, 0] * 5)
        benchmark("noisy", [70, 190] * 5)
        message = "5 of 10 repetitions ended in an error (not sorted)"
        self.assertIn(message, self.expect(1, ABLATE, "compare", "base", "errored"))
        add = ("history", "add", "h.jsonl", "--commit", "c", "--from", "errored")
        self.assertIn(message, self.expect(2, ABLATE, *add))
        self.assertIn("is no date", self.expect(2, ABLATE, *add[:-1], "base", "--date", "banana"))
        self.assertIn("| unclear |", self.expect(0, ABLATE, "compare", "base", "noisy"))
        strict = self.expect(1, ABLATE, "compare", "base", "noisy", "--fail-on-unclear")
        self.assertIn("Failed: 1 unclear change", strict)
        self.expect(0, ABLATE, "compare", "base", "base", "--fail-on-unclear")

    def test_the_resolved_suite_repeats_the_study_with_no_flags(self):
        self.write(
            "study.yaml",
            """variants: [rope, {name: "1e3", model: {ffn_width: 8}}, swiglu]
model: {layers: 1, width: 8, heads: 2}
training: {steps: 2, batch: 2}
tasks: [{kind: copy, held_out: 4}, {kind: recall, held_out: 4}]
""",
        )
        common = ("--out", "out", "--no-check", "--jobs", "1")
        flags = ("--variants", "1e3,gelu", "--tasks", "recall", "--seeds", "1")
        self.expect(0, ABLATE, "run", "study.yaml", *common, *flags, "--set", "training.steps=3")
        plan = json.loads((self.folder / "out/plan.json").read_text())
        self.assertIn("arXiv 1606.08415", plan["variants"]["gelu"]["papers"][0])
        self.write("saved.yaml", plan["resolved_suite"])
        self.expect(0, ABLATE, "run", "saved.yaml", *common)
        again = json.loads((self.folder / "out/plan.json").read_text())
        self.assertEqual((again["suite"], again["cells"]), ("study", plan["cells"]))

    def test_compare_programs(self):
        self.write("base", fake_program(6, "vanilla rope"))
        self.write("slow", fake_program(7))
        both = ("--variants", "vanilla,rope")
        self.assertIn("measured again", self.expect(1, ABLATE, "compare", "base", "slow"))
        self.assertIn("| new |", self.expect(0, ABLATE, "compare", "slow", "base", *both))
        self.assertIn("**missing**", self.expect(1, ABLATE, "compare", "base", "slow", *both))
        self.assertIn("'x'", self.expect(2, ABLATE, "compare", "base", "slow", "--variants", "x"))

    def test_compare_all_skips_what_neither_program_can_time(self):
        self.write("same", fake_program(6, "vanilla rope"))
        table = self.expect(0, ABLATE, "compare", "same", "same", "--variants", "all")
        self.assertEqual(table.count("within margin"), 2)

    def test_gate_script_builds_and_times_two_revisions(self):
        git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")
        self.expect(0, *git, "init")
        self.write("tools/bazel", "#!/bin/sh\nmkdir -p bazel-bin && cp program bazel-bin/ablate\n")
        for step_ms in (6, 7):
            self.write("program", fake_program(step_ms))
            self.expect(0, *git, "add", ".")
            self.expect(0, *git, "commit", "--message", "step")
        summary = self.folder / "summary.md"
        options = ("--variants", "vanilla")
        self.expect(1, GATE, "HEAD^", "HEAD", *options, GITHUB_STEP_SUMMARY=str(summary))
        self.assertIn("**regression**", summary.read_text())
        self.assertIn("improvement", self.expect(0, GATE, "HEAD", "HEAD^", *options))
        self.assertIn("not a revision", self.expect(2, GATE, "absent", "HEAD"))


if __name__ == "__main__":
    unittest.main()
