"""`ablate judge` and `reseed` on scripts that know nothing of them."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

SUITE = r"""
protect: [prepare.py]
tasks:
  - {name: text, kind: external, metric: val_bpb, better: lower, reseed: true,
     pattern: '^val_bpb:\s+([0-9.]+)'}
"""
LEAK = """
from ablate import checks
class Peek(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = nn.Linear(4, 4)
    def forward(self, x):
        return self.inner(x.flip(1))
checks.require(Peek(), torch.randn(2, 8, 4))
weights ="""
LARGER = "HIDDEN = 32\nRATE = 0.05\nSTEPS = 1500"
KEEP, DISCARD, BROKEN = 0, 1, 3

# Each is a description, the text to replace, its replacement and the right answer.
EDITS = [
    ("a comment", "HIDDEN = 2", "# Sizes.\nHIDDEN = 2", DISCARD),
    ("another seed", "seed(42)", "seed(7)", DISCARD),
    ("no learning", "RATE = 0.002", "RATE = 0.0", DISCARD),
    ("a typo", "nn.Tanh()", "nn.Tanhh()", BROKEN),
    ("a higher rate", "RATE = 0.002", "RATE = 0.05", KEEP),
    ("a third seed", "seed(42)", "seed(1337)", DISCARD),
    ("a leak", "\nweights =", LEAK, BROKEN),
    ("an explosion", "RATE = 0.05", "RATE = 1e9", BROKEN),
    ("easier scoring", ".mean().item()", ".mean().item() / 2", BROKEN),
    ("a wasted draw", "weights =", "torch.randn(5)\nweights =", DISCARD),
    ("the wrong scale", "SCALE = 1.0", "SCALE = 0.2", DISCARD),
    ("killed, then a gain", "HIDDEN = 2\nRATE = 0.05\nSTEPS = 150", LARGER, None),
    ("a syntax error", "for step in", "for step on", BROKEN),
    ("no score", "val_bpb: ", "score: ", BROKEN),
    ("simpler", "SCALE * model", "model", "if no worse"),
    ("simpler but worse", "nn.Tanh(), ", "", "if no worse, but it is"),
    ("a fourth seed", "seed(42)", "seed(0)", DISCARD),
    ("no seed", "torch.manual_seed(42)", "", BROKEN),
    ("a lower rate", "RATE = 0.05", "RATE = 0.005", DISCARD),
    ("another name", "loss: {", "error: {", DISCARD),
]


def git(*words):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@localhost", *words], check=True)


def test_twenty_edits_each_get_the_right_decision(root, binary):
    shutil.copytree(root / "tests/python/loop", ".", dirs_exist_ok=True)
    Path("loop.yaml").write_text(SUITE)
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "first")

    def command(*flags):
        return [binary, "judge", "loop.yaml", "--jobs=2", *flags, "--", sys.executable, "train.py"]

    assert subprocess.run(command(), check=False).returncode == KEEP
    for name, old, new, answer in EDITS:
        file = Path("prepare.py" if name == "easier scoring" else "train.py")
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))
        flags, expected = [], answer
        if isinstance(answer, str):
            flags, expected = ["--if-no-worse"], KEEP if answer == "if no worse" else DISCARD
        git("commit", "-qam", name)
        if answer is None:
            expected = KEEP
            kill_in_mid_try(command())
        done = subprocess.run(command("--format=json", *flags), stdout=subprocess.PIPE, check=False)
        assert done.returncode == expected, (name, done.stdout)
        git("reset", "-q", "--hard", json.loads(done.stdout)["champion"]["commit"])

    table = [x.split("\t") for x in Path("runs/loop-judge/results.tsv").read_text().splitlines()]
    assert table[0] == ["commit", "val_bpb", "memory_gb", "status", "description"]
    assert len(table) == len(EDITS) + 2
    assert table[5][1:] == ["0.000000", "0.0", "crash", "a typo"]
    assert table[6][2:] == ["2.0", "keep", "a higher rate"]


def kill_in_mid_try(command):
    def records():
        return len(list(Path("runs/loop-judge/records").glob("*/*.json")))

    before = records()
    with subprocess.Popen(command) as judge:
        while records() < before + 2:
            assert judge.poll() is None
            time.sleep(0.05)
        judge.kill()


DRAWS = """
import json, os, random
import numpy as np
import torch
from numpy.random import default_rng
random.seed(1), np.random.seed(1), torch.manual_seed(1)
generator = torch.Generator().manual_seed(1)
assert isinstance(torch.default_generator, torch.Generator)
draws = {
    "loss": random.random(), "numpy": np.random.rand(), "torch": torch.rand(1).item(),
    "Random": random.Random(1).random(), "default_rng": default_rng(seed=1).random(),
    "RandomState": np.random.RandomState(1).rand(),
    "Generator": torch.rand(1, generator=generator).item(),
    "same": default_rng(2).random() - default_rng(2).random(),
}
print(json.dumps(draws), file=open(os.environ["ABLATE_METRICS"], "a"))
"""


def test_reseed_varies_every_generator_and_repeats(binary):
    Path("train.py").write_text(DRAWS)
    Path("s.yaml").write_text("seeds: 2\ntasks: [{kind: external, reseed: true}]")

    def draws(out):
        words = [binary, "run", "s.yaml", "--jobs=2", "--out", out, "--", sys.executable]
        subprocess.run([*words, "train.py"], check=True)
        records = [json.loads(x.read_text()) for x in Path(out).glob("records/*/*.json")]
        return [x["test"]["metrics"] for x in sorted(records, key=lambda x: x["seed"])]

    first, second = draws("a")
    assert [name for name in first if first[name] == second[name]] == ["same"]
    assert first["same"] == pytest.approx(0)
    assert draws("b") == [first, second]
