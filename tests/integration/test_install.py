"""parity as its users get it: installed from a release archive or a git URL, or as a Meson subproject.

The installations are built from the last commit, so they do not see uncommitted changes.
"""

import json
import os
import shutil
import subprocess
import tempfile

import pytest
from support.farms import SMALL
from support.installs import RENDERER, cmake_build, meson
from support.product import ROOT, run

pytestmark = pytest.mark.slow

INSTALLED = """
    bin/parityd bin/parityctl bin/parity-tracer
    include/parity.h include/parity_types.h include/parity_tables.h
    lib/libparity.a lib/libparity.so lib/libparity.so.0 lib/pkgconfig/parity.pc
    lib/cmake/parity/parityConfig.cmake lib/cmake/parity/parityConfigVersion.cmake
    lib/systemd/system/parityd.service lib/systemd/system/parityd.socket lib/sysusers.d/parity.conf
    share/systemd/user/parityd.service share/systemd/user/parityd.socket
    share/man/man1/parityd.1 share/man/man1/parityctl.1 share/man/man3/libparity.3
    share/bash-completion/completions/parityctl share/bash-completion/completions/parityd
    share/zsh/site-functions/_parity share/fish/vendor_completions.d/parityctl.fish
    share/doc/parity/LICENSE share/doc/parity/docs/install.md share/doc/parity/proto/PROTOCOL.md
"""


def unpacked_release(clone, folder):
    meson("setup", clone / "build", clone)
    meson("dist", "-C", clone / "build", "--no-tests", "--formats=gztar")
    (archive,) = (clone / "build/meson-dist").glob("*.tar.gz")
    run("tar", "-xf", archive, "-C", folder)
    return folder / archive.name.removesuffix(".tar.gz")


def install(origin, folder, prefix):
    """Leaves neither source nor build behind for the installation to lean on."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    source = folder / "clone"
    run("git", "clone", "--quiet", ROOT.as_uri(), source)
    if origin == "archive":
        source = unpacked_release(source, folder)
    options = ("--prefix", prefix, "--libdir=lib", "--buildtype=plain", "-Dtests=disabled")
    meson("setup", folder / "build", source, *options)
    meson("install", "-C", folder / "build")
    shutil.rmtree(folder)


def check_main_job(prefix, work, env):
    def ctl(*words, **options):
        return run("parityctl", *words, env=env, cwd=work, **options).stdout

    for job, flags in {"bsdf": ["--integrator=bsdf"], "nee": [], "furnace": ["--scene=furnace"]}.items():
        run("parity-tracer", *SMALL, "--spp=16", "--job", job, *flags, env=env)
    assert json.loads(ctl("status", "nee", "--json"))["samples"] == 512
    ctl("compare", "bsdf", "nee")
    ctl("compare", "furnace", "nee", expect=1)
    ctl("furnace", "furnace")
    # With no parityd on the PATH, parityctl must find the one beside it.
    shard = ("shard", "--index=0", "--shards=1", "--out", work / "farm", "--", prefix / "bin/parity-tracer")
    run(prefix / "bin/parityctl", *shard, *SMALL, env={"PATH": "/nonexistent"})


def check_programs_build(prefix, work, env):
    def flags(*options):
        found = run("pkg-config", *options, "parity", env={"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")})
        return found.stdout.split()

    shared = [*flags("--cflags", "--libs"), f"-Wl,-rpath,{prefix}/lib"]
    builds = {
        "c": ("cc", "-std=c99", "renderer.c", *shared),
        "cpp": ("c++", "-std=c++11", "-x", "c++", "renderer.c", *shared),
        "static": ("cc", "-static", "renderer.c", *flags("--static", "--cflags", "--libs")),
    }
    (work / "renderer.c").write_text(RENDERER)
    for name, command in builds.items():
        run(*command, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-o", name, cwd=work)
        run(work / name, name, env=env)
        assert json.loads(run("parityctl", "status", name, "--json", env=env).stdout)["mean"] == [1, 2, 3]


def check_cmake_gates(prefix, work, env):
    (work / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.16)
        project(renderer C)
        find_package(parity REQUIRED COMPONENTS parityctl parityd)
        add_executable(renderer renderer.c)
        target_link_libraries(renderer parity::parity)
        enable_testing()
        add_test(NAME daemon COMMAND parity::parityd --version)
        add_test(NAME push COMMAND renderer cmake)
        add_test(NAME pushed COMMAND parity::parityctl status cmake)
        add_test(NAME verdict COMMAND parity::parityctl compare bsdf nee)"""
    )
    cmake_build(work, work / "cmake", prefix)
    run("ctest", "--output-on-failure", "--no-tests=error", cwd=work / "cmake", env=env)


def check_units(prefix, work):
    env = {"XDG_RUNTIME_DIR": str(work), "MANPATH": str(prefix / "share/man")}
    for scope, folder in {"--user": "share/systemd/user", "--system": "lib/systemd/system"}.items():
        units = sorted((prefix / folder).iterdir())
        verified = run("systemd-analyze", scope, "verify", *units, env=env)
        assert verified.stdout + verified.stderr == ""
        assert f'ExecStart="{prefix}/bin/parityd"' in units[0].read_text()
    (work / "root/etc").mkdir(parents=True)
    users = run(
        "systemd-sysusers", "--dry-run", "--root", work / "root", prefix / "lib/sysusers.d/parity.conf"
    )
    assert "group 'parity'" in users.stderr and "user 'parity'" in users.stderr


@pytest.mark.parametrize("origin", ["archive", "git"])
def test_an_installation_works_by_itself(origin, tmp_path, monkeypatch):
    for program in ("cmake", "git", "scdoc", "man", "systemd-analyze"):
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    prefix = tmp_path / "prefix"
    install(origin, tmp_path / "building", prefix)
    assert [name for name in INSTALLED.split() if not (prefix / name).exists()] == []

    with tempfile.TemporaryDirectory(prefix="parity-") as runtime:
        env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "PARITY_SOCKET": "", "XDG_RUNTIME_DIR": runtime}
        with subprocess.Popen(
            ["parityd"], env=env | {"HOME": str(tmp_path)}, stderr=subprocess.PIPE
        ) as daemon:
            try:
                assert b"listening" in daemon.stderr.readline()
                check_main_job(prefix, tmp_path, env)
                check_programs_build(prefix, tmp_path, env)
                check_cmake_gates(prefix, tmp_path, env)
            finally:
                daemon.terminate()
    check_units(prefix, tmp_path)


def test_as_a_subproject_it_needs_only_msgpack_and_installs_nothing(tmp_path, daemon):
    visible = tmp_path / "pkgconfig"
    visible.mkdir()
    for name in ("msgpack-c", "msgpack"):
        for path in run("pkg-config", "--path", name, expect=None).stdout.splitlines():
            shutil.copy(path, visible)
    hidden = {"PKG_CONFIG_LIBDIR": str(visible), "PKG_CONFIG_PATH": "", "CMAKE": "false", "CXX": "false"}
    run("pkg-config", "libuv", env=hidden, expect=1)

    project = tmp_path / "renderer"
    shutil.copytree(
        ROOT, project / "subprojects/parity", ignore=shutil.ignore_patterns(".*", "build*", "node_modules")
    )
    (project / "renderer.c").write_text(RENDERER)
    (project / "meson.build").write_text(
        "project('renderer', 'c', default_options: 'werror=true')\n"
        "executable('renderer', 'renderer.c', dependencies: dependency('parity', fallback: 'parity'))\n"
    )
    meson("setup", "build", cwd=project, env=hidden)
    meson("compile", "-C", "build", cwd=project, env=hidden)
    assert json.loads(meson("introspect", "--installed", "build", cwd=project).stdout) == {}
    run(project / "build/renderer", "mine", env=daemon.env)
    assert daemon.json("status", "mine")["mean"] == [1, 2, 3]
