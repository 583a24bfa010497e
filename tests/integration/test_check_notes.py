"""How a case's files were read: what the reports say of it, and how much memory it takes."""

import html
import sys
import xml.etree.ElementTree as ET

import pytest
from support.binding import needs_plain_build
from support.picture_files import named_channels, write_exr
from support.pictures import noisy_frames, write_batches
from support.product import PARITYCTL, run

# In a small process of its own, since a child's peak starts at its parent's size.
PEAK_KIB = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def everywhere(suite, *flags, expect=0):
    junit, page = suite.work / "junit.xml", suite.work / "report.html"
    stdout = suite.run("--junit", junit, "--html", page, *flags, expect=expect).stdout
    texts = [stdout, "".join(ET.parse(junit).getroot().itertext()), html.unescape(page.read_text())]
    return [" ".join(text.split()) for text in texts]


def write_layered(folder, frames):
    folder.mkdir()
    for number, frame in enumerate(frames):
        write_exr(folder / f"{number}.exr", named_channels(frame) | named_channels(frame, "<Gloss>."))


@pytest.mark.parametrize(
    ("keys", "flags", "expect"),
    [
        ("gate = furnace", [], 0),
        ("gate = furnace\nexpected = 2", [], 1),
        ("gate = compare", ["--update"], 0),
    ],
    ids=["pass", "fail", "update"],
)
def test_a_folder_s_notes_are_in_every_report(suite, keys, flags, expect):
    write_layered(suite.folder / "made", noisy_frames(1, 32))
    suite.write(f"[a]\ncommand = cp made/* {{output}}\n{keys}\n")
    for text in everywhere(suite, *flags, expect=expect):
        assert "and not '<Gloss>'" in text and "the key 'spp' gives it" in text

    def codes():
        return [note["code"] for note in suite.case(*flags, expect=expect)["notes"]]

    assert codes() == ["left_out", "no_sample_count"]
    suite.write(suite.path.read_text() + "spp = 16")
    assert codes() == ["left_out"]


def test_a_golden_s_are_too(suite):
    write_layered(suite.folder / "made", noisy_frames(1, 1))
    suite.write("[a]\ngate = golden\ngolden = a.exr\ncommand = cp made/0.exr {output}")
    for flags in (["--update"], ["--update"], []):
        assert all("and not '<Gloss>'" in text for text in everywhere(suite, *flags))


@needs_plain_build
def test_a_large_folder_takes_little_memory(suite):
    (frame,) = noisy_frames(1, 1, shape=(512, 512, 3))
    write_batches(suite.folder / "made", [frame])

    def peak_bytes(files):
        link = f"for n in $(seq {files}); do ln -s $PWD/made/0.pfm {{output}}/$n.pfm; done"
        suite.write(f"[a]\ngate = compare\nspp = 1\nreference = {files}.parity\ncommand = {link}")
        return 1024 * int(
            run(sys.executable, "-c", PEAK_KIB, PARITYCTL, *suite.words("--update")).stdout.split()[-1]
        )

    assert peak_bytes(100) - peak_bytes(10) < 10 * frame.nbytes
