#!/usr/bin/env python3
"""Plants causes in real runs, and reads the sentences of their rows."""

import sys
import unittest

from study_case import StudyCase

PLANTED = {
    "hot": ("training: {learning_rate: 0.5}", ["rate_too_high"]),
    "sharp": ("model: {mixer: {kind: attention, scale: 20}}", ["saturated_attention"]),
    "lopsided": ("model: {feed_forward: {kind: shared_experts, bias_step: 1}}", ["idle_experts"]),
    "blown": ("training: {learning_rate: 1000, clip: 0}", ["grew_first", "rate_too_high"]),
    "balanced": ("model: {feed_forward: {kind: shared_experts}}", []),
} | {f"copy{i}": (f"init_seed: {i}", []) for i in range(1, 21)}

TRAINER = """import json, os, random, sys
chance = random.Random(str(sys.argv))
with open(os.environ["ABLATE_METRICS"], "a") as file:
    for step in range(1, 5001):
        norm = 50 if step == 1234 and "--spiky=1" in sys.argv else chance.uniform(0.8, 1.2)
        line = {"step": step, "grad_norm": norm, "tokens/s": 1e4 * chance.random() ** -0.5}
        print(json.dumps(line | ({"loss": chance.random()} if step == 5000 else {})), file=file)
"""


class CausesTest(StudyCase):
    def test_each_planted_cause_is_named_and_no_copy_of_the_baseline_gets_one(self):
        variants = "".join(
            f"  - {{name: {name}, {change}}}\n" for name, (change, _) in PLANTED.items()
        )
        self.write(
            "s.yaml",
            f"""variants:\n{variants}seeds: 2
model: {{architecture: decoder, layers: 2, width: 16, heads: 2, ffn_width: 32}}
training: {{steps: 200, batch: 16, learning_rate: 1e-2}}
tasks: [{{kind: language_model, data: austen, length: 16, held_out_bytes: 1024}}]
""",
        )
        self.run_suite("s")
        rows = {row["variant"]: row for row in self.rows("s")}
        for name, (_, flags) in PLANTED.items():
            self.assertEqual([f for f in rows[name]["flags"] if f != "closing_gap"], flags, name)
        self.assertRegex(
            rows["blown"]["notes"][1], r"diverged at step \d+, its .* grew first, to .* by step"
        )
        self.assertIn("hot: its learning rate looks too high", self.ablate("report", "runs/s"))

    def test_a_spike_in_a_users_own_metric_survives_and_is_named(self):
        self.write("t.py", TRAINER)
        self.write(
            "s.yaml",
            """variants: [{name: spiky, settings: {spiky: 1}}, {name: calm, settings: {spiky: 0}}]
seeds: 2
tasks: [{name: own, kind: external}]
""",
        )
        self.run_suite("s", "--tensorboard", "--", sys.executable, "t.py", "{settings}", "{seed}")
        _, spiky, calm = self.rows("s")
        self.assertRegex(
            spiky["notes"][0], "its grad_norm spikes on 2 of 2 seeds, to 50 at step 1234"
        )
        self.assertEqual(calm["notes"], [])
        self.assertIn("<b>tokens/s</b>", (self.folder / "runs/s/report.html").read_text())
        events = next(self.folder.glob("runs/s/tensorboard/own/spiky/seed-1/*")).read_bytes()
        self.assertIn(b"grad_norm\x15\x00\x00\x48\x42", events, "50 as a float")
        self.assertLess(
            max(f.stat().st_size for f in self.folder.glob("runs/s/records/*/*")), 10_000
        )


if __name__ == "__main__":
    unittest.main()
