"""The `ablate` command of a wheel, which gives its process over to the program in the package."""

import os
import signal
import sys

from ablate.binary import PACKAGED_BINARY, program_environment


def main() -> int:
    # Python ignores these two, and the program and its children would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execve(PACKAGED_BINARY, [str(PACKAGED_BINARY), *sys.argv[1:]], program_environment())
    except OSError as error:
        print(f"ablate: cannot start {PACKAGED_BINARY}: {error.strerror}", file=sys.stderr)
        return 2  # 1 would tell a loop around `ablate judge` to discard its edit
