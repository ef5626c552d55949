import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

import ablate


@pytest.fixture
def copy(finished):
    return Path(shutil.copytree(finished.folder, "copy"))


def test_rows_are_the_reports(finished):
    stored = json.loads((finished.folder / "report.json").read_text())["rows"][1]
    row = finished.rows.iloc[1].to_dict()
    assert [row.pop("ci_low"), row.pop("ci_high")] == stored.pop("ci")
    assert row.keys() == stored.keys()
    assert all(row[key] == value for key, value in stored.items() if value is not None)
    assert list(finished.rows.p.isna()) == [True, False]


def test_curves_are_those_of_the_plans_records(finished):
    paths = list(finished.folder.glob("records/*/*.json"))
    assert len(paths) == finished.curves.run.nunique() == 4
    for path in paths:
        record = json.loads(path.read_text())
        curve = finished.curves.query(
            f"variant == '{record['variant']}' & seed == {record['seed']}"
        )
        assert list(curve.step) == record["curve"]["step"]
        assert list(curve.validation_loss) == record["curve"]["validation_loss"]
        assert set(curve.stage) == {"screen"}


def test_curves_follow_the_plan_at_the_time_of_opening(copy, suite):
    earlier = ablate.Results(copy)
    suite["variants"] = [{"name": "renamed", "extends": "rope"}]
    later = ablate.run(suite, out=copy, seeds=1, jobs=1)
    assert set(zip(later.curves.variant, later.curves.seed, strict=True)) == {
        ("vanilla", 1),
        ("renamed", 1),
    }
    assert set(earlier.curves.variant) == set(earlier.rows.variant) == {"vanilla", "rope"}


def test_curves_name_sizes_and_tuning_runs(suite):
    suite |= {"variants": [], "seeds": 1, "sizes": {"small": {"width": 8}, "big": {"width": 16}}}
    suite["training"]["learning_rate"] = [1e-3, 2e-3]
    curves = ablate.run(suite, jobs=1).curves
    assert set(curves["size"]) == {"small", "big"}
    assert set(curves.query("stage == 'tuning'").learning_rate) >= {1e-3, 2e-3}


def test_a_missing_record_is_left_out_and_a_damaged_one_warns(copy):
    missing, damaged, *_ = copy.glob("records/*/*.json")
    missing.unlink()
    damaged.write_text('{"format": ')
    with pytest.warns(ablate.AblateWarning, match=damaged.name):
        assert ablate.Results(copy).curves.run.nunique() == 2


def test_refuses_a_newer_plan(copy):
    plan = json.loads((copy / "plan.json").read_text())
    (copy / "plan.json").write_text(json.dumps(plan | {"version": 99}))
    with pytest.raises(ablate.AblateError, match="version 99"):
        ablate.Results(copy)


def test_reads_a_folder_whose_report_was_never_written(copy, finished):
    with pytest.raises(ablate.AblateError, match="holds no readable results"):
        ablate.Results("nowhere")
    (copy / "report.json").unlink()
    assert ablate.Results(copy).rows["mean"].equals(finished.rows["mean"])


def test_a_notebook_gets_the_whole_page_in_a_sandbox(finished):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(finished._repr_html_())
    [(tag, attributes)] = tags
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-scripts")
    assert attributes["srcdoc"].endswith("</html>\n")
    assert finished.report["answer"][0][:20] in attributes["srcdoc"]
