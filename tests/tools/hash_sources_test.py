#!/usr/bin/env python3
"""An edit changes the hashes of exactly the plugins that use the edited file."""

import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path("tools/build/hash_sources").absolute()

FILES = {
    "mixer/a.cc": '#include "common/math.h"\n#include "harness/ops.h"\nRegister<A>();',
    "mixer/b.cc": '#include "near.h"\nRegister<B>();',
    "mixer/c.cc": '#include "mixer/near.h"\n#include "data/reader.h"\nRegisterTaskKind();',
    "mixer/near.h": '#include "../common/cycle.h"',
    "common/cycle.h": '#include "mixer/near.h"',
    "common/math.h": "",
    "common/math.cc": '#include "common/math.h"\n  # include "common/detail.h"',
    "common/detail.h": "",
    "common/unused.h": "",
    "common/unused.cc": '#include "common/unused.h"\n#include "common/math.h"',
    "data/reader.h": "",
    "data/csv.cc": '#include "data/reader.h"\n#include "common/detail.h"',
}

USERS = {
    "mixer/a.cc": "a",
    "mixer/b.cc": "b",
    "mixer/c.cc": "c",
    "mixer/near.h": "bc",
    "common/cycle.h": "bc",
    "common/math.h": "a",
    "common/math.cc": "a",
    "common/detail.h": "ac",
    "common/unused.h": "",
    "common/unused.cc": "",
    "data/reader.h": "c",
    "data/csv.cc": "c",
}


def hashes(edited=None, root=""):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            path = Path(folder, root + name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"// {name}\n{text}\n" + ("// edited\n" if name == edited else ""))
        plugins = [f"{root}mixer/{name}.cc" for name in "abc"]
        command = [SCRIPT, *plugins, "--", *(root + name for name in FILES)]
        lines = subprocess.check_output(command, cwd=folder, text=True).splitlines()
    return {Path(path).stem: digest for path, digest in map(str.split, lines)}


class HashSourcesTest(unittest.TestCase):
    def test_an_edit_reaches_its_users_and_no_others(self):
        before = hashes()
        for edited in FILES:
            with self.subTest(edited):
                after = hashes(edited)
                changed = "".join(name for name in "abc" if after[name] != before[name])
                self.assertEqual(changed, USERS[edited])

    def test_hashes_are_the_same_in_a_workspace_that_depends_on_ours(self):
        self.assertEqual(hashes(root="external/ablate/"), hashes())


if __name__ == "__main__":
    unittest.main()
