"""The second tutorial in full, and the first in short, from the wheel that ABLATE_WHEEL names."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tutorials import SHORTENED, follow


def test_each_edit_gets_the_decision_that_the_page_shows(binary):
    environment = os.environ | {"PATH": f"{Path(binary).parent}:{os.environ['PATH']}"}
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@localhost"}
    shown, ledger = follow("tutorial_judge.md", environment)
    decisions = [(text.split(":")[0], printed.split(":")[0]) for text, printed in shown]
    assert decisions == [(word, word) for word in ("keep", "keep", "discard", "invalid")]
    assert "A wider layer" in ledger


@pytest.mark.skipif("ABLATE_WHEEL" not in os.environ, reason="ABLATE_WHEEL names no wheel")
def test_the_wheel_needs_nothing_else(tmp_path):
    wheel = Path(os.environ["ABLATE_WHEEL"])
    assert wheel.stat().st_size < 60e6
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "fresh"], check=True)
    install = [sys.executable, "-m", "pip", "--python", "fresh/bin/python", "install", wheel]
    subprocess.run(install, check=True)
    bare = {"PATH": str(tmp_path / "fresh/bin"), "HOME": str(tmp_path)}
    script = f"""{SHORTENED} ablate run quick
        python -c 'import ablate; print(len(ablate.Results("runs/quick").report["rows"]))'"""
    printed = subprocess.check_output(["/bin/bash", "-ec", script], env=bare, text=True)
    assert printed.split()[-1] == "16"

    shown, last = follow("tutorial.md", bare, SHORTENED)
    assert "The outlook for my_glu at scale" in shown[0][1]
    assert last.startswith("torch.Size([1, 3, ")
