#!/usr/bin/env python3
"""Reads reports in headless Chromium as a user would. Screenshots go to the test's outputs."""

import csv
import json
import math
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from browser import Browser

WRITE_FAKE_STUDY = os.environ.get("WRITE_FAKE_STUDY", "tests/results/write_fake_study")
ABLATE = os.environ.get("ABLATE", "./ablate")
OUTPUTS = os.environ.get("TEST_UNDECLARED_OUTPUTS_DIR")
HOSTILE_NAME = '=x|</script><b>_%&#$\\~"中'
TEXT = "#s2 >"  # the section of the first task
TABLE = f"{TEXT} .table"
UNFOLDED = "toggled=s2"  # in the large report

# What sticks out of its chart, its table's box or the page.
OVERFLOWS = """every("main :is(.chart text, .drawing > .chart, table)")
  .filter((e) => e.checkVisibility() && e.getBoundingClientRect().width > 0)
  .filter((e) => {
    const inner = e.getBoundingClientRect();
    const frame = e.matches("text") ? e.closest(".drawing") : document.body;
    const outer = frame.getBoundingClientRect();
    return inner.left < outer.left - 2 || inner.right > outer.right + 2;
  }).map((e) => e.matches("table") ? "table" : e.textContent.slice(0, 80))"""


class BrowserTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.browser = Browser(cls.folder)
        cls.addClassCleanup(cls.browser.close)
        for variants in ("8", "121"):
            command = [WRITE_FAKE_STUDY, cls.folder / variants, variants, "2", "3"]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        cls.small, cls.large = (cls.folder / name / "report.html" for name in ("8", "121"))

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])

    def rows_of(self, page):
        """The first task's, from the JSON report."""
        rows = json.loads(page.with_suffix(".json").read_text())["rows"]
        return {row["variant"]: row for row in rows if row["task"] == "text_0"}

    def subjects(self, selector):
        found = f"every({json.dumps(selector)}).filter((e) => !e.hidden)"
        return self.browser.evaluate(f"{found}.map((e) => e.dataset.subject)")

    def shown(self):
        """The first task's variants, which its table and its charts must agree on."""
        names = self.subjects(f"{TABLE} tbody tr")
        for marks in ("forest] .row", "scatter] .dot", "curves]:nth-child(3) .series"):
            self.assertCountEqual(self.subjects(f"{TEXT} .figures [data-kind={marks}"), names)
        return names

    def tip(self):
        return self.browser.texts("#tooltip div")

    def test_the_answer_and_the_overview_come_first_with_no_request(self):
        for page in (self.small, self.large):
            for width, scheme in ((1200, "light"), (1200, "dark"), (390, "light")):
                self.browser.open(page, width=width, scheme=scheme)
                if OUTPUTS:
                    self.browser.screenshot(
                        Path(OUTPUTS, f"{page.parent.name}_{width}_{scheme}.png")
                    )
                self.assertRegex(self.browser.texts("#lead p")[0], "helps: it .* by .*interval")
                self.assertEqual(self.browser.requests(), {page.as_uri()})
                self.assertFalse(
                    self.browser.evaluate("/NaN|undefined/.test(one('main').innerHTML)")
                )
                self.assertEqual(
                    self.browser.evaluate(
                        "every('b').filter((e) => !e.closest('figcaption')).length"
                    ),
                    0,
                )
                if width > 390:
                    self.assertLess(self.browser.evaluate("box('[data-kind=grid] .row').top"), 700)
                self.assertIn(HOSTILE_NAME, self.subjects("[data-kind=grid] .row"))

    def test_a_row_shows_its_seeds_curves_change_and_paper(self):
        self.browser.open(self.small)
        scores = [f"{value:.3f}" for value in self.rows_of(self.small)["rope"]["values"]]
        self.browser.hover(f"{TABLE} [data-subject=rope] [data-tip]")
        self.assertEqual(self.tip()[1:], [f"seed {i + 1}: {x}" for i, x in enumerate(scores)])
        self.browser.click(f"{TABLE} [data-subject=rope] td")
        cells = self.browser.texts("dialog td")
        self.assertEqual(cells[:3], ["model.position", "base", "rope"])
        self.assertEqual(cells[4::4], scores)
        self.assertEqual(self.subjects("dialog .series"), ["rope"] * 3 + ["base"])
        self.assertIn("Rotary positions.", self.browser.texts("dialog p"))
        self.assertEqual(
            self.browser.evaluate("one('dialog a').href"), "https://arxiv.org/abs/2104.09864"
        )
        self.browser.click("dialog header button")
        self.browser.click("[data-kind=grid] [data-subject=switch] [data-scope=recall_1]")
        self.assertEqual(self.browser.texts("dialog [aria-pressed=true]"), ["recall_1"])
        self.assertIn("diverged", self.browser.texts("dialog td"))

    def test_details_keep_names_text(self):
        self.browser.open(self.small)
        self.browser.click(f"{TABLE} [data-subject^='=x'] td")
        self.assertEqual(self.browser.texts("dialog h2"), [HOSTILE_NAME])
        self.assertEqual(self.browser.texts("dialog li"), [f"Paper: {HOSTILE_NAME}"])

    def test_a_curve_gives_step_and_loss_beside_the_baselines(self):
        self.browser.open(self.small, "q=lightweight")
        figure = f"{TEXT} .figures [data-kind=curves]"
        self.browser.reveal(figure)
        x, y = self.browser.evaluate(f"""const line = one("{figure} [data-subject^=light] .line");
            const [x, y] = line.getAttribute("d").split("L")[9].split(" ").map(Number);
            const point = new DOMPoint(x + 3, y - 4).matrixTransform(line.getScreenCTM());
            [point.x, point.y]""")
        self.browser.move_to(x, y)
        rows = self.rows_of(self.small)
        ours, base = (
            rows[name]["mean"] + 3 * math.exp(-300 / 90) for name in ("lightweight_conv", "base")
        )
        expected = [
            "lightweight_conv",
            "step: 300",
            f"validation loss: {ours:.5g}",
            f"base: {base:.5g}",
        ]
        self.assertEqual(self.tip(), expected)

    def test_verdict_and_cost_filter_tables_and_charts_alike(self):
        self.browser.open(self.large, UNFOLDED)
        rows = self.rows_of(self.large)
        worse = [name for name, row in rows.items() if row["verdict"] == "worse"]
        self.browser.click("[name=verdict][value=worse]")
        self.assertCountEqual(self.shown(), ["base", *worse])
        self.browser.click("[name=cost][value=cheaper]")
        cheaper = [
            name
            for name in worse
            if rows[name]["cost_flags"] == ["time"] and rows[name]["step_ms"] < 6
        ]
        self.assertTrue(0 < len(cheaper) < len(worse))
        self.assertCountEqual(self.shown(), ["base", *cheaper])
        self.browser.click("[type=reset]")
        self.assertEqual(len(self.shown()), 121)
        self.browser.type("#filter", "worse")
        self.assertCountEqual(self.shown(), ["base", *worse])
        self.browser.type("#filter", "no such thing")
        self.assertEqual(self.shown(), ["base"])
        self.assertEqual(self.browser.texts(".empty"), ["No variant here matches the filter."])

    def test_a_name_alone_keeps_the_baseline_and_gets_a_colour(self):
        self.browser.open(self.large, UNFOLDED)
        self.browser.type("#filter", "glu")
        self.assertCountEqual(self.shown(), ["base", "glu", "swiglu", "rope+swiglu"])
        self.browser.click("[name=exact]")
        self.assertCountEqual(self.shown(), ["base", "glu"])
        self.assertEqual(self.subjects("[data-kind=grid] .row"), ["base", "glu"])
        legend = f"{TEXT} .figures [data-kind=curves]:nth-child(3) .key:not(.faint)"
        self.assertEqual(self.subjects(legend), ["base", "glu"])

    def test_back_restores_one_state(self):
        self.browser.open(self.small)
        self.browser.type("#filter", "rms, conv")
        self.browser.click(f"{TABLE} th")
        url = self.browser.evaluate("location.href")
        self.browser.call("Page.navigate", url=self.large.as_uri())
        self.browser.settle()
        self.browser.back()
        self.assertEqual(self.browser.evaluate("location.href"), url)
        for _ in ("after Back", "from the link alone"):
            self.browser.settle()
            self.assertEqual(self.shown(), ["base", "lightweight_conv", "rmsnorm"])
            self.assertEqual(self.browser.evaluate("one('#filter').value"), "rms, conv")
            self.browser.open(self.small, url.partition("#")[2])

    def test_settings_and_the_files_beside_the_page(self):
        self.browser.open(self.small)
        self.assertRegex(
            " ".join(self.browser.texts("td")), "layers 2, width 64.*learning_rate 0.003"
        )
        suite = self.browser.download("[data-save='suite.yaml']")
        plan = json.loads(self.small.with_name("plan.json").read_text())
        self.assertEqual((suite.name, suite.read_text()), ("suite.yaml", plan["resolved_suite"]))
        files = self.browser.evaluate("every('main a').map((a) => a.getAttribute('href'))")
        self.assertIn("report.csv", files)
        self.assertTrue(all(self.small.with_name(name).exists() for name in files))

    def test_charts_and_tables_are_saved_as_shown(self):
        self.browser.open(self.small, "q=rmsnorm,%3Dx&sort=s2.0.descending")
        names = self.shown()
        svg = ElementTree.parse(self.browser.download("[data-kind=forest] [data-save=SVG]"))
        rows = [g.get("data-subject") for g in svg.iter() if g.get("class") == "row"]
        self.assertCountEqual(rows, names)
        png = self.browser.download("[data-kind=forest] [data-save=PNG]").read_bytes()
        self.assertEqual((png[1:4], int.from_bytes(png[16:20], "big")), (b"PNG", 3 * 880))
        table = list(
            csv.DictReader(
                self.browser.download(f"{TABLE} [data-save=CSV]").read_text().splitlines()
            )
        )
        self.assertEqual([row["variant"] for row in table], ["rmsnorm", "base", f"'{HOSTILE_NAME}"])
        self.assertEqual(float(table[0]["loss"]), self.rows_of(self.small)["rmsnorm"]["mean"])
        latex = self.browser.download(f"{TABLE} [data-save=LaTeX]").read_text()
        self.assertRegex(latex, r"midrule\nrmsnorm & .*\nbase & .*\n=x\\textbar.*\n\\bottomrule")

    def test_a_narrow_window_refits_charts_and_keeps_names_beside_verdicts(self):
        for page, state in ((self.small, ""), (self.large, UNFOLDED)):
            self.browser.open(page, state)
            self.browser.resize(390)
            self.browser.settle()
            self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 390)
            self.assertEqual(set(self.browser.evaluate(OVERFLOWS)), {"table"})
            self.assertAlmostEqual(self.browser.evaluate("one('.chart').getScreenCTM().a"), 1, 2)
            worst = f"{TABLE} tbody tr:last-child"
            self.assertEqual(self.browser.texts(f"{worst} td")[:2], ["lightweight_conv", "worse"])
            self.assertLess(self.browser.evaluate(f"box('{worst} td + td').right"), 390)
            self.browser.evaluate(f"one('{TABLE} .scroll').scrollLeft = 400")
            self.assertGreaterEqual(self.browser.evaluate(f"box('{worst} td').left"), 0)

    def test_print_holds_whole_tables_and_charts(self):
        for page, variants in ((self.small, 8), (self.large, 121)):
            self.browser.open(page)
            self.browser.evaluate(f"""addEventListener("beforeprint", () => window.seen = {{
                overflows: {OVERFLOWS}, width: box("body").width,
                rows: every("{TEXT} .figures .row").filter((e) => e.checkVisibility()).length,
                tallest: Math.max(
                  ...every(".chart").map((e) => e.getBoundingClientRect().height))}})""")
            pdf = self.browser.print_a4()
            if OUTPUTS:
                Path(OUTPUTS, f"{page.parent.name}.pdf").write_bytes(pdf)
            seen = self.browser.evaluate("seen")
            self.assertEqual((seen["overflows"], seen["rows"]), ([], variants))
            self.assertLessEqual(seen["width"], (210 - 24) * 96 / 25.4)
            self.assertLessEqual(seen["tallest"], (297 - 24) * 96 / 25.4)

    def test_the_baseline_sorts_at_zero_and_the_header_stays(self):
        self.browser.open(self.large, UNFOLDED)
        column = self.browser.texts(f"{TABLE} th").index("difference [95%]")
        rows = self.rows_of(self.large)
        for descending in (False, True):
            self.browser.click(f"{TABLE} th:nth-child({column + 1})")
            deltas = [rows[name]["delta"] for name in self.shown()]
            self.assertEqual(deltas, sorted(deltas, reverse=descending))
        for width in (1200, 390):
            self.browser.resize(width)
            self.browser.reveal(f"{TABLE} tr:nth-child(80) td")
            topmost = """const top = Math.max(0, box("#toolbar").bottom);
                document.elementFromPoint(box("main").left + 30, top + 8)
                  .closest("th")?.textContent"""
            self.assertEqual(self.browser.evaluate(topmost), "variant")

    def test_quality_against_speed_names_the_baseline_and_its_values(self):
        self.browser.open(self.large, UNFOLDED)
        baseline = f"{TEXT} .figures [data-kind=scatter] .baseline"
        self.assertEqual(self.browser.texts(f"{baseline} text"), ["base"])
        self.browser.hover(f"{baseline} circle")
        mean = self.rows_of(self.large)["base"]["mean"]
        self.assertEqual(self.tip()[1:], [f"loss: {mean:.3f} over 3 seeds", "ms per step: 6.00"])

    def test_the_history_names_its_commits_and_filters_its_charts(self):
        history, source, page = (self.folder / name for name in ("h.jsonl", "b.json", "trend.html"))
        for commit, level in enumerate([50] * 10 + [62] + [80] * 4 + [100]):
            rows = [
                {"name": name, "real_time": ms * (1 + (i - 2) / 200), "time_unit": "ms"}
                for name, ms in (("step", level), ("flat", 7))
                for i in range(5)
            ]
            source.write_text(json.dumps({"benchmarks": rows}))
            add = [ABLATE, "history", "add", history, "--from", source, "--commit", f"c{commit}"]
            subprocess.run(add, check=True)
        subprocess.run([ABLATE, "history", "page", history, "--out", page], check=True)
        self.browser.open(page)
        if OUTPUTS:
            self.browser.screenshot(Path(OUTPUTS, "history.png"))
        self.assertEqual(
            self.browser.texts(".label"), ["c10 +24%", "c11 +29%", "c15 +25%, unconfirmed"]
        )
        self.assertEqual(self.browser.texts("tbody td")[5:8], ["50 ms", "62 ms", "confirmed"])
        self.browser.type("#filter", "flat")
        self.assertEqual(self.browser.texts("figure b"), ["flat (time)"])
        self.browser.type("#filter", "c11")
        self.assertEqual(self.browser.texts("figure b"), ["step (time)"])


if __name__ == "__main__":
    unittest.main()
