"""Runs the program, whose path is the test's argument, on small studies in a scratch folder."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

PROGRAM = str(Path(sys.argv.pop(1)).resolve())


class StudyCase(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.errors = ""

    def write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def ablate(self, *words: str, status: int = 0) -> str:
        done = subprocess.run(
            [PROGRAM, *words], cwd=self.folder, capture_output=True, text=True, check=False
        )
        self.errors = done.stderr
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def run_suite(self, name: str, *words: str) -> None:
        self.ablate("run", f"{name}.yaml", "--no-check", *words)

    def rows(self, name: str, *flags: str) -> list[dict[str, Any]]:
        report = json.loads(self.ablate("report", f"runs/{name}", "--format", "json", *flags))
        return list(report["rows"])
