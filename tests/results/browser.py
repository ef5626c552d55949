"""One tab of headless Chromium, driven by the DevTools protocol over a pair of pipes."""

import base64
import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--hide-scrollbars",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]
HELPERS = """
const one = (selector) => document.querySelector(selector);
const every = (selector) => [...document.querySelectorAll(selector)];
const box = (selector) => one(selector).getBoundingClientRect();
const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
"""


class Browser:
    def __init__(self, folder: Path) -> None:
        flags = [*FLAGS, f"--user-data-dir={folder / 'profile'}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        assert chromium, "this needs chromium on PATH"
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", chromium, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.unread = b""
        self.events: list[dict[str, Any]] = []
        self.session: dict[str, str] = {}
        self.saved = 0
        self.downloads = folder / "downloads"
        self.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(self.downloads))
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method: str, **params: Any) -> Any:
        assert self.process.stdin
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while "id" not in (message := self.receive()):
            self.events.append(message)
        assert "result" in message, message
        return message["result"]

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            block = self.process.stdout.read(1 << 20)
            assert block, "Chromium ended"
            self.unread += block
        text, self.unread = self.unread.split(b"\0", 1)
        return json.loads(text)

    def evaluate(self, expression: str) -> Any:
        """With the functions of HELPERS in scope."""
        source = f"{{{HELPERS}{expression}}}"
        reply = self.call(
            "Runtime.evaluate", expression=source, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        """Of the visible elements."""
        visible = f"every({json.dumps(selector)}).filter((e) => e.checkVisibility())"
        return list(self.evaluate(f"{visible}.map((e) => e.textContent)"))

    def resize(self, width: int) -> None:
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)

    def open(self, page: Path, state: str = "", width: int = 1200, scheme: str = "light") -> None:
        self.call("Page.navigate", url="about:blank")
        self.resize(width)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri() + (f"#{state}" if state else ""))
        self.wait_for_charts()

    def back(self) -> None:
        """Waits for the earlier page, since a script fails if its page is left while it runs."""
        history = self.call("Page.getNavigationHistory")
        earlier = history["entries"][history["currentIndex"] - 1]
        start = len(self.events)
        self.call("Page.navigateToHistoryEntry", entryId=earlier["id"])
        while all(event["method"] != "Page.frameNavigated" for event in self.events[start:]):
            self.events.append(self.receive())

    def wait_for_charts(self) -> None:
        while self.evaluate("document.body?.dataset.charts") != "drawn":
            assert not self.complaints(), self.complaints()
            time.sleep(0.02)

    def settle(self) -> None:
        self.evaluate("painted()")
        self.wait_for_charts()

    def move_to(self, x: float, y: float) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        self.settle()

    def reveal(self, selector: str) -> None:
        self.evaluate(f"one({json.dumps(selector)}).scrollIntoView({{block: 'center'}})")
        self.settle()

    def hover(self, selector: str) -> dict[str, float]:
        self.reveal(selector)
        place = self.evaluate(f"box({json.dumps(selector)}).toJSON()")
        middle = {"x": place["x"] + place["width"] / 2, "y": place["y"] + place["height"] / 2}
        self.move_to(**middle)
        return middle

    def click(self, selector: str) -> None:
        middle = self.hover(selector)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **middle)
        self.settle()

    def tap(self, x: float, y: float) -> None:
        for kind, points in (("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])):
            self.call("Input.dispatchTouchEvent", type=kind, touchPoints=points)
        self.settle()

    def type(self, selector: str, text: str) -> None:
        self.evaluate(f"const e = one({json.dumps(selector)}); e.focus(); e.select()")
        self.call("Input.insertText", text=text)
        self.settle()

    def download(self, selector: str) -> Path:
        shutil.rmtree(self.downloads, ignore_errors=True)
        self.saved += 1
        if self.saved % 9 == 0:
            time.sleep(1.1)  # Chromium drops downloads beyond a burst of ten
        self.click(selector)
        deadline = time.monotonic() + 20
        while not any(event["params"].get("state") == "completed" for event in self.events):
            assert time.monotonic() < deadline, f"{selector} saved nothing"
            self.evaluate("painted()")
            assert not self.complaints(), self.complaints()
        self.events = [event for event in self.events if "download" not in event["method"]]
        return next(self.downloads.iterdir())

    def complaints(self) -> list[str]:
        kinds = ("Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded")
        return [str(event["params"])[:600] for event in self.events if event["method"] in kinds]

    def requests(self) -> set[str]:
        sent = [event for event in self.events if event["method"] == "Network.requestWillBeSent"]
        return {event["params"]["request"]["url"] for event in sent} - {"data:,"}

    def screenshot(self, path: Path, top: int = 0, height: int = 4000) -> None:
        width, whole = self.evaluate("[innerWidth, document.documentElement.scrollHeight]")
        clip = {"x": 0, "y": top, "width": width, "height": min(height, whole - top), "scale": 1}
        shot = self.call("Page.captureScreenshot", captureBeyondViewport=True, clip=clip)
        path.write_bytes(base64.b64decode(shot["data"]))

    def print_a4(self) -> bytes:
        printed = self.call("Page.printToPDF", paperWidth=8.27, paperHeight=11.69)
        return base64.b64decode(printed["data"])

    def close(self) -> None:
        self.process.communicate()  # it ends when its pipe closes
