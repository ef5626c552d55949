#!/usr/bin/env python3
"""Opens reports in headless Chromium. Screenshots go to the test's outputs."""

import base64
import json
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

WRITE_FAKE_STUDY = os.environ.get("WRITE_FAKE_STUDY", "tests/results/write_fake_study")
ABLATE = os.environ.get("ABLATE", "./ablate")
HOSTILE_NAME = '=x|</script><b>_%&#$\\~"中'


class Browser:
    """One tab, driven by the DevTools protocol over a pair of pipes."""

    def __init__(self, profile):
        flags = [
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--remote-debugging-pipe",
            f"--user-data-dir={profile}",
        ]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        assert chromium, "this test needs chromium on PATH"
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", chromium, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread = b""
        self.events = []
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while True:
            while b"\0" not in self.unread:
                block = self.process.stdout.read1(1 << 20)
                assert block, "Chromium ended"
                self.unread += block
            text, self.unread = self.unread.split(b"\0", 1)
            message = json.loads(text)
            if "id" in message:
                assert "result" in message, message
                return message["result"]
            self.events.append(message)

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def open(self, page, scheme):
        self.call("Page.navigate", url="about:blank")
        self.events.clear()
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=1200,
            height=900,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.call(
            "Emulation.setEmulatedMedia",
            features=[{"name": "prefers-color-scheme", "value": scheme}],
        )
        self.call("Page.navigate", url=page.as_uri())
        self.wait_for_charts()

    def wait_for_charts(self):
        while self.evaluate("document.body?.dataset.charts") != "drawn":
            assert not self.complaints(), self.complaints()
            time.sleep(0.1)

    def complaints(self):
        kinds = ("Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded")
        return [str(event["params"])[:400] for event in self.events if event["method"] in kinds]

    def requests(self):
        sent = [event for event in self.events if event["method"] == "Network.requestWillBeSent"]
        return {event["params"]["request"]["url"] for event in sent} - {"data:,"}

    def screenshot(self, name):
        if folder := os.environ.get("TEST_UNDECLARED_OUTPUTS_DIR"):
            height = min(self.evaluate("document.body.scrollHeight"), 12000)
            clip = {"x": 0, "y": 0, "width": 1200, "height": height, "scale": 1}
            shot = self.call("Page.captureScreenshot", captureBeyondViewport=True, clip=clip)
            Path(folder, f"{name}.png").write_bytes(base64.b64decode(shot["data"]))

    def close(self):
        self.process.communicate()  # it ends when its pipe closes


class BrowserTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.browser = Browser(cls.folder / "profile")
        cls.addClassCleanup(cls.browser.close)

    def report(self, variants):
        folder = self.folder / str(variants)
        command = [WRITE_FAKE_STUDY, folder, str(variants), "2", "3"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return folder / "report.html"

    def check_page(self, page, scheme, name):
        """Returns the kinds of chart on the page."""
        self.browser.open(page, scheme)
        self.browser.screenshot(f"{name}_{scheme}")
        figures = self.browser.evaluate("""[...document.querySelectorAll("figure")].map((figure) =>
            [figure.dataset.kind, figure.querySelectorAll("svg .role-mark path").length])""")
        for kind, marks in figures:
            self.assertGreater(marks, 1, kind)
        self.assertFalse(
            self.browser.evaluate("/NaN/.test(document.querySelector('main').innerHTML)")
        )
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual(self.browser.requests(), {page.as_uri()})
        return {kind for kind, _ in figures}

    def column(self, index):
        return self.browser.evaluate(f"""[...document.querySelector("tbody").rows]
            .filter((row) => !row.hidden).map((row) => row.cells[{index}].textContent)""")

    def test_every_chart_is_drawn_with_no_complaint_and_no_request(self):
        for variants in (8, 80):
            page = self.report(variants)
            for scheme in ("light", "dark"):
                kinds = self.check_page(page, scheme, f"report_{variants}")
                self.assertEqual(kinds, {"forest", "curves", "scatter", "lines", "heatmap"})

    def test_sorting_filtering_and_names(self):
        self.browser.open(self.report(8), "light")
        self.assertIn(HOSTILE_NAME, self.column(0))
        for descending in (False, True):
            self.browser.evaluate("document.querySelector('thead th:last-child button').click()")
            times = [float(text.split()[-1]) for text in self.column("row.cells.length - 1")]
            self.assertEqual(times, sorted(times, reverse=descending))

        self.browser.evaluate("document.getElementById('filter').focus()")
        self.browser.call("Input.insertText", text="rms, conv")
        self.browser.wait_for_charts()
        self.assertCountEqual(self.column(0), ["rmsnorm", "lightweight_conv"])
        chart = self.browser.evaluate("document.querySelector('figure svg').textContent")
        self.assertIn("rmsnorm", chart)
        self.assertNotIn("swiglu", chart)

    def test_the_trend_page_marks_its_step(self):
        history, source, page = (self.folder / name for name in ("h.jsonl", "b.json", "trend.html"))
        for commit in range(12):
            times = [(6 if commit < 7 else 7.2) + 0.02 * ((commit + i) % 4) for i in range(5)]
            rows = [{"name": "step", "real_time": ms, "time_unit": "ms"} for ms in times]
            source.write_text(json.dumps({"benchmarks": rows}))
            add = [ABLATE, "history", "add", history, "--from", source, "--commit", f"c{commit}"]
            subprocess.run(add, check=True)
        subprocess.run([ABLATE, "history", "page", history, "--out", page], check=True)
        self.assertEqual(self.check_page(page, "light", "trend"), {"trend"})
        self.assertEqual(self.column(0), ["c7"])
        self.assertIn("+20%", self.browser.evaluate("document.querySelector('svg').textContent"))


if __name__ == "__main__":
    unittest.main()
