#!/usr/bin/env python3
"""`ablate init` writes a suite whose next command runs."""

import json
import random
import shlex
import sys
import unittest

from study_case import StudyCase

SHORT = ["--set", "training={steps: 2, learning_rate: 1e-2}", "--seeds", "1", "--no-check"]


def lines(count):
    chance = random.Random(0)
    words = [a + b for a in "bdfgklmn" for b in ("a", "ee", "io", "u")]
    return [" ".join(chance.choices(words, k=12)) for _ in range(count)]


class InitTest(StudyCase):
    def init(self):
        self.said = self.ablate("init")
        self.suite = (self.folder / "suite.yaml").read_text()
        words = shlex.split(self.said.splitlines()[-1])
        return [sys.executable if word == "python" else word for word in words[1:]]

    def test_an_empty_folder_gets_an_idea_for_the_proxy(self):
        self.write("requirements.txt", "torch\n" * 5000)
        self.assertEqual(self.init(), ["run", "suite.yaml"])
        self.assertIn("extends: proxy", self.suite)
        self.ablate("describe", "my_activation", "--suite", "suite.yaml", "--task", "recall")
        self.assertIn("properties", json.loads((self.folder / "suite.schema.json").read_text()))

    def test_each_kind_of_corpus_trains(self):
        for name, text, task in [
            ("my: novel.txt", "\n".join(lines(900)), "text"),
            ("data/web.jsonl", "\n".join(json.dumps({"text": x}) for x in lines(900)), "text"),
            ("a.csv", "text,label\n" + "".join(f"{x},{x[0]}\n" for x in lines(900)), "labels"),
        ]:
            with self.subTest(name):
                self.setUp()
                self.write(name, text)
                self.ablate(*self.init(), *SHORT)
                self.assertIn(name, self.suite)
                self.assertEqual({row["task"] for row in self.rows("suite")}, {task})

    def test_a_model_is_taken_and_a_file_that_is_no_corpus_is_named(self):
        self.write("config.json", '{"model_type": "qwen3", "num_key_value_heads": 8}')
        self.write("scores.csv", "a,b\n" + "1,2\n" * 5000)
        self.ablate(*self.init(), *SHORT)
        self.assertIn("from: config.json", self.suite)
        self.assertIn("scores.csv is left out", self.said)

    def test_a_trainer_is_judged_by_its_held_out_score(self):
        written_in = "import random\nrandom.seed(1)\n"
        with_flag = (
            "import argparse, random\nflags = argparse.ArgumentParser()\n"
            "flags.add_argument('--seed')\nrandom.seed(flags.parse_args().seed)\n"
        )
        for start, prints, metric in [
            (written_in, r'print(f"loss: {9}"); print(f"--\nval_bpb:   {x}")', "bpb"),
            (with_flag, 'print(f"step 5: val loss {x:.4f}, train loss {9}")', "loss"),
            (written_in, 'print("Test accuracy:", x); print("loss", 9)', "accuracy"),
            (
                written_in,
                'print(f"Test set: Mean loss: {x}"); print(f"Train set: Mean loss: {9}")',
                "loss",
            ),
            (
                written_in,
                'import json; print(json.dumps({"val_loss": x, "train_loss": 9}))',
                "loss",
            ),
        ]:
            with self.subTest(prints):
                self.setUp()
                self.write("train.py", f"{start}x = random.random()\n{prints}\n")
                self.ablate(*self.init())
                ledger = (self.folder / "runs/suite-judge/results.tsv").read_text().splitlines()
                self.assertEqual(ledger[0].split("\t")[1], metric)
                self.assertTrue(0 < float(ledger[1].split("\t")[1]) < 1)

    def test_a_training_score_is_never_taken(self):
        self.write("train.py", 'import random\nrandom.seed(1)\nprint(f"loss {random.random()}")\n')
        self.ablate(*self.init(), status=3)
        self.assertIn("No line of it seems to print a held-out score", self.said)

    def test_held_out_files_become_their_splits(self):
        texts = lines(1500)
        for name, part in [
            ("train", texts[:500]),
            ("valid", texts[500:600]),
            ("test", texts[600:]),
        ]:
            self.write(f"data/wiki.{name}.txt", "\n".join(part))
        self.init()
        self.assertRegex(
            self.suite, "train: .*train.txt.*validation: .*valid.txt.*test: .*test.txt"
        )

    def test_no_file_is_replaced(self):
        self.write("suite.yaml", "mine")
        self.write("suite.schema.json", "mine")
        self.ablate("init", status=2)
        self.ablate("init", "other.yaml")
        for name in ("suite.yaml", "suite.schema.json"):
            self.assertEqual((self.folder / name).read_text(), "mine")


if __name__ == "__main__":
    unittest.main()
