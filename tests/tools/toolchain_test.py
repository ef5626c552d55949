#!/usr/bin/env python3
"""tools/bazel on a machine that has nothing yet, with fake installers and a loopback server."""

import hashlib
import http.server
import os
import pty
import shutil
import signal
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

# Logs its arguments, waits while $HOME/hold exists, and leaves a Bazel that prints its input.
INSTALLER = r"""#!/bin/bash
prefix=$5
mkdir -p "$prefix/bin" "$prefix/conda-meta" "$HOME/unpacked/info/licenses"
touch "$prefix/begun-$$" "$HOME/unpacked/info/licenses/COPYING"
echo "${0##*/} $*" >>"$HOME/log"
while [[ -e $HOME/hold ]]; do sleep 0.01; done
[[ ! -e $HOME/fail ]] || exit 1
echo "{\"extracted_package_dir\": \"$HOME/unpacked\"}" >"$prefix/conda-meta/thing-1.json"
cat >"$prefix/bin/bazel-real" <<'END'
#!/bin/bash
printf '%s\n' "$PWD" "$CC" "${@:2}"
END
chmod +x "$prefix/bin/bazel-real"
"""

PROGRAMS = """basename bash cat chmod cp curl cut dirname flock mkdir mktemp mv realpath rm sed
    sha256sum sleep touch uname wget""".split()


def write_program(path, text):
    path.write_text(text)
    path.chmod(0o755)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class FreshMachine(unittest.TestCase):
    def setUp(self):
        self.home = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.home)
        self.tools = self.home / "my clone/tools"
        shutil.copytree("tools", self.tools)
        self.bin = self.home / "my bin"
        self.bin.mkdir()
        for name in PROGRAMS:
            if path := shutil.which(name):
                (self.bin / name).symlink_to(path)
        self.cache = self.home / ".cache/ablate/toolchain"

    def start(self, *arguments, stdin=subprocess.DEVNULL, **environment):
        return subprocess.Popen(
            [self.tools / "bazel", *arguments],
            env={"HOME": self.home, "PATH": self.bin, **environment},
            cwd=self.home,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def succeeds(self, process):
        output, errors = process.communicate()
        self.assertEqual(process.returncode, 0, errors)
        return output.splitlines()

    def fails(self, process, *phrases):
        _, errors = process.communicate()
        self.assertEqual(process.returncode, 1)
        for phrase in phrases:
            self.assertIn(phrase, errors)

    def installations(self):
        log = self.home / "log"
        return log.read_text().splitlines() if log.exists() else []


class InstallationTest(FreshMachine):
    def setUp(self):
        super().setUp()
        write_program(self.bin / "conda", INSTALLER)

    def start_and_hold(self):
        (self.home / "hold").touch()
        process = self.start()
        wait_until(self.installations)
        return process

    def test_installs_once_and_passes_arguments_and_folder_through(self):
        for _ in range(2):
            folder, compiler, *arguments = self.succeeds(self.start("run", "two words", "*", ""))
            self.assertEqual(folder, str(self.home))
            self.assertTrue(compiler.startswith(str(self.cache / "libraries-")))
            self.assertEqual(arguments, ["run", "two words", "*", ""])
        self.assertEqual(len(self.installations()), 2)
        self.assertIn("--override-channels --channel conda-forge", self.installations()[0])
        self.assertTrue(any(self.cache.glob("libraries-*/licenses/thing-1/COPYING")))

    def test_prefers_micromamba_to_mamba_to_conda(self):
        for name in ("conda", "mamba", "micromamba"):
            write_program(self.bin / name, INSTALLER)
            self.succeeds(self.start(ABLATE_TOOLCHAIN_CACHE=self.home / name))
            self.assertEqual(self.installations()[-1].split()[0], name)

    def test_finds_a_conda_that_is_not_on_the_path(self):
        self.succeeds(self.start(CONDA_EXE=(self.bin / "conda").rename(self.home / "conda")))

    def test_a_changed_pin_reinstalls_only_its_prefix(self):
        self.succeeds(self.start())
        pins = self.tools / "toolchain/libraries.txt"
        pins.chmod(0o644)
        pins.write_text("# options: --no-deps\nzlib=1\n")
        self.succeeds(self.start())
        self.assertEqual(len(self.installations()), 3)
        self.assertTrue(self.installations()[-1].endswith("libraries.txt --no-deps"))

    def test_starts_afresh_after_being_killed(self):
        process = self.start_and_hold()
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        (self.home / "hold").unlink()
        self.succeeds(self.start())
        self.assertEqual(len(self.installations()), 3)
        self.assertEqual(len(list(self.cache.glob("bazel-*/begun-*"))), 1)

    def test_a_second_start_waits_and_installs_nothing_twice(self):
        first = self.start_and_hold()
        second = self.start()
        self.assertIn("waiting for another installation", second.stderr.readline())
        (self.home / "hold").unlink()
        self.assertEqual(self.succeeds(first), self.succeeds(second))
        self.assertEqual(len(self.installations()), 2)

    def test_a_failed_installation_is_tried_again(self):
        (self.home / "fail").touch()
        self.fails(self.start(), "could not install")
        (self.home / "fail").unlink()
        self.succeeds(self.start())

    def test_explains_a_cache_that_the_compiler_cannot_use(self):
        self.fails(self.start(XDG_CACHE_HOME=self.home / "my cache"), "ABLATE_TOOLCHAIN_CACHE")


class DownloadTest(FreshMachine):
    def setUp(self):
        super().setUp()
        self.served, self.status, self.requests = INSTALLER, 200, 0
        test = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                test.requests += 1
                self.send_response(test.status)
                self.end_headers()
                self.wfile.write(test.served.encode())

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        checksum = hashlib.sha256(INSTALLER.encode()).hexdigest()
        pin = self.tools / "toolchain/micromamba.pin"
        pin.unlink()
        pin.write_text(f"http://127.0.0.1:{server.server_port}/micromamba {checksum}\n")

    def start_on_a_terminal(self, answer):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        os.write(keyboard, answer)
        return self.start(stdin=terminal)

    def test_downloads_once_when_the_user_agrees(self):
        self.succeeds(self.start_on_a_terminal(b"y\n"))
        self.assertEqual(self.requests, 1)
        self.assertEqual([line.split()[0] for line in self.installations()], ["micromamba"] * 2)

    def test_downloads_nothing_without_agreement(self):
        self.fails(self.start_on_a_terminal(b"\n"), "Download http://127.0.0.1", "Install micro")
        self.fails(self.start(), "ABLATE_DOWNLOAD_MICROMAMBA=yes", "Install micromamba")
        self.assertEqual(self.requests, 0)

    @unittest.skipUnless(shutil.which("wget"), "needs wget")
    def test_uses_wget_without_curl(self):
        (self.bin / "curl").unlink(missing_ok=True)
        self.succeeds(self.start(ABLATE_DOWNLOAD_MICROMAMBA="yes"))

    def test_neither_runs_nor_keeps_a_download_with_another_checksum(self):
        self.served += "# altered\n"
        self.fails(self.start(ABLATE_DOWNLOAD_MICROMAMBA="yes"), "SHA-256", "Install micromamba")
        self.assertEqual(self.installations(), [])
        self.assertEqual(list(self.cache.glob("micromamba-*/*")), [])

    def test_says_what_to_install_when_the_download_fails(self):
        self.status = 404
        process = self.start(ABLATE_DOWNLOAD_MICROMAMBA="yes")
        self.fails(process, "could not download", "Install micromamba")


if __name__ == "__main__":
    unittest.main()
