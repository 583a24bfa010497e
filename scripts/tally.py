"""Counts the test cases in JUnit files. One that ran in several builds counts once, at its worst."""

import argparse
import sys
from collections import Counter
from xml.etree import ElementTree

OUTCOMES = ("skipped", "passed", "failed")


def outcome_of(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


def cases_in(path: str) -> list[ElementTree.Element]:
    try:
        return list(ElementTree.parse(path).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        return []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--complete", action="store_true", help="fail if a test was skipped in every build")
    parser.add_argument("paths", nargs="+", help="one that is missing or has no tests counts as a failure")
    arguments = parser.parse_args()

    outcomes: dict[tuple[str, str], str] = {}
    reasons: dict[tuple[str, str], str] = {}
    for path in arguments.paths:
        cases = cases_in(path)
        if not cases:
            print(f"No results: {path}")
            outcomes[path, ""] = "failed"
        for case in cases:
            key = (case.get("classname", ""), case.get("name", ""))
            outcomes[key] = max(outcomes.get(key, "skipped"), outcome_of(case), key=OUTCOMES.index)
            for skip in case.iter("skipped"):
                reasons.setdefault(key, skip.get("message", ""))
    unrun = [key for key, outcome in outcomes.items() if arguments.complete and outcome == "skipped"]
    for key in unrun:
        print(f"Never ran: {' '.join(key)}: {reasons[key]}")
    counts = Counter(outcomes.values())
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return int(counts["failed"] > 0 or counts["passed"] == 0 or bool(unrun))


if __name__ == "__main__":
    sys.exit(main())
