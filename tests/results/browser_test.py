#!/usr/bin/env python3
"""Reads reports in headless Chromium as a user would. Screenshots go to the test's outputs."""

import json
import math
import subprocess
import unittest
from pathlib import Path

from page_case import ABLATE, HOSTILE_NAME, OUTPUTS, OVERFLOWS, TABLE, TEXT, UNFOLDED, PageCase


class BrowserTest(PageCase):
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
        cells = self.browser.texts("dialog td")[:15]
        self.assertEqual(cells[:3], ["model.position", "base", "rope"])
        self.assertEqual(cells[4::4], scores)
        self.assertEqual(
            self.subjects("dialog [data-kind=curves] .series"), ["rope"] * 3 + ["base"]
        )
        titles = self.browser.texts("dialog [data-kind=traces] b")
        self.assertEqual(titles[:2], ["grad_norm", "Training loss"])
        self.assertRegex(titles[-1], r"^Largest attention score in decoder\.[01]$")
        self.assertEqual(self.subjects("dialog [data-kind=traces] .series"), ["rope", "base"] * 6)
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

    def point_on_curve(self):
        figure = f"{TEXT} .figures [data-kind=curves]"
        self.browser.reveal(figure)
        return self.browser.evaluate(f"""const line = one("{figure} [data-subject^=light] .line");
            const [x, y] = line.getAttribute("d").split("L")[9].split(" ").map(Number);
            const point = new DOMPoint(x, y).matrixTransform(line.getScreenCTM());
            [point.x, point.y]""")

    def test_a_curve_gives_step_and_loss_beside_the_baselines(self):
        self.browser.open(self.small, "q=lightweight")
        x, y = self.point_on_curve()
        self.browser.move_to(x + 3, y - 4)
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

    def test_the_switches_find_the_rows_that_read_so(self):
        self.browser.open(self.awkward)
        self.browser.click("[name=cost][value=cheaper]")
        self.assertCountEqual(self.subjects(f"{TABLE} tbody tr"), ["base", "small_and_fast"])
        self.browser.open(self.awkward, "verdict=worse")
        self.assertIn("blows_up", self.subjects(f"{TABLE} tbody tr"))
        self.browser.open(self.awkward, "verdict=better")
        self.assertIn("convolution", self.subjects("[data-kind=grid] .row"))
        self.browser.click("[value='worse on none']")
        left = self.subjects("[data-kind=grid] .row")
        self.assertEqual([name[:2] for name in left], ["ba", "ro", "μP"])

    def test_long_names_keep_labels_that_differ(self):
        for width in (1280, 800, 390):
            self.browser.open(self.awkward, width=width)
            for marks in ("grid] .name", "forest] .name", "curves] .key text", "scatter] .label"):
                labels = self.browser.evaluate(f"""
                    [...one("[data-kind={marks}").closest("figure")
                      .querySelectorAll("{marks.partition(" ")[2]}")].map((e) => e.textContent)""")
                self.assertEqual(len(labels), len(set(labels)), labels)
            long = self.browser.texts(f"{TEXT} .figures [data-subject^=rope] .name")
            if width > 390:
                self.assertRegex(" ".join(long), "1e-3.*3e-3.*1e-2")

    def test_every_table_fits_a_laptop(self):
        for page in (self.awkward, self.ladder, self.small):
            self.browser.open(page, width=1265)  # 1280 less a scroll bar
            cut = """every("details").forEach((e) => (e.open = true));
                every(".scroll").filter((e) => e.scrollWidth > e.clientWidth).length"""
            self.assertEqual(self.browser.evaluate(cut), 0)

    def test_shares_sort_by_their_value(self):
        self.browser.open(self.awkward)
        table = "[data-scope=recall] > .table"
        cells = f"{table} td:nth-child({self.browser.texts(f'{table} th').index('solved') + 1})"
        for _ in range(2):
            self.browser.click(cells.replace(" td:", " th:"))
        self.assertEqual(self.browser.texts(cells)[-2:], ["9/10", "0/3"])

    def test_a_ladder_opens_with_its_worth_and_names_its_sizes(self):
        self.browser.open(self.ladder)
        self.assertEqual(self.browser.texts("h2")[2:4], ["Worth", "Across sizes"])
        self.assertRegex(self.browser.texts("#s2 [data-subject=good] td")[3], r"^1\.\d\d× \[")
        self.assertEqual(self.browser.texts("[data-kind=gain] .tick"), ["tiny", "small", "medium"])
        bars = self.browser.evaluate("every('[data-kind=gain] .bar').map((e) => e.outerHTML)")
        self.assertEqual([bar.count("h6") for bar in bars], [6, 6], "a cap at every end")
        self.browser.open(self.ladder, width=390)
        self.browser.evaluate("one('#s3 .scroll').scrollLeft = 400")
        self.assertGreaterEqual(self.browser.evaluate("box('#s3 td').left"), 0)
        self.assertIn(self.browser.texts("#s3 td")[0], ("good", "fair"))

    def test_on_a_phone_a_tap_reads_a_curve_and_back_closes_the_panel(self):
        self.browser.open(self.small, "q=lightweight", width=390)
        self.browser.tap(*self.point_on_curve())
        self.assertEqual(self.tip()[:2], ["lightweight_conv", "step: 300"])
        self.assertFalse(self.browser.evaluate("one('dialog').open"))
        for close in ("history.back()", "one('dialog header button').click()"):
            self.browser.tap(**self.browser.hover(f"{TABLE} [data-subject^=light] td"))
            self.assertTrue(self.browser.evaluate("one('dialog').open"))
            self.browser.evaluate(f"""new Promise((done) => {{
                addEventListener("hashchange", () => done(), {{once: true}}); {close} }})""")
            self.assertFalse(self.browser.evaluate("one('dialog').open"))
            self.assertEqual(self.browser.evaluate("location.hash"), "#q=lightweight")

    def test_one_curve_stands_out_while_the_others_stay(self):
        curves = f"{TEXT} .figures [data-kind=curves]:nth-child(3)"
        self.browser.open(self.large, UNFOLDED)
        name = self.subjects(f"{curves} .series.faint")[0]
        self.browser.evaluate(f"""one("#highlight").value = "{name}";
            one("#highlight").dispatchEvent(new Event("input", {{bubbles: true}}))""")
        self.browser.reveal(curves)
        looks = self.browser.evaluate(f"""every("{curves} .series").map(
            (e) => [e.dataset.subject, Number(getComputedStyle(e).opacity)])""")
        self.assertEqual((len(looks), looks[-1]), (121, [name, 1]))
        self.assertTrue(all(0.1 < opacity < 0.7 for _, opacity in looks[:-1]))
        self.assertIn(name, self.browser.texts(f"{curves} .key text"))
        self.browser.click(f"{curves} .key.c0")
        self.assertEqual(
            self.subjects(f"{curves} .series.marked"), self.subjects(f"{curves} .key.c0")
        )

    def test_the_history_names_its_commits_and_filters_its_charts(self):
        history, source, page = (self.folder / name for name in ("h.jsonl", "b.json", "trend.html"))
        for commit, level in enumerate([50] * 10 + [62] + [80] * 4 + [100, 100, 70]):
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
            self.browser.texts(".label"),
            ["c10 +24%", "c11 +29%", "c15 +25%", "c17 -30%, unconfirmed"],
        )
        self.assertEqual(self.browser.texts("tbody td")[5:8], ["50 ms", "62 ms", "confirmed"])
        for width in (390, 1200):
            self.browser.open(page, width=width)
            gaps = self.browser.evaluate("""every(".flag:has(text)").map((flag) => {
                const [dot, text] = ["circle", "text"].map((e) => flag.querySelector(e).getBBox());
                return Math.hypot(dot.y - text.y - 4, Math.min(
                  Math.abs(text.x - dot.x - 6), Math.abs(dot.x - text.x - text.width)))})""")
            self.assertEqual([gap < 7 for gap in gaps], [True] * 4, "each beside its own dot")
        self.browser.type("#filter", "flat")
        self.assertEqual(self.browser.texts("figure b"), ["flat (time)"])
        for term, commits in {
            "c11": ["c11"],
            "c1": [],
            "c": ["c10", "c11", "c15", "c17"],
            "worse": ["c10", "c11", "c15"],
            "better": ["c17"],
        }.items():
            self.browser.type("#filter", term)
            self.assertEqual(self.browser.texts("td:first-child"), commits, term)
            self.assertEqual(self.browser.texts("figure b"), ["step (time)"] if commits else [])


if __name__ == "__main__":
    unittest.main()
