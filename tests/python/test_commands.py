import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import ablate


def records(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).glob("records/*/*.json")}


def program(script):
    path = Path("fake ablate").absolute()
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def test_a_second_run_trains_nothing(suite, capsys):
    first = ablate.run(suite, jobs=1)
    assert first.folder == Path("runs/tiny").absolute()
    printed = capsys.readouterr()
    assert "baseline" in printed.out and "rope" in printed.err
    stored = records(first.folder)
    assert len(stored) == 4
    second = ablate.run(suite, jobs=1, quiet=True)
    assert capsys.readouterr() == ("", "")
    assert records(first.folder) == stored
    assert second.rows["values"].equals(first.rows["values"])


def test_the_reports_command_repeats_it_after_the_dict_has_changed(suite, binary):
    first = ablate.run(suite, jobs=1)
    ablate.run(suite | {"variants": ["swiglu"]}, jobs=1)
    subprocess.run([binary, *first.report["command"].split()[1:]], check=True)
    assert list(ablate.Results(first.folder).rows.variant) == ["vanilla", "rope"]


def test_a_file_goes_to_the_folder_that_it_names(suite):
    results = ablate.run(ablate.write_suite(suite, "-other.yaml"), jobs=1)
    assert results.folder == Path("runs/tiny").absolute()


def test_keywords_are_flags(suite):
    results = ablate.run(
        suite,
        out=Path("-a b; $c"),
        variants=["swiglu", "rope+rmsnorm"],
        set={"training.steps": 3, "training.learning_rate": 1e-05},
        seeds=1,
        jobs=1,
        no_check=True,
        force=False,
    )
    assert results.folder.name == "-a b; $c"
    assert list(results.rows.variant) == ["vanilla", "swiglu", "rope+rmsnorm"]
    assert set(results.rows.steps) == {3} and set(results.rows.learning_rate) == {1e-05}
    assert not (results.folder / "checks").exists()


def test_a_dry_run_counts_what_is_missing_and_writes_nothing(suite, finished, tmp_path):
    assert "4 runs" in ablate.dry_run(suite)
    assert "2 runs" in ablate.dry_run(suite, out=finished.folder, seeds=3)
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(TypeError, match="ablate.dry_run"):
        ablate.run(suite, dry_run=True)


def test_confirm_uses_fresh_seeds(suite):
    screen = ablate.run(suite, jobs=1)
    results = ablate.confirm(screen, "rope", seeds=3, jobs=1)
    assert screen.confirmation.empty
    assert list(results.confirmation.variant) == ["vanilla", "rope"]
    seeds = set(results.confirmation.seeds[1])
    assert len(seeds) == 3 and not seeds & {1, 2}
    assert set(results.curves.query("stage == 'confirmation'").seed) == seeds


def test_bad_input_raises_with_ablates_message(suite):
    with pytest.raises(ablate.AblateError, match=r"^\S*suite-\w+\.yaml:\d+: .*'rope'"):
        ablate.run(suite | {"variants": ["ropee"]})
    with pytest.raises(ablate.AblateError, match="did you mean '--jobs'"):
        ablate.run(suite, jbs=1)
    with pytest.raises(TypeError, match="list of arguments"):
        ablate.run(suite, "python train.py")


def test_a_failed_run_warns_and_gives_the_results(suite):
    suite |= {"timeout": 1, "variants": [], "seeds": 1}
    suite["training"]["steps"] = 10_000_000
    with pytest.warns(ablate.AblateWarning, match="failed") as caught:
        results = ablate.run(suite, jobs=1)
    assert list(results.rows.status) == ["failed"]
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "script, message",
    [
        ("echo 'ablate: the disk is full' >&2; exit 1", "^the disk is full$"),
        ("echo 'last words' >&2; kill -9 $$", "killed by signal 9\nlast words"),
    ],
)
def test_an_earlier_report_is_not_passed_off_as_new(finished, script, message):
    with pytest.raises(ablate.AblateError, match=message):
        ablate.run("quick", out=finished.folder, binary=program(script))


def test_the_binary_is_the_argument_then_the_variable_then_on_path(monkeypatch, tmp_path):
    for name in ("argument", "variable", "ablate"):
        program(f"echo {name}").rename(name)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("ABLATE_BINARY", "./variable")
    assert ablate.dry_run("quick", binary="./argument") == "argument\n"
    assert ablate.dry_run("quick") == "variable\n"
    Path("variable").unlink()
    with pytest.raises(ablate.AblateError, match="ABLATE_BINARY names './variable'"):
        ablate.dry_run("quick")
    monkeypatch.delenv("ABLATE_BINARY")
    assert ablate.dry_run("quick") == "ablate\n"
    Path("ablate").unlink()
    with pytest.raises(ablate.AblateError, match="not on PATH"):
        ablate.dry_run("quick")


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["terminal", "python alone"])
def test_ctrl_c_lets_ablate_stop_in_order_and_raises(suite, send):
    suite["training"]["steps"] = 10_000_000
    script = f"""
import ablate, signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
ablate.run({json.dumps(suite)}, jobs=1, checkpoint_seconds=0.1)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as python:
        try:
            for _ in range(600):
                if list(Path("runs/tiny").glob("checkpoints/*/*")):
                    break
                with pytest.raises(subprocess.TimeoutExpired):
                    python.wait(0.1)
            send(python.pid, signal.SIGINT)
            errors = python.communicate(timeout=60)[1]
        finally:
            if python.poll() is None:
                os.killpg(python.pid, signal.SIGKILL)
    assert "ablate: interrupted" in errors
    assert errors.endswith("KeyboardInterrupt\n")
    with pytest.raises(ProcessLookupError):
        os.killpg(python.pid, 0)
