"""Follows a tutorial: saves its files and runs its commands and its Python, in their order."""

import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"

# The same commands, with two steps of training.
SHORTENED = """
ablate() {
  [[ $1 != run ]] || set -- "$@" --seeds 1 --no-check \\
    --set 'training={steps: 2, learning_rate: 1e-2}'
  command ablate "$@"
}
"""


def follow(page, environment, preamble=""):
    """Returns each block of output that the page shows, with what its command really printed."""
    shown, printed = [], ""
    for kind, text in re.findall(r"^```(\w+)\n(.*?)^```$", (DOCS / page).read_text(), re.M | re.S):
        if name := re.match(r"# (\S+\.\w+)\n", text):
            Path(name[1]).write_text(text)
        elif kind == "sh":
            command = ["/bin/bash", "-ec", preamble + text]
            printed = subprocess.check_output(command, env=environment, text=True)
        elif kind == "python":
            printed = subprocess.check_output([sys.executable, "-c", text], text=True)
        else:
            shown.append((text, printed))
    return shown, printed
