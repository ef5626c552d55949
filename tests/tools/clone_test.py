#!/usr/bin/env python3
"""What others do with this repository's git URL: install it, and build on it."""

import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path("WORKSPACE").resolve().parent
UNTRACKED = [".ablate", "bazel-*", "runs"]


class CloneTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.workspace = self.folder / "my workspace"
        self.addCleanup(self.bazel, "clean", "--expunge")

    def output_of(self, *command):
        return subprocess.check_output(command, cwd=self.workspace, text=True)

    def bazel(self, *arguments):
        return self.output_of("tools/bazel", *arguments)

    def test_installs_from_a_clone(self):
        subprocess.run(["git", "clone", "--quiet", CHECKOUT.as_uri(), self.workspace], check=True)
        self.bazel("run", "//:install", "--", "../prefix")
        self.assertIn("quick", self.output_of(self.folder / "prefix/bin/ablate", "list", "suites"))

    def run_example(self):
        """Returns the names of the records that are stored afterwards."""
        short = ["--seeds", "1", "--set", "training.steps=4"]
        self.bazel("run", "//:ablate", "--", "run", "suite.yaml", *short)
        return {path.name for path in self.workspace.glob("runs/my_research/records/**/*.json")}

    def test_the_example_runs_its_plugins_and_retrains_only_what_an_edit_touches(self):
        example = CHECKOUT / "examples/my_research"
        shutil.copytree(example, self.workspace, ignore=shutil.ignore_patterns(*UNTRACKED))
        (self.workspace / "ablate.pin").write_text(f"url={CHECKOUT.as_uri()}\nrevision=HEAD\n")

        self.assertEqual(len(self.run_example()), 2)
        report = self.output_of("bazel-bin/ablate", "report", "runs/my_research", "--format=json")
        rows = {(row["task"], row["variant"], row["status"]) for row in json.loads(report)["rows"]}
        self.assertEqual(rows, {("sorting", "vanilla", "ok"), ("sorting", "mish", "ok")})

        self.assertEqual(len(self.run_example()), 2)
        for edited, records in (("mish.cc", 3), ("sorting.cc", 5)):
            with (self.workspace / edited).open("a") as source:
                source.write("// An edit.\n")
            self.assertEqual(len(self.run_example()), records, edited)


if __name__ == "__main__":
    unittest.main()
