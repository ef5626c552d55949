import os
from pathlib import Path

import pytest
import torch

import ablate

torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ABLATE_METRICS", raising=False)


@pytest.fixture
def metrics_file(tmp_path, monkeypatch):
    path = tmp_path / "metrics.jsonl"
    monkeypatch.setenv("ABLATE_METRICS", str(path))
    return path


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def binary():
    return os.environ["ABLATE_BINARY"]


def tiny_suite():
    return {
        "name": "tiny",
        "variants": ["rope"],
        "seeds": 2,
        "model": {"layers": 1, "width": 16, "heads": 2},
        "training": {"steps": 6, "batch": 4, "learning_rate": 3e-3},
        "tasks": [{"kind": "recall", "held_out": 32}],
    }


@pytest.fixture
def suite():
    return tiny_suite()


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Results that no test changes."""
    return ablate.run(tiny_suite(), out=tmp_path_factory.mktemp("finished"), jobs=1, quiet=True)
