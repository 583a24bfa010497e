"""Counts the test cases in JUnit files. One that ran in several builds counts once, at its worst."""

import sys
from collections import Counter
from xml.etree import ElementTree

OUTCOMES = ("skipped", "passed", "failed")


def outcome_of(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


def main(paths: list[str]) -> int:
    outcomes: dict[tuple[str, str], str] = {}
    for path in paths:
        for case in ElementTree.parse(path).iter("testcase"):
            key = (case.get("classname", ""), case.get("name", ""))
            outcomes[key] = max(outcomes.get(key, "skipped"), outcome_of(case), key=OUTCOMES.index)
    counts = Counter(outcomes.values())
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return int(counts["failed"] > 0 or counts["passed"] == 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
