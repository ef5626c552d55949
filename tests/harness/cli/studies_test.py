#!/usr/bin/env python3
"""`list studies`, `report --all` and `sample`."""

import json
import os
import random
import shutil
import sys
import unittest

from study_case import StudyCase

TINY = """variants: [rope, swiglu, rmsnorm]
seeds: 3
model: {layers: 1, width: 8, heads: 2}
training: {steps: 4, batch: 2, learning_rate: 1e-2}
tasks: [{kind: copy, held_out: 8}, {kind: recall, held_out: 8}]
"""
SENTENCE = "the quick brown fox jumps over a lazy dog. "


class AllVariantsTest(StudyCase):
    def names(self, *flags):
        return {(row["task"], row["variant"]) for row in self.rows("s", *flags)}

    def test_the_rows_of_several_commands_are_judged_as_one_command_would_judge_them(self):
        self.write("s.yaml", TINY)
        self.run_suite("s", "--variants", "rope")
        self.run_suite("s", "--variants", "swiglu")
        self.run_suite("s", "--variants", "rmsnorm", "--tasks", "copy")
        self.run_suite("s", "--variants", "rmsnorm", "--tasks", "recall")
        self.assertEqual(self.names(), {("recall", "vanilla"), ("recall", "rmsnorm")})

        def judged(*flags):
            keys = ("values", "ci", "p_adjusted", "verdict")
            return {
                (r["task"], r["variant"]): [r[key] for key in keys] for r in self.rows("s", *flags)
            }

        timed = {
            r["variant"] for r in self.rows("s", "--all") if r["step_ms"] and r["task"] == "copy"
        }
        self.assertEqual(timed, {"vanilla", "rmsnorm"}, "the others were timed in another sitting")
        together = judged("--all")
        self.assertEqual((len(together), self.errors), (8, ""))
        self.run_suite("s")
        self.assertEqual(together, judged())

    def test_rows_on_other_terms_are_named_and_left_out(self):
        self.write("s.yaml", TINY)
        self.run_suite("s", "--variants", "rope", "--tasks", "copy", "--set", "training.steps=5")
        self.run_suite("s", "--variants", "swiglu", "--tasks", "copy")
        self.assertEqual(self.names("--all"), self.names())
        self.names("--all")
        self.assertRegex(self.errors, "earlier runs of rope cannot stand .* settings or the code")
        self.write("runs/s/plans/earlier/000001.json", "{")
        self.assertEqual(len(self.names("--all")), 2)
        self.assertRegex(self.errors, "(?s)000001.json is damaged.*has runs of rope, but no plan")

    def test_an_invalid_row_stays(self):
        leak = "{name: leak, model: {activation: {kind: formula, forward: x + x.flip(1)}}}"
        self.write("s.yaml", TINY.replace("rope", leak))
        self.ablate("run", "s.yaml", "--variants", "leak", "--tasks", "copy", status=1)
        self.run_suite("s", "--variants", "swiglu", "--tasks", "copy")
        self.assertIn("invalid", [row["status"] for row in self.rows("s", "--all")])

    def test_rows_that_stopped_at_a_verdict_keep_their_rounds(self):
        self.write("s.yaml", TINY)
        auto = ("--seeds", "auto", "--set", "max_seeds=5")
        self.run_suite("s", "--variants", "rope", "--tasks", "copy", *auto)
        self.run_suite("s", "--variants", "swiglu", "--tasks", "copy")
        report = json.loads(self.ablate("report", "runs/s", "--all", "--format", "json"))
        self.assertEqual(report["tables"][0]["rounds"], [3, 4, 5])
        self.assertTrue(all(row["verdict"] for row in report["rows"]))


class ListStudiesTest(StudyCase):
    def test_each_has_its_date_state_and_answer(self):
        self.ablate("list", "studies", status=2)
        self.write("s.yaml", TINY)
        self.run_suite("s", "--variants", "rope", "--tasks", "copy")
        for name in ("old/cut", "damaged"):
            shutil.copytree(self.folder / "runs/s", self.folder / "runs" / name)
        next((self.folder / "runs/old/cut").glob("records/*/*.json")).unlink()
        os.utime(self.folder / "runs/old/cut/plan.json", (0, 1e9 + 40000))
        self.write("runs/damaged/plan.json", "[")
        self.write("runs/other_tool/plan.json", "{}")
        self.write("mine/loop.yaml", "tasks: [{kind: external, pattern: 'loss (.*)'}]")
        self.write(
            "mine/t.py", "import random, sys\nprint('loss', random.Random(sys.argv[1]).random())"
        )
        self.ablate("judge", "mine/loop.yaml", "--", sys.executable, "mine/t.py", "{seed}")

        studies = json.loads(self.ablate("list", "studies", "--format", "json"))
        self.assertEqual(
            [(study["folder"], study["state"], study["progress"]) for study in studies],
            [
                ("runs/loop-judge", "finished", "1 judged, 1 kept"),
                ("runs/damaged", "unreadable", ""),
                ("runs/s", "finished", "2 rows"),
                ("runs/old/cut", "unfinished", "1 of 2 rows done"),
            ],
        )
        self.assertIn("No edit has been kept", studies[0]["answer"])
        report = json.loads((self.folder / "runs/s/report.json").read_text())
        self.assertEqual(studies[2]["answer"], report["answer"][0])
        self.assertRegex(self.ablate("list", "studies", "runs/old"), "runs/old/cut  2001-09-[01]")
        self.ablate("list", "variants", "runs", status=2)


class SampleTest(StudyCase):
    def train(self, text, variants="[]", architecture="decoder", task=""):
        self.write("text.txt", text)
        self.write(
            "s.yaml",
            f"""variants: {variants}
seeds: 1
model: {{architecture: {architecture}, layers: 1, width: 32, heads: 2}}
training: {{steps: 250, batch: 8, learning_rate: 1e-2}}
tasks:
  - {{kind: language_model, data: {{path: text.txt, overlap: keep}}, length: 16,
     held_out_bytes: 256{task}}}
""",
        )
        self.run_suite("s")

    def sample(self, prompt, *flags, status=0):
        return self.ablate("sample", "runs/s", "--prompt", prompt, *flags, status=status)

    def test_a_learned_text_goes_on_past_the_context(self):
        mixer = """{name: mine, model: {mixer: {kind: formula,
            parameters: {a: [width, width], b: [width, width]},
            forward: "x @ a + F.pad(x, (0, 0, 1, 0))[:, :-1] @ b"}}}"""
        self.train(SENTENCE * 200, f"[{mixer}, rope]")
        for variant in ("vanilla", "rope", "mine"):
            for typed in (9, 60):
                flags = ("--variant", variant, "--temperature", "0", "--tokens", "70")
                sample = self.sample((SENTENCE * 9)[:typed], *flags)
                self.assertEqual(sample.strip(), (SENTENCE * 9)[: typed + 70].strip(), variant)
        self.sample("the", status=2)
        self.assertIn("--variant", self.errors)
        self.sample("", "--variant", "rope", status=2)

    def test_an_encoder_decoder_goes_on_in_words(self):
        self.train(SENTENCE * 400, architecture="encoder_decoder", task=", tokenizer: words")
        sample = self.sample((SENTENCE * 2).strip(), "--temperature", "0", "--tokens", "30")
        self.assertEqual(sample.strip(), (SENTENCE * 5).strip())

    def test_tokens_are_drawn_as_often_as_they_follow(self):
        chance = random.Random(0)
        self.train("".join(chance.choices(["ab", "ac"], [4, 1], k=5000)))

        def share_of_c(*flags):
            sample = self.sample("aba", "--tokens", "3000", *flags)
            return sample.count("c") / sample.count("a")

        self.assertAlmostEqual(share_of_c("--temperature", "1"), 1 / 5, delta=0.04)
        self.assertAlmostEqual(share_of_c("--temperature", "0.5"), 1 / 17, delta=0.03)
        self.assertEqual(share_of_c("--top-k", "1"), 0)
        self.assertEqual(self.sample("aba"), self.sample("aba"))
        self.assertNotEqual(self.sample("aba"), self.sample("aba", "--draw", "2"))

    def test_a_task_without_text_takes_ids_and_an_encoder_is_refused(self):
        self.write("s.yaml", TINY)
        self.run_suite("s", "--variants", "rope", "--tasks", "copy", "--seeds", "1")
        self.assertRegex(self.sample("3 4 1", "--variant", "rope", "--tokens", "2"), r"^\d+ \d+$")
        for prompt, cause in (("hello", "token ids below"), ("3 " * 999, "reads at most")):
            self.sample(prompt, "--variant", "rope", status=2)
            self.assertIn(cause, self.errors)
        self.write("s.yaml", TINY.replace("{layers", "{architecture: encoder, layers"))
        self.run_suite("s", "--variants", "rope", "--tasks", "recall", "--seeds", "1")
        self.sample("3", "--variant", "rope", status=2)
        self.assertIn("does not predict a next token", self.errors)


if __name__ == "__main__":
    unittest.main()
