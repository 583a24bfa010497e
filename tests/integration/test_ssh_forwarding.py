"""Live pushing through a socket that OpenSSH forwards. Its server talks over a pipe, and listens nowhere."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support.farms import assert_equals_job
from support.product import TRACER, run, wait_until

# Large enough for libparity to offer shared memory, which cannot cross.
RENDER = (TRACER, "--size", "320x240", "--spp", "1", "--batches", "4", "--seed", "1", "--scene", "furnace")


@pytest.mark.slow
@pytest.mark.parametrize("direction", ["-L", "-R"])
def test_a_forwarded_push_equals_a_local_one(daemon, tmp_path, direction):
    sshd = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not sshd or not shutil.which("ssh"):
        pytest.skip("needs OpenSSH's client and server")
    if os.geteuid() == 0 and not Path("/run/sshd").is_dir():
        pytest.skip("sshd needs /run/sshd when it runs as root")
    key = tmp_path / "key"
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    (tmp_path / "known").write_text("farm " + (tmp_path / "key.pub").read_text())
    (tmp_path / "sshd.conf").write_text(f'HostKey "{key}"\nAuthorizedKeysFile "{key}.pub"\nStrictModes no\n')
    server = shlex.join([sshd, "-i", "-e", "-f", str(tmp_path / "sshd.conf")])
    settings = [
        f"ProxyCommand={server}",
        f"UserKnownHostsFile={tmp_path}/known",
        "BatchMode=yes",
        "IdentityAgent=none",
    ]
    forwarded = daemon.socket.with_name("forwarded")
    client = ["ssh", "-N", "-F", "none", "-i", key, *(f"-o{setting}" for setting in settings)]
    with subprocess.Popen([*client, direction, f"{forwarded}:{daemon.socket}", "farm"]) as tunnel:
        try:
            wait_until(lambda: forwarded.exists() or tunnel.poll() is not None)
            run(*RENDER, "--job", "remote", "--socket", forwarded)
            run(*RENDER, "--job", "local", env=daemon.env)
            daemon.ctl("save", "remote", tmp_path / "remote.parity", "--socket", forwarded)
        finally:
            tunnel.terminate()
    assert assert_equals_job(daemon, tmp_path / "remote.parity", "local") == 0
