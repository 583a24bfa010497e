"""Suite files as people save them, and the mistakes that they make in them."""

import json

import pytest
from support.product import ctl

CLEAN = """\
[defaults]
timeout = 60

[near]
gate = golden
tier = lockdown
min-ssim = 0.5
golden = golden.pfm
command = cp near.pfm {output}

[far]
gate = golden
golden = golden.pfm
command = cp far.pfm {output}
"""

FORMS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "letter case": CLEAN.replace("[defaults]", "[DEFAULTS]")
    .replace("gate = golden", "Gate = GOLDEN")
    .replace("tier = lockdown", "TIER = Lockdown")
    .replace("{output}", "{Output}"),
    "underscores": CLEAN.replace("min-ssim", "min_ssim"),
    "indented": CLEAN.replace("\n", "\n\t  "),
    "colons": CLEAN.replace(" = ", ": "),
    "no final newline": CLEAN.rstrip(),
    "comments": "; one\n# two \\\n" + CLEAN.replace("lockdown", "lockdown ; a").replace("[far]", "[far] # b"),
    "quoted": CLEAN.replace("golden.pfm", '"golden.pfm"  # a'),
    "quoted words": CLEAN.replace("cp near.pfm {output}", '"cp" "near.pfm" "{output}"'),
    "continued": CLEAN.replace("cp near.pfm ", "cp \\\r\n    near.pfm \\\n    "),
    "long line": CLEAN.replace("cp near", "true " + "x" * 5000 + " ; cp near"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_result(suite, form):
    for name, level in {"golden": 0.5, "near": 0.501, "far": 0.6}.items():
        suite.picture(f"{name}.pfm", level)
    suite.path.write_bytes(FORMS[form].encode())
    cases = suite.cases(expect=1)
    assert {name: case["status"] for name, case in cases.items()} == {"near": "pass", "far": "fail"}
    assert cases["near"]["result"]["tier"] == "lockdown"
    assert cases["near"]["result"]["limits"]["ssim"] == 0.5


CASE = "[a]\ngate = golden\ncommand = touch ran\n"


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (CASE + "teir = exact\n", 4, "unknown key 'teir'; did you mean 'tier'?"),
        ("[defaults]\ntolerence = 1%\n" + CASE, 2, "did you mean 'tolerance'?"),
        ("[a]\ngaet = golden\n", 2, "did you mean 'gate'?"),
        (CASE + "frobnicate = 1\n", 4, "unknown key 'frobnicate'"),
        (CASE + "tolerance = 1%\n", 4, "this case's gate is golden"),
        (CASE + "tier = loose\n", 4, "expected family, lockdown or exact"),
        (CASE + "timeout = 1,5\n", 4, "not '1,5'"),
        (CASE + "golden =\n", 4, "no value"),
        (CASE + "golden = {nmae}.png\n", 4, "{nmae}"),
        (CASE + "Gate = golden\n", 4, "already on line 2"),
        (CASE + CASE, 4, "already on line 1"),
        (CASE + "    --more flags\n", 4, "to continue a line"),
        (CASE + "scenes = nowhere/*.xml\n", 4, "no file matches"),
        (CASE + "golden = x.png\noutput = ./x.png\n", 1, "only --update may"),
        (CASE.replace("\n", "\r\n") + "tier =\u00a0exact\n", 4, "no-break space"),
        (CASE.replace("touch ran", '"touch ran"'), 3, "remove the quotes"),
        (CASE + "[b]\ngate = compare\nreference-command = 'a b' # c\n", 6, "remove the quotes"),
        (CASE + "[b\n", 4, "expected [name]"),
        (CASE + "[b]\n", 4, "[b] has no gate"),
        (CASE + "[b]\ngate = golden\n", 4, "[b] has no command"),
        (CASE + "[b]\ngate = golden\ncommand = render {scene}\n", 6, "only in a section with 'scenes'"),
        (CASE + "[b]\ngate = pictures\n", 5, "expected golden, compare, furnace or instructions"),
        (CASE + "[b]\ngate = instructions\ncommand = x\nmax-drift = 2\n", 4, "did you mean 2%?"),
        (CASE + "[b]\ngate = compare\ncommand = x\nexpected = 2\n", 7, "a key of the furnace gate"),
        (CASE + "scenes = *.ini\n[a/gone]\nwarmup = 1\n", 5, "does not find"),
        (CASE.replace("[a]", "[../a]"), 1, "leads out of a folder"),
        ("gate = golden\n" + CASE, 1, "in no section"),
    ],
)
def test_a_mistake_is_named_with_its_line_before_anything_runs(suite, text, line, message):
    suite.write(text)
    stderr = suite.run("--update", expect=2).stderr
    assert f"{suite.path}:{line}: " in stderr
    assert message in stderr
    assert list(suite.files()) == ["suite.ini"]


@pytest.mark.parametrize(
    ("contents", "message"),
    [(b"", "has no cases"), (CASE.encode("utf-16"), "save it as UTF-8"), (b"#" * 2**21, "past the limit")],
    ids=["empty", "utf-16", "huge"],
)
def test_a_file_that_is_no_suite_is_refused(suite, contents, message):
    suite.path.write_bytes(contents)
    stderr = suite.run(expect=2).stderr
    assert str(suite.path) in stderr
    assert message in stderr


def listed(suite, *flags):
    return list(suite.cases("--list", *flags))


def test_long_names_and_empty_sections_are_cases(suite):
    long = "a" * 300
    suite.write(f"[defaults]\ngate = golden\ncommand = x\nmethod = sequential\n[{long}1]\n[{long}2]\n[b[0]]")
    assert listed(suite) == [long + "1", long + "2", "b[0]"]


def test_a_glob_makes_a_case_of_each_scene(suite):
    for name in ["f10.xml", "f2.xml", "in/deep/f2.xml", "notes.txt"]:
        suite.picture(f"scenes/{name}")
    suite.write(
        "[defaults]\ngate=golden\ncommand=x\n[top]\nscenes=scenes/*.xml\n[all]\nscenes=scenes/**/*.xml"
    )
    assert listed(suite) == ["top/f2", "top/f10", "all/f2", "all/f10", "all/in/deep/f2"]

    suite.picture("scenes/f2.obj")
    suite.write("[s]\ngate=golden\ncommand=x\nscenes=scenes/*.{xml,obj}")
    assert "would both be the case 's/f2'" in suite.run(expect=2).stderr


def test_filters(suite):
    for name in "ab":
        suite.picture(f"{name}.xml")
    suite.write("[defaults]\ncommand=x\n[looks]\ngate=golden\nscenes=*.xml\n[white]\ngate=furnace")
    assert listed(suite, "looks") == ["looks/a", "looks/b"]
    assert listed(suite, "white", "*/b") == ["looks/b", "white"]
    assert listed(suite, "--gate", "furnace") == ["white"]
    assert listed(suite, "--exclude", "white", "--exclude", "looks/a") == ["looks/b"]
    assert "no case matches 'lokos'" in suite.run("white", "lokos", expect=2).stderr
    assert "no case matches 'lokos'" in suite.run("--update", "--exclude", "lokos", expect=2).stderr
    assert "leave no case" in suite.run("--gate", "compare", expect=2).stderr


def test_the_suite_s_paths_start_from_its_folder_and_the_flags_from_the_user_s(suite, tmp_path):
    suite.picture("a.pfm")
    suite.write("[a]\ngate = golden\ngolden = a.pfm\ncommand = cp a.pfm {output}")
    done = ctl("check", "project/suite.ini", "--json", "--junit", "out/junit.xml", cwd=tmp_path)
    assert json.loads(done.stdout)["counts"]["pass"] == 1
    assert (tmp_path / "out/junit.xml").exists()
