#!/usr/bin/env python3
"""Tests `ablate list` and `ablate describe` through the program, whose path is the argument."""

import json
import pathlib
import subprocess
import sys
import tempfile
import unittest

PROGRAM = str(pathlib.Path(sys.argv.pop(1)).resolve())


def ablate(*words):
    return subprocess.run([PROGRAM, *words], capture_output=True, text=True, check=False)


def ablate_json(*words):
    done = ablate(*words, "--format", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


class ListTest(unittest.TestCase):
    def test_every_entry_has_a_summary_and_appears_in_every_format(self):
        for what in ["variants", "components", "tasks", "suites"]:
            pages = [ablate("list", what, "--format", form).stdout for form in ["text", "md"]]
            entries = ablate_json("list", what)
            self.assertTrue(entries)
            for entry in entries:
                self.assertTrue(entry["summary"], entry)
                for page in pages:
                    self.assertIn(entry["name"], page)


class DescribeTest(unittest.TestCase):
    def test_parameters_are_those_counted_by_hand(self):
        described = ablate_json("describe", "nanogpt")
        width, layers = 64, 2
        expected = (256 + 64) * width + layers * (12 * width**2 + 2 * width) + width
        self.assertEqual(described["parameters"], expected)
        self.assertEqual(sum(described["parameters_by_part"].values()), expected)

    def test_a_wider_feed_forward_adds_its_products_to_the_flops(self):
        narrow = ablate_json("describe", "vanilla")
        wide = ablate_json("describe", "vanilla", "--set", "model.ffn_width=356")
        tokens, added_weights = 16 * 64, 2 * 2 * 64 * 100
        added = wide["flops_per_step"] - narrow["flops_per_step"]
        self.assertEqual(added, 6 * tokens * added_weights)

    def test_a_variant_gets_an_architecture_in_which_it_has_a_meaning(self):
        self.assertNotEqual(ablate_json("describe", "funnel")["model"]["architecture"], "decoder")
        refused = ablate("describe", "funnel", "--set", "model.architecture=decoder")
        self.assertEqual(refused.returncode, 2)
        self.assertIn("funnel", refused.stderr)

    def test_a_suite_gives_its_task_size_options_and_match(self):
        with tempfile.TemporaryDirectory() as folder:
            suite = pathlib.Path(folder, "study.yaml")
            suite.write_text(
                "match: parameters\n"
                "variant_options: {gqa: {model: {dropout: 0.25}}}\n"
                "sizes: {small: {width: 32}, large: {width: 96}}\n"
                "tasks: [recall, {name: other, kind: recall, training: {batch: 4}}]\n"
            )
            place = ["--suite", str(suite), "--task", "other", "--size", "large"]
            baseline = ablate_json("describe", "vanilla", *place)
            described = ablate_json("describe", "gqa+rope", *place)
        self.assertEqual(described["data"]["batch"], 4)
        self.assertEqual(described["model"]["width"], 96)
        self.assertEqual(described["model"]["dropout"], 0.25)
        self.assertGreater(described["model"]["ffn_width"], baseline["model"]["ffn_width"])
        self.assertAlmostEqual(described["parameters"] / baseline["parameters"], 1, delta=0.01)

    def test_every_built_in_suite_resolves(self):
        for suite in ablate_json("list", "suites"):
            place = ["--suite", suite["name"], "--set", "describe.length=8"]
            self.assertGreater(ablate_json("describe", "rope", *place)["parameters"], 0)


if __name__ == "__main__":
    unittest.main()
