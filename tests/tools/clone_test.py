#!/usr/bin/env python3
"""What others do with this repository's git URL: install it, and build on it."""

import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path("WORKSPACE").resolve().parent
EXAMPLE = CHECKOUT / "examples/my_research"
UNTRACKED = [".ablate", "bazel-*", "runs"]


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.workspace = self.folder / "my workspace"
        self.addCleanup(self.bazel, "clean", "--expunge")

    def output_of(self, *command):
        return subprocess.check_output(command, cwd=self.workspace, text=True)

    def bazel(self, *arguments):
        return self.output_of("tools/bazel", *arguments)

    def copy_example(self):
        shutil.copytree(EXAMPLE, self.workspace, ignore=shutil.ignore_patterns(*UNTRACKED))
        (self.workspace / "ablate.pin").write_text(f"url={CHECKOUT.as_uri()}\nrevision=HEAD\n")

    def run_example(self, package):
        """Returns the names of the records that are stored afterwards."""
        short = ["--seeds", "1", "--set", "training.steps=4"]
        self.bazel("run", f"//{package}:ablate", "--", "run", Path(package, "suite.yaml"), *short)
        return {path.name for path in self.workspace.glob("runs/my_research/records/**/*.json")}

    def check_that_plugins_run_and_an_edit_retrains_only_what_it_touches(self, package):
        self.assertEqual(len(self.run_example(package)), 2)
        program = Path("bazel-bin", package, "ablate")
        report = self.output_of(program, "report", "runs/my_research", "--format=json")
        rows = {(row["task"], row["variant"], row["status"]) for row in json.loads(report)["rows"]}
        self.assertEqual(rows, {("sorting", "vanilla", "ok"), ("sorting", "mish", "ok")})

        self.assertEqual(len(self.run_example(package)), 2)
        for edited, records in (("mish.cc", 3), ("sorting.cc", 5)):
            with (self.workspace / package / edited).open("a") as source:
                source.write("// An edit.\n")
            self.assertEqual(len(self.run_example(package)), records, edited)


class CloneTest(Case):
    def test_a_clone_installs_and_runs_the_example_as_a_package(self):
        subprocess.run(["git", "clone", "--quiet", CHECKOUT.as_uri(), self.workspace], check=True)
        self.bazel("run", "//:install", "--", "../prefix")
        self.assertIn("quick", self.output_of(self.folder / "prefix/bin/ablate", "list", "suites"))
        others = shutil.ignore_patterns(*UNTRACKED, "WORKSPACE", "tools")
        shutil.copytree(EXAMPLE, self.workspace / "mine", ignore=others)
        self.check_that_plugins_run_and_an_edit_retrains_only_what_it_touches("mine")

    def test_the_example_compiles_its_plugins_as_a_workspace(self):
        self.copy_example()
        self.bazel("build", "--nobuild", "//:ablate")
        self.bazel("build", "//:plugins")
        self.assertTrue(list(self.workspace.glob("bazel-bin/libplugins*")))


class WorkspaceTest(Case):
    """Takes a whole build, as another workspace's paths share nothing with the cache."""

    def test_the_example_runs_as_a_workspace(self):
        self.copy_example()
        self.check_that_plugins_run_and_an_edit_retrains_only_what_it_touches("")


if __name__ == "__main__":
    unittest.main()
