#!/usr/bin/env python3
"""What leaves the page, as a file or on paper, against what the page showed. Needs pdflatex."""

import csv
import json
import re
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from page_case import HOSTILE_NAME, OUTPUTS, OVERFLOWS, TABLE, TEXT, UNFOLDED, PageCase

UNFOLD = "every('details').forEach((e) => (e.open = true))"
TEXTS = "(root) => [...root.querySelectorAll('.drawing text')].map((e) => e.textContent)"
INTERVAL = r"[-+][\d.]+ \[[-+][\d.]+, [-+][\d.]+\] [a-z]+"


class SavingTest(PageCase):
    def open_unfolded(self, page, state="", width=1280):
        self.browser.open(page, state, width)
        self.browser.evaluate(f"{UNFOLD}; painted()")
        self.browser.settle()

    def save_each(self, boxes, kind):
        """Gives each visible box's selector, and the text of what its button saves."""
        count = self.browser.evaluate(f"""every({json.dumps(boxes)})
            .filter((e) => e.checkVisibility()).map((e, i) => (e.id = `box${{i}}`)).length""")
        self.assertGreater(count, 0)
        for box in (f"#box{i}" for i in range(count)):
            yield box, self.browser.download(f"{box} [data-save={kind}]").read_text()

    def compile(self, body, preamble="", options=""):
        """Gives the text of the PDF."""
        source = self.folder / "article.tex"
        source.write_text(
            f"\\documentclass[{options}]{{article}}{preamble}\n"
            f"\\begin{{document}}\nText.\n\n{body}\n\\end{{document}}\n"
        )
        command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", source.name]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, check=False)
        log = source.with_suffix(".log").read_text(errors="replace")
        self.assertEqual(re.findall(r"^(?:!|Overfull|.*Float too large).*", log, re.MULTILINE), [])
        self.assertEqual(done.returncode, 0)
        pdf = source.with_suffix(".pdf")
        return subprocess.check_output(["pdftotext", "-layout", pdf, "-"], text=True)

    def test_each_saved_figure_has_the_texts_of_the_screen(self):
        for page, state in ((self.awkward, ""), (self.ladder, ""), (self.small, "q=r&mark=rope")):
            self.open_unfolded(page, state)
            for figure, saved in self.save_each("main figure", "SVG"):
                texts = [e for e in ElementTree.fromstring(saved).iter() if e.tag.endswith("}text")]
                heading = [e.text for e in texts if "heading" in e.get("class", "")]
                drawn = [e.text for e in texts[len(heading) :]]
                self.assertEqual(drawn, self.browser.evaluate(f"({TEXTS})(one('{figure}'))"))
                for part in self.browser.texts(f"{figure} figcaption > :is(b, span)"):
                    self.assertIn(part.replace(" ", ""), "".join(heading).replace(" ", ""))
                self.assertEqual("Filtered by" in " ".join(heading), bool(state))

    def test_differences_keep_their_numbers_on_screen_in_files_and_on_paper(self):
        forest = f"{TEXT} .figures [data-kind=forest]"
        self.browser.open(self.awkward, width=1280)
        shown = self.browser.texts(f"{forest} .verdict")
        self.assertEqual(len(re.findall(INTERVAL, " ".join(shown))), 9)
        self.browser.open(self.awkward, width=390)
        self.assertEqual(
            len(re.findall(r"\d\.\d+", " ".join(self.browser.texts(f"{forest} .verdict")))), 9
        )
        saved = self.browser.download(f"{forest} [data-save=SVG]").read_text()
        pdf = self.folder / "printed.pdf"
        pdf.write_bytes(self.browser.print_a4())
        printed = subprocess.check_output(["pdftotext", "-raw", pdf, "-"], text=True)
        for text in shown:
            self.assertIn(f">{text}<", saved)
            self.assertIn(f">{text}<", self.awkward.with_name("forest.svg").read_text())
            self.assertIn(text, printed)
        self.assertNotIn("Filtered", printed)

    def test_paper_says_that_it_is_filtered(self):
        self.browser.open(self.small, "q=rope&verdict=better")
        pdf = self.folder / "printed.pdf"
        pdf.write_bytes(self.browser.print_a4())
        printed = subprocess.check_output(["pdftotext", "-l", "1", pdf, "-"], text=True)
        self.assertIn("Filtered by name: rope; verdict: better. 2 of 7 variants.", printed)

    def test_saved_latex_fits_an_article_with_its_numbers_and_notes(self):
        tables = []
        for page in (self.awkward, self.ladder, self.small):
            self.open_unfolded(page)
            for box, saved in self.save_each("main .table", "LaTeX"):
                tables.append(saved + "\\clearpage\n")
                if page == self.awkward and box == "#box0":
                    printed = self.compile(saved).replace("−", "-")
                    for cell in self.browser.texts(f"{box} td.number"):
                        self.assertIn(cell.replace(" ", ""), printed.replace(" ", ""))
                    self.assertRegex(printed, r"[µμ]P")
                    self.assertIn("A percentage is a whole run", printed)
                    self.assertIn("lower is better", " ".join(printed.split()))
        self.browser.open(self.large, UNFOLDED)
        tables.append(self.browser.download(f"{TABLE} [data-save=LaTeX]").read_text())
        self.compile("".join(tables), r"\usepackage{booktabs}")
        self.compile(tables[0], r"\usepackage{booktabs}", "12pt")
        self.compile(tables[0], r"\usepackage{booktabs,graphicx}", "twocolumn")
        with self.assertRaisesRegex(AssertionError, "Overfull"):
            self.compile(tables[0], "", "twocolumn")

    def test_the_reports_own_latex_fits_an_article(self):
        for page in (self.awkward, self.ladder, self.large):
            body = f"\\input{{{page.parent.name}/report.tex}}"
            self.compile(body, r"\usepackage{booktabs,graphicx}")

    def test_saved_csv_has_numeric_bounds_under_distinct_headings(self):
        self.open_unfolded(self.small)
        tables = [
            list(csv.reader(text.splitlines())) for _, text in self.save_each(".table", "CSV")
        ]
        for headings, *rows in tables:
            self.assertEqual(len(headings), len(set(headings)))
            for i, title in enumerate(headings):
                if any(re.search(r"\d \[.*\]", row[i]) for row in rows):
                    self.assertRegex(headings[i - 1], " high$", title)
        rope = next(
            dict(zip(tables[0][0], row, strict=True)) for row in tables[0] if row[0] == "rope"
        )
        stored = self.rows_of(self.small)["rope"]
        numbers = [float(rope[title]) for title in ("loss sd", "difference low", "difference high")]
        self.assertEqual(numbers, [stored["sd"], *stored["ci"]])
        self.assertTrue(any("doubled difference low" in table[0] for table in tables))

    def test_charts_and_tables_are_saved_as_shown(self):
        self.browser.open(self.small, "q=rmsnorm,%3Dx&sort=s2.0.descending")
        names = self.shown()
        svg = ElementTree.parse(self.browser.download("[data-kind=forest] [data-save=SVG]"))
        rows = [g.get("data-subject") for g in svg.iter() if g.get("class") == "row"]
        self.assertCountEqual(rows, names)
        png = self.browser.download("[data-kind=forest] [data-save=PNG]").read_bytes()
        self.assertEqual(
            (png[1:4], int.from_bytes(png[16:20], "big")),
            (b"PNG", 3 * int(svg.getroot().get("width"))),
        )
        table = list(
            csv.DictReader(
                self.browser.download(f"{TABLE} [data-save=CSV]").read_text().splitlines()
            )
        )
        self.assertEqual([row["variant"] for row in table], ["rmsnorm", "base", f"'{HOSTILE_NAME}"])
        self.assertEqual(float(table[0]["loss"]), self.rows_of(self.small)["rmsnorm"]["mean"])
        latex = self.browser.download(f"{TABLE} [data-save=LaTeX]").read_text()
        self.assertRegex(latex, r"midrule\nrmsnorm & .*\nbase & .*\n.*textbar.*\n\\bottomrule")
        self.assertIn("Only 3 of the table's 8 rows", latex)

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


if __name__ == "__main__":
    unittest.main()
