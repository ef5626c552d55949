import shutil
import sys

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import ablate

TRAINER = [sys.executable, "train.py", "{settings}", "--seed={seed}"]


def scalars(folder):
    events = EventAccumulator(str(folder)).Reload()
    return {tag: {e.step: e.value for e in events.Scalars(tag)} for tag in events.Tags()["scalars"]}


def test_the_example_catches_its_leak_and_trains_once(root, tmp_path):
    for file in (root / "examples/pytorch").glob("*.*[yl]"):
        shutil.copy(file, tmp_path)
    flags = {"seeds": 1, "variants": "convolution", "set": ["settings.steps=60"], "jobs": 2}
    with pytest.warns(ablate.AblateWarning, match="1 model failed the checks"):
        results = ablate.run("study.yaml", TRAINER, tensorboard=True, quiet=True, **flags)
    baseline, leaky = results.report["rows"]
    assert leaky["status"] == "invalid"
    assert leaky["reason"].startswith("causality")
    events = scalars(results.folder / "tensorboard/text/baseline/seed-1")
    assert list(events["training_loss"]) == [50, 60]
    assert events["loss"][60] == pytest.approx(baseline["mean"])
    assert " 0 runs to train" in ablate.dry_run("study.yaml", TRAINER, **flags)


@pytest.mark.parametrize("while_training", [True, False])
def test_tensorboard_reads_the_built_in_trainers_curves(suite, while_training):
    ablate.run(suite, tensorboard=while_training, quiet=True)
    results = ablate.run(suite, tensorboard=True, quiet=True)
    curve = results.curves.query("variant == 'rope' and seed == 2")
    events = scalars(results.folder / "tensorboard/recall/rope/seed-2")
    for name in ("training_loss", "validation_loss"):
        expected = curve.set_index("step")[name].dropna().to_dict()
        assert len(expected) > 3
        assert events[name] == pytest.approx(expected)
    assert list(events["attention_entropy/decoder.0"]) == list(events["validation_loss"])
    assert list(events["grad_norm"]) == list(events["training_loss_fine"])
