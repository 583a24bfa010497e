"""Which cases a word on the command line stands for."""

import pytest

STEMS = ["glass", "glass/rough", "cube[1]", "cube1", "set[2]/a", "set2/a", "wh*t", "what"]


@pytest.fixture
def suite(suite):
    for stem in STEMS:
        suite.picture(f"scenes/{stem}.pfm")
    suite.write("""
        [defaults]
        gate = golden
        golden = golden/{name}.pfm
        command = cp scenes/glass.pfm {output}
        [looks]
        scenes = scenes/**/*.pfm
        [v[1]]
        scenes = scenes/glass.pfm
        [v1]
        [v1/more]
    """)
    return suite


@pytest.mark.parametrize(
    ("word", "names"),
    [
        ("looks/glass", ["looks/glass"]),
        ("looks/cube[1]", ["looks/cube[1]"]),
        ("looks/wh*t", ["looks/wh*t"]),
        ("looks/set[2]", ["looks/set[2]/a"]),
        ("v[1]", ["v[1]/glass"]),
        ("v1", ["v1"]),
        ("looks", [f"looks/{stem}" for stem in STEMS]),
        ("looks/glass*", ["looks/glass", "looks/glass/rough"]),
        ("looks/cube[0-9]", ["looks/cube1"]),
        ("looks/set?", ["looks/set2/a"]),
    ],
)
def test_the_most_literal_reading_wins(suite, word, names):
    everything = set(suite.cases("--list"))
    assert set(suite.cases("--list", "--exclude", word)) == everything - set(names)
    assert suite.statuses("--update", word) == dict.fromkeys(names, "updated")
    assert {path for path in suite.files() if "golden" in path} == {f"golden/{name}.pfm" for name in names}


def test_an_exact_name_that_is_filtered_out_does_not_become_a_pattern(suite):
    done = suite.run("--update", "looks/cube[1]", "--exclude", r"looks/cube\[*", expect=2)
    assert "leave no case" in done.stderr
