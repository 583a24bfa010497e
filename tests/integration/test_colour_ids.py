"""A job keeps the name of a colour space that has no chromaticities."""

import pytest
from support import state_file
from support.picture_files import write_exrs
from support.pictures import noisy_frames
from support.product import ctl
from support.state_samples import REC_709, pattern
from support.wire import refusal


def test_jobs_and_files_of_two_such_spaces_do_not_mix(daemon, tmp_path):
    for seed, name in enumerate(("wide", "narrow")):
        daemon.ctl(
            "push",
            name,
            write_exrs(tmp_path / name, noisy_frames(seed, 4), {"colorInteropID": f"studio:{name}"}),
        )
        daemon.ctl("save", name, tmp_path / f"{name}.parity")
    assert state_file.read(tmp_path / "wide.parity").colour_id == b"studio:wide"
    daemon.kill()
    daemon.start()
    for line in (
        "compare wide narrow",
        "compare wide ./narrow",
        "compare wide.parity narrow.parity",
        "push wide ./narrow",
        "merge out.parity wide.parity narrow.parity",
    ):
        message = daemon.ctl(*line.split(), cwd=tmp_path, expect=2).stderr
        assert "is studio:wide" in message and "is studio:narrow" in message, line
    assert daemon.json("status", "wide")["batches"] == 4
    ctl("export", tmp_path / "wide.parity", tmp_path / "wide.exr")
    assert "studio:wide" in daemon.ctl("compare", tmp_path / "wide.exr", "narrow", expect=2).stderr


def test_chromaticities_on_both_sides_decide_and_no_name_goes_with_any(client):
    client.push("job", pattern(0))
    client.push("job", pattern(1), colour_id="a")
    client.push("job", pattern(2))
    assert refusal(client.push, "job", pattern(3), colour_id="b", chromaticities=REC_709).code == "mismatch"
    client.push("job", pattern(3), colour_id="a", chromaticities=REC_709)
    assert client.push("job", pattern(4), colour_id="b", chromaticities=REC_709)["batches"] == 5


@pytest.mark.parametrize("name", ["a\x1b[2J", "a" * 128])
def test_a_name_is_short_text(client, name):
    refusal(client.push, "job", pattern(0), colour_id=name)
    sections = state_file.sections_of((state_file.COMMITTED / "v2-picture.parity").read_bytes())
    sections.insert(1, ("colour id", False, name.encode().ljust(128, b"\0")))
    assert (
        "not text" in refusal(client.request, "load", state_file.from_sections(sections), job="job").message
    )
    assert not list(client.jobs())
