"""What the browser tests share: made-up reports, and ways to read them."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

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


class PageCase(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.browser = Browser(cls.folder)
        cls.addClassCleanup(cls.browser.close)
        cls.small, cls.large = (cls.study(variants, "2", "3") for variants in ("8", "121"))
        cls.awkward, cls.ladder = (cls.study(kind) for kind in ("awkward", "ladder"))

    @classmethod
    def study(cls, *arguments):
        command = [WRITE_FAKE_STUDY, cls.folder / arguments[0], *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return cls.folder / arguments[0] / "report.html"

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
