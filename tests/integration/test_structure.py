"""Calls run one way: no file of a program depends on itself through others."""

import graphlib
import json

import pytest
from support.product import BUILD, ROOT, run


def symbols(object_file):
    """Those that it defines, and those that it needs."""
    rows = [line.split()[:2] for line in run("nm", "--extern-only", "--portability", object_file).stdout.splitlines()]
    return {name for name, kind in rows if kind in "TDRB"}, {name for name, kind in rows if kind == "U"}


def dependencies(folder):
    """{file: {another file: what it takes from there}}"""
    objects = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source, built = (BUILD / entry["file"]).resolve(), BUILD / entry["output"]
        if source.is_relative_to(ROOT / folder) and built.exists():
            objects[str(source.relative_to(ROOT))] = built
    found = {file: symbols(built) for file, built in objects.items()}
    return {
        file: {other: needed & defined for other, (defined, _) in found.items() if needed & defined}
        for file, (_, needed) in found.items()
    }


def circle_in(graph):
    """Its steps, as text. Empty if there is none."""
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        files = error.args[1][::-1]
        return [f"{user} takes {', '.join(sorted(graph[user][used]))} from {used}" for user, used in zip(files, files[1:], strict=False)]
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
