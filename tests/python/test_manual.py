"""Runs each Python example of the manual, after making what its text takes for granted."""

import re
import subprocess
from pathlib import Path

import numpy
import pytest
import tokenizers
import torch
import transformers

import ablate

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if not page.stem.startswith("tutorial")
    for number, code in enumerate(
        re.findall(r"^```python\n(.*?)^```$", page.read_text(), re.M | re.S)
    )
]


@pytest.fixture(scope="module")
def study(tmp_path_factory, binary):
    folder = tmp_path_factory.mktemp("manual")
    corpus = folder / "corpus.txt"
    corpus.write_text("".join(f"{n} and {n * n} make {n * n + n}.\n" for n in range(2000)))
    task = {"kind": "language_model", "data": {"path": str(corpus)}, "tokenizer": "bytes"}
    suite = {"baseline": "llama", "seeds": 1, "training": {"steps": 2}, "tasks": [task]}
    ablate.run(suite, out=folder / "runs/study", keep_weights=True, no_check=True, quiet=True)
    subprocess.run([binary, "export", "runs/study", "--out", "my_model"], cwd=folder, check=True)
    export = [binary, "export", "runs/study", "--format", "torch", "--out", "my_torch_model"]
    subprocess.run(export, cwd=folder, check=True)
    (folder / "tokenizer.json").symlink_to("my_model/tokenizer.json")
    return folder


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs(code, study, monkeypatch):
    monkeypatch.chdir(study)
    monkeypatch.syspath_prepend(study)
    run_id = next(study.glob("runs/study/weights/*")).stem
    code = code.replace("<run id>", run_id).replace(
        'time="10m"', 'time="10m", set={"training.steps": 4, "max_seeds": 3}'
    )
    modules = {
        module.__name__: module for module in (ablate, numpy, tokenizers, torch, transformers)
    }
    given = {
        "step": 1,
        "loss": 2.0,
        "model": torch.nn.Embedding(9, 4),
        "tokens": torch.randint(9, (2, 6)),
        "targets": torch.randint(9, (2, 6)),
    }
    exec(code, modules | given)
