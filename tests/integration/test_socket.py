"""Who may reach the daemon, and one daemon to a socket and to a state directory."""

import fcntl
import grp
import os
import socket
import stat
import subprocess
import sys

import numpy as np
import pytest
from support.daemons import restart
from support.product import PARITYD, ctl, run, wait_until
from support.state_file import COMMITTED
from support.wire import Client, refusal


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def refused_start(*flags):
    return run(PARITYD, *flags, expect=2, timeout=30).stderr


def test_the_socket_and_the_state_are_private_whatever_the_umask(start_daemon):
    daemon = start_daemon(wrapper=("sh", "-c", 'umask 0; exec "$@"', "sh"))
    assert (mode(daemon.socket), mode(daemon.state)) == (0o600, 0o700)


def test_a_group_may_be_let_in(start_daemon):
    groups = [group for group in grp.getgrall() if os.geteuid() == 0 or group.gr_gid in os.getgroups()]
    if not groups:
        pytest.skip("this user is in no named group")
    daemon = start_daemon("--group", groups[-1].gr_name)
    assert (mode(daemon.socket), daemon.socket.stat().st_gid) == (0o660, groups[-1].gr_gid)
    assert mode(daemon.state) == 0o700


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
@pytest.mark.parametrize(("flags", "member", "allowed"), [(0, 1, False), (1, 0, False), (1, 1, True)])
def test_another_user_gets_in_only_through_the_group(start_daemon, flags, member, allowed):
    group = grp.getgrnam("nogroup")
    daemon = start_daemon(*("--group", group.gr_name) * flags)
    daemon.socket.parent.chmod(0o755)
    # The child gives up root itself, since a stranger may not be able to read this Python's files.
    connect = (
        f"import os, socket, sys; os.setgroups([]); os.setgid({group.gr_gid if member else 54321}); "
        "os.setuid(54321); print(socket.socket(socket.AF_UNIX).connect_ex(sys.argv[1]) == 0)"
    )
    assert run(sys.executable, "-c", connect, daemon.socket).stdout == f"{allowed}\n"


def test_the_default_socket_and_state_follow_xdg(daemon):
    folder = daemon.socket.parent
    env = {"PARITY_SOCKET": "", "XDG_RUNTIME_DIR": str(folder), "XDG_STATE_HOME": str(folder / "a/b")}
    with subprocess.Popen([PARITYD, "--quiet"], env=os.environ | env) as process:
        try:
            wait_until(lambda: ctl("status", env=env, expect=None).returncode == 0)
            ctl("load", "job", COMMITTED / "v1-sums.parity", env=env)
        finally:
            process.terminate()
    assert process.returncode == 0
    assert mode(folder / "parity") == 0o700 and (folder / "a/b/parity/job.parity").exists()


def test_one_daemon_to_a_socket_and_to_a_state_directory(daemon):
    other = daemon.socket.with_name("other")
    assert "already using the socket" in refused_start("--socket", daemon.socket, "--state-dir", other)
    assert "already using the state directory" in refused_start(
        "--socket", other, "--state-dir", daemon.state
    )
    assert not other.exists()
    daemon.ctl("status")


def test_the_state_directorys_lock_is_of_the_kind_that_nfs_carries_between_hosts(daemon):
    """Another host's daemon shows only as an fcntl lock on a file; the release's, as a folder's flock."""
    flags = ("--socket", daemon.socket, "--state-dir", daemon.state)
    with open(daemon.state / ".lock", "r+") as lock:
        with pytest.raises(BlockingIOError):
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        daemon.kill()
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        assert "already using the state directory" in refused_start(*flags)
    folder = os.open(daemon.state, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert "already using the state directory" in refused_start(*flags)
    os.close(folder)
    daemon.start()


def test_a_stale_socket_heals_and_a_clean_stop_leaves_none(daemon):
    restart(daemon).ctl("status")
    daemon.stop()
    assert not daemon.socket.exists()


def test_what_is_not_a_stale_socket_is_never_removed(daemon):
    file, live = daemon.socket.with_name("file"), daemon.socket.with_name("live")
    file.write_text("mine")
    assert "is not a socket" in refused_start("--socket", file)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(live))
        listener.listen()
        assert "another program" in refused_start("--socket", live)
    assert file.read_text() == "mine" and live.is_socket()


def test_a_bad_start_names_its_cause(daemon):
    free = daemon.socket.with_name("free")
    for flags, cause in [
        (("--socket", free / "sock"), "its directory does not exist"),
        (("--socket", free.with_name("s" * 108)), "the limit is 107"),
        (("--socket", free, "--group", "no-such-group"), "no group named"),
        (("--socket", free, "--state-dir", daemon.log), "state directory"),
        (("--socket", free, "--memory-limit", "lots"), "--memory-limit"),
        (("--socket", free, "--threads", 0), "--threads"),
    ]:
        assert cause in refused_start(*flags)
        assert not free.exists()


def test_names_cannot_leave_the_state_directory(daemon, client):
    folder, state = daemon.state.parent, (COMMITTED / "v1-sums.parity").read_bytes()
    (folder / "victim.parity").write_bytes(state)
    before = sorted(folder.rglob("*"))
    for name in [
        "../victim",
        f"{folder}/victim",
        "a/../../victim",
        "..",
        ".hidden",
        "",
        "a\0b",
        "a\n",
        "é",
        "a" * 129,
    ]:
        refusals = [
            refusal(client.request, op, job=name) for op in ("drop", "save", "flush", "seal", "picture")
        ]
        refusals += [
            refusal(client.request, "load", state, job=name),
            refusal(client.push, name, np.ones((1, 1, 3))),
            refusal(client.ask, name),
        ]
        assert {refused.code for refused in refusals} == {"protocol" if "\0" in name else "invalid"}
    assert sorted(folder.rglob("*")) == before


def test_odd_but_valid_names_survive_a_restart(daemon, client):
    names = sorted(["a" * 128, "a..b", "x.parity", "x.parity.damaged-0", "0"])
    for name in names:
        client.push(name, np.ones((1, 1, 3)))
    daemon.stop()
    with Client(daemon.start().socket) as again:
        assert [status["job"] for status in again.jobs()] == names
