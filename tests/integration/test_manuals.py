"""The man pages and the shell completions, which both follow --help."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest
from support.farms import RENDER
from support.product import BUILD, PARITYCTL, PARITYD, ROOT, ctl, public_header, run

COMPLETIONS = ROOT / "completions"


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


def man_page(name):
    if not (BUILD / "man" / name).exists():
        pytest.skip("built without scdoc")
    return (BUILD / "man" / name).read_text().replace("\\-", "-")


def test_every_command_and_flag_is_in_its_section_of_the_man_page():
    common, *rest = re.split(r"^\.SS (\w+)$", man_page("parityctl.1"), flags=re.MULTILINE)
    sections = dict(zip(rest[::2], rest[1::2], strict=True))
    commands = re.findall(r"^COMMAND\((\w+)\)", (ROOT / "client/ctl/commands.h").read_text(), re.MULTILINE)
    assert list(sections) == commands
    for command, section in sections.items():
        assert flags_in(ctl(command, "--help").stdout) <= flags_in(common + section), command
    assert flags_in(run(PARITYD, "--help").stdout) <= flags_in(man_page("parityd.1"))


@pytest.mark.parametrize("page", ["parityctl.1", "parityd.1", "libparity.3"])
def test_no_line_of_text_is_taken_for_a_request(page):
    assert re.findall(r"^\.\w{3,}.*", man_page(page), re.MULTILINE) == []


def test_the_librarys_page_names_only_what_the_header_has():
    named = set(re.findall(r"\bparity_\w+", man_page("libparity.3").replace("\\fB", " ")))
    assert named and named <= set(re.findall(r"\w+", public_header()))


SHELLS = {
    "bash": (["bash", "--norc", "--noprofile"], f"source '{COMPLETIONS}/parity.bash'"),
    "zsh": (
        ["zsh", "-f"],
        f"bindkey -e; cp '{COMPLETIONS}/parity.zsh' ~/_parity; fpath+=~; autoload compinit; compinit -u -D",
    ),
    "fish": (["fish", "--no-config"], f"source '{COMPLETIONS}/parity.fish'"),
}


def read_until(terminal, pattern):
    seen = ""
    while not (found := re.search(pattern, seen)):
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096).decode(errors="replace")
    return found


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(shell, daemon, start_daemon, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    other = start_daemon()
    run(*RENDER, "--job", "cornell", env=daemon.env)
    run(*RENDER, "--job", "corridor", env=other.env)
    (tmp_path / "stored.parity").touch()
    completions = {
        "parityctl furn": "furnace",
        "parityctl --json gath": "gather",
        "parityctl help furn": "furnace",
        "parityctl compare --abs-t": "--abs-tolerance",
        "parityctl drop other cor": "cornell",
        "parityctl --js": "--json",
        "parityctl compare --tole": "--tolerance",
        "parityctl compare --method seq": "sequential",
        "parityctl compare --paired cor": "cornell",
        f"parityctl --socket {other.socket} drop cor": "corridor",
        f"parityctl drop --socket={other.socket} cor": "corridor",
        "parityctl compare cornell sto": "stored.parity",
        "parityctl furnace --mask sto": "stored.parity",
        "parityd --memory-l": "--memory-limit",
    }
    command, setup = SHELLS[shell]
    path = f"{PARITYCTL.parent}:{PARITYD.parent}:{os.environ['PATH']}"
    environment = {"PATH": path, "HOME": str(tmp_path), "TERM": "vt100", **daemon.env}
    terminal, its_side = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), its_side)
    with subprocess.Popen(
        ["setsid", "--ctty", *command], env=environment, cwd=tmp_path, **streams
    ) as process:
        try:
            os.write(terminal, f"{setup}; printf 'all %s' set\n".encode())
            read_until(terminal, "all set")
            for typed, expected in completions.items():
                # Tab, then Ctrl-A to put printf before the completed line.
                os.write(terminal, f"{typed}\t\x01printf '<%s>' \x05 END\n".encode())
                assert read_until(terminal, "<([^<>]*)><END>")[1] == expected, typed
        finally:
            process.kill()
            os.close(terminal)
            os.close(its_side)
