#!/usr/bin/env python3
"""Times a report of 120 variants on 4 tasks with 20 seeds in Chromium: to open, and to respond.

Usage: tools/bazel run //tests/results:page_benchmark
"""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from browser import Browser

WRITE_FAKE_STUDY = os.environ.get("WRITE_FAKE_STUDY", "tests/results/write_fake_study")
REPETITIONS = 5
TYPE = (
    "one('#filter').value = '%s'; one('#filter').dispatchEvent(new Event('input', {bubbles: true}))"
)
ACTIONS = {
    "filter by name": TYPE % "glu",
    "clear the filter": "one('[type=reset]').click()",
    "filter by verdict": "one('[value=worse]').click()",
    "clear it again": "one('[type=reset]').click()",
    "unfold or fold a task": "one('#s2 summary').click()",
    "and back": "one('#s2 summary').click()",
    "sort a table": "one('#s2 th').click()",
    "open a row": "one('.cell').dispatchEvent(new Event('click', {bubbles: true}))",
    "close it": "one('dialog').close()",
}


def time_page(browser: Browser, page: Path, state: str) -> dict[str, float]:
    """In milliseconds: until every chart is fitted, and from each action to its painted frame."""
    browser.open(page, state)
    times = {"open the page": browser.evaluate("painted().then(() => performance.now())")}
    for name, action in ACTIONS.items():
        timed = f"const start = performance.now(); {action};"
        times[name] = browser.evaluate(f"{timed} painted().then(() => performance.now() - start)")
        browser.settle()
    return times


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        command = [WRITE_FAKE_STUDY, str(folder / "study"), "121", "4", "20"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        page = folder / "study/report.html"
        browser = Browser(folder)
        browser.open(page)
        tasks = browser.evaluate("every('main > details:not([open])').map((e) => e.id)")
        states = ("", "&".join(f"toggled={task}" for task in tasks))
        runs = [[time_page(browser, page, state) for _ in range(REPETITIONS)] for state in states]
        browser.close()
        print(f"{page.stat().st_size / 1e6:.1f} MB; median ms of {REPETITIONS}")
        print(f"{'':24}{'as it opens':>14}{'all unfolded':>14}")
        for name in runs[0][0]:
            medians = (statistics.median(times[name] for times in state) for state in runs)
            print(f"{name:24}" + "".join(f"{median:14.0f}" for median in medians))


if __name__ == "__main__":
    main()
