import json
import math

import numpy
import pytest
import torch

import ablate


def test_appends_a_line_for_each_call(metrics_file):
    ablate.log(step=100, loss=2.5)
    ablate.log({"val/loss": 1e-5}, step=200)
    ablate.mark_invalid('two\n"lines"')
    assert metrics_file.read_text().splitlines() == [
        '{"step": 100, "loss": 2.5}',
        '{"val/loss": 1e-05, "step": 200}',
        r'{"invalid": "two\n\"lines\""}',
    ]


@pytest.mark.filterwarnings("error")
def test_takes_tensors_and_numpy_numbers(metrics_file):
    ablate.log(
        step=numpy.int64(3),
        a=torch.tensor(0.5, requires_grad=True) * 2,
        b=torch.tensor([0.25], dtype=torch.bfloat16),
        c=numpy.float32(1.5),
        d=True,
    )
    assert metrics_file.read_text() == '{"step": 3, "a": 1.0, "b": 0.25, "c": 1.5, "d": 1}\n'


def test_keeps_what_is_not_finite(metrics_file):
    ablate.log(a=math.nan, b=torch.tensor(math.inf))
    line = json.loads(metrics_file.read_text())
    assert math.isnan(line["a"]) and line["b"] == math.inf


@pytest.mark.parametrize("value", ["2.5", None, [1.0], torch.ones(2), numpy.ones(2)])
def test_refuses_what_is_not_one_number(metrics_file, value):
    with pytest.raises(TypeError, match="loss must be one number"):
        ablate.log(step=1, loss=value)
    assert not metrics_file.exists()


def test_does_nothing_outside_ablate(tmp_path):
    ablate.log(step=1, loss=2.5)
    ablate.mark_invalid("a leak")
    assert list(tmp_path.iterdir()) == []
