"""Placeholders wherever the shell's grammar allows a word."""

import pytest

AWKWARD = "a  * 'b' \"c\" $(touch hacked) `touch hacked` \\ )"
SHOW = "printf '<%s>'"


def write(suite, command, stem):
    suite.picture(f"scenes/{stem}.pfm")
    suite.write(f"[s]\ngate=golden\nscenes=scenes/*\ngolden={{scene}}\nseed=7\ncommand={command}")


def printed(suite, command, stem=AWKWARD):
    write(suite, f"cp {{scene}} {{output}}; {command}", stem)
    output = suite.case()["commands"][0]["output"]
    assert not (suite.folder / "hacked").exists()
    return output


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("$(({seed}+1))", "<8>"),
        ('"$(( ({seed} + {warmup}) * (2) ))" {stem}', "<14><@>"),
        ("$(( $(echo {seed}) + `echo '{seed}'` + $(({seed})) + ${unset:-{seed}} ))", "<28>"),
        ("$(( $(printf %s {stem} | wc -c) ))", f"<{len(AWKWARD)}>"),
        ("'$(({seed}+1))'", "<$((7+1))>"),
        ("\"$(sh -c 'echo $(({seed}+1))')\"", "<8>"),
        ('"$(printf [%s] {stem})"', "<[@]>"),
        ('"$(printf [%s] "{stem}" \'{stem}\') {stem}"', "<[@][@] @>"),
        ('"$( (printf [%s] "$(printf %s {stem})"); printf [%s] {stem})"', "<[@][@]>"),
        ("\"$(case {stem} in x) ;; {stem}) printf [%s] '{stem}' {stem};; esac) '{stem}'\"", "<[@][@] '@'>"),
        ('"$(echo case) {stem}"', "<case @>"),
        ('"`printf [%s] {stem}`"', "<[@]>"),
        ('"`printf [%s] \\"{stem}\\" \'{stem}\'` it\'s {stem}"', "<[@][@] it's @>"),
        ('"`printf [%s] \\"\\`printf %s {stem}\\`\\"`"', "<[@]>"),
        ('${unset:-{stem}} "${unset:-{stem}}" "${unset:-"{stem}"}" ${unset:-\'{stem}\'}', "<@><@><@><@>"),
        ('"${PARITY_SCENE#*/{stem}}" "${PARITY_CASE%\'{stem}\'}"', "<.pfm><s/>"),
        ('\\"{stem}\\\' "\\"{stem}" \\{seed} ${seed}x {other}', '<"@\'><"@><{seed}><x><{other}>'),
        ("a#{seed} $#{seed} # it's {job}", "<a#7><07>"),
    ],
)
def test_a_value_arrives_whole(suite, words, expected):
    assert printed(suite, f"{SHOW} {words}") == expected.replace("@", AWKWARD)


def test_a_padded_frame_number_is_decimal(suite):
    assert printed(suite, f"{SHOW} $(({{stem}}+1)) $((1{{stem}})) {{stem}}", "0010") == "<11><10010><0010>"


@pytest.mark.parametrize("stem", ["x=1", "a[$(touch hacked)]", "1+1"])
def test_text_is_never_evaluated_as_arithmetic(suite, stem):
    write(suite, "touch ran; echo $(({stem}))", stem)
    assert "suite.ini:6: command: in $((...)), {stem} must be a whole number" in suite.run(expect=2).stderr
    assert not (suite.folder / "ran").exists()


def test_endless_nesting_is_refused(suite):
    write(suite, "$(" * 400_000, "a")
    assert "nested more than 100 deep" in suite.run(expect=2).stderr
