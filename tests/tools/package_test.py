#!/usr/bin/env python3
"""The archive works for another user, in another place, without the checkout and the toolchain."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ARCHIVE = Path("ablate.tar.gz").resolve()
INSTALL = Path("tools/packaging/install").resolve()
CHECKOUT = Path("WORKSPACE").resolve().parent
TOOLCHAIN = Path("../patchelf/bin/patchelf").resolve().parents[2]  # CACHE/PREFIX/bin/patchelf

HIDE_TWO_FOLDERS = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && exec "${@:3}"'
SHORT_RUN = ["run", "quick", "--seeds", "1", "--set", "training.steps=4"]
FORMULA_SUITE = """
variants:
  - name: faint_branches
    model:
      residual: {kind: formula, forward: x + 1e-4 * tanh(branch(norm(x)))}
model: {width: 32}
training: {steps: 150, batch: 8, learning_rate: 1e-2}
tasks: [{kind: language_model, data: austen, length: 16}]
"""


def as_a_stranger(command):
    """Root hides the folders in a private mount namespace, and then becomes nobody."""
    if os.geteuid() != 0:
        return command
    command = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", *command]
    if subprocess.run(["unshare", "--mount", "true"]).returncode != 0:
        print("No mount namespaces here: the checkout stays visible.", file=sys.stderr)
        return command
    return [
        "unshare",
        "--mount",
        "bash",
        "-c",
        HIDE_TWO_FOLDERS,
        "-",
        CHECKOUT,
        TOOLCHAIN,
        *command,
    ]


class PackageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.home = Path(tempfile.mkdtemp(prefix="some home ", dir="/tmp"))
        cls.addClassCleanup(shutil.rmtree, cls.home)
        cls.home.chmod(0o777)
        subprocess.run(["tar", "-xf", ARCHIVE, "-C", cls.home], check=True)
        cls.unpacked = cls.home / "ablate"
        cls.program = cls.unpacked / "bin/ablate"

    def output_of(self, *command):
        environment = {"HOME": self.home, "PATH": "/usr/bin:/bin"}
        return subprocess.check_output(
            as_a_stranger(command), cwd=self.home, env=environment, text=True
        )

    def test_trains_and_reports(self):
        self.output_of(self.program, *SHORT_RUN)
        report = json.loads(self.output_of(self.program, "report", "runs/quick", "--format=json"))
        self.assertEqual({row["status"] for row in report["rows"]}, {"ok"})

    def test_a_formula_reaches_a_verdict_with_no_program_on_the_path(self):
        (self.home / "idea.yaml").write_text(FORMULA_SUITE)
        self.output_of("env", "PATH=", self.program, "run", "idea.yaml", "--out", "runs/idea")
        report = json.loads(self.output_of(self.program, "report", "runs/idea", "--format=json"))
        verdicts = {row["variant"]: row["verdict"] for row in report["rows"]}
        self.assertEqual(verdicts["faint_branches"], "worse")

    def test_takes_only_glibc_from_the_machine(self):
        for program in (self.program, self.unpacked / "lib/ablate/parquet/ablate-parquet"):
            lines = self.output_of("ldd", program).splitlines()
            foreign = [line for line in lines if "=>" in line and str(self.unpacked) not in line]
            names = {line.split(".so")[0].strip() for line in foreign}
            glibc = {"libc", "libdl", "libm", "libpthread", "libresolv", "librt"}
            self.assertLessEqual(names, glibc)

    def test_reads_parquet(self):
        shutil.copy(CHECKOUT / "tests/tasks/fixtures/snappy.parquet", self.home)
        (self.home / "suite.yaml").write_text(
            "tasks: [{name: t, kind: classification, data: snappy.parquet}]"
        )
        self.output_of(self.program, "describe", "vanilla", "--suite", "suite.yaml")

    def test_holds_the_licences(self):
        licenses = self.unpacked / "share/licenses/ablate"
        for name in (
            "LICENSE",
            "libarrow-*/*",
            "janeaustenr.txt",
            "onednn-*/*",
            "libstdcxx-*/*",
            "nlohmann_json-*/*",
            "libboost-headers-*/*",
        ):
            self.assertTrue(any(licenses.glob(name)), name)

    def test_installs_over_an_earlier_version_and_leaves_the_rest_alone(self):
        prefix = self.home / "my prefix"
        outdated, unrelated = prefix / "lib/ablate/libold.so", prefix / "lib/libother.so"
        outdated.parent.mkdir(parents=True)
        outdated.touch()
        unrelated.touch()
        environment = {**os.environ, "BUILD_WORKING_DIRECTORY": str(self.home)}
        subprocess.run([INSTALL, ARCHIVE, prefix.name], env=environment, check=True)
        self.assertRegex(self.output_of(prefix / "bin/ablate", "--version"), r"\d+\.\d+\.\d+")
        self.assertFalse(outdated.exists())
        self.assertTrue(unrelated.exists())


if __name__ == "__main__":
    unittest.main()
