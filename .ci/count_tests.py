"""Usage: count_tests.py FAILED_STEPS FOLDER

Prints the totals of the test cases behind the Bazel build event files and pytest's XML files in
FOLDER, and exits with 1 if anything failed. A step that failed without a failed test case still
counts as a failure.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree


def count_cases(log: str, target_passed: bool) -> Counter[str]:
    """Understands GoogleTest and unittest. Any other target is one case."""

    def total(pattern: str) -> int:
        return sum(int(number) for number in re.findall(pattern, log, re.MULTILINE))

    failed = total(r"^FAILED \(.*\bfailures=(\d+)") + total(r"^FAILED \(.*\berrors=(\d+)")
    skipped = total(r"^(?:OK|FAILED) \(.*\bskipped=(\d+)")
    passed = max(total(r"^Ran (\d+) tests? in ") - failed - skipped, 0)
    passed += total(r"^\[  PASSED  \] (\d+) test")
    failed += total(r"^\[  FAILED  \] (\d+) test")
    skipped += total(r"^\[  SKIPPED \] (\d+) test")
    if not target_passed:
        failed = max(failed, 1)
    elif passed + skipped == 0:
        passed = 1
    return Counter(passed=passed, failed=failed, skipped=skipped)


def main() -> int:
    counts: Counter[str] = Counter()
    for events in Path(sys.argv[2]).glob("*.json"):
        for line in events.read_text().splitlines():
            result = json.loads(line).get("testResult", {})
            for output in result.get("testActionOutput", []):
                if output["name"] == "test.log":
                    log = Path(unquote(urlparse(output["uri"]).path)).read_text(errors="replace")
                    counts += count_cases(log, result["status"] == "PASSED")
    for report in Path(sys.argv[2]).glob("*.xml"):
        for case in ElementTree.parse(report).iter("testcase"):
            ends = {child.tag for child in case}
            broke = ends & {"failure", "error"}
            counts["failed" if broke else "skipped" if "skipped" in ends else "passed"] += 1
    failed = max(counts["failed"], int(sys.argv[1]))
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {failed} failed{skipped}")
    return 1 if failed or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
