"""Calls run one way: no file of a program depends on itself through others."""

import graphlib
import json

import pytest
from support.product import BUILD, ROOT, run


def dependencies(folder):
    """{file: {another file: what it takes from there}}"""
    sources = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = (BUILD / entry["file"]).resolve()
        if source.is_relative_to(ROOT / folder):
            sources[entry["output"]] = str(source.relative_to(ROOT))
    defined, needed = ({file: set() for file in sources.values()} for _ in range(2))
    for line in run(
        "nm", "--extern-only", "--portability", "--print-file-name", *sources, cwd=BUILD
    ).stdout.splitlines():
        built, name, kind = line.split()[:3]
        if kind in "TDRBU":
            (needed if kind == "U" else defined)[sources[built.removesuffix(":")]].add(name)
    return {
        file: {other: taken for other in defined if (taken := needed[file] & defined[other])}
        for file in needed
    }


def circle_in(graph):
    """Its steps, as text. Empty if there is none."""
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        files = error.args[1][::-1]
        return [
            f"{user} takes {', '.join(sorted(graph[user][used]))} from {used}"
            for user, used in zip(files, files[1:], strict=False)
        ]
    return []


@pytest.mark.parametrize("folder", ["daemon", "client/lib", "client/ctl", "src"])
def test_no_files_call_each_other_in_a_circle(folder):
    graph = dependencies(folder)
    assert sum(map(len, graph.values())) > 10
    assert not (circle := circle_in(graph)), "\n".join(circle)


def test_a_circle_would_be_found():
    graph = dependencies("daemon")
    graph["daemon/log.c"]["daemon/main.c"] = {"main"}
    assert "daemon/log.c takes main from daemon/main.c" in circle_in(graph)
