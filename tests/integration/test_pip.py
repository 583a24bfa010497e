"""pip install, and the bundle that it gives.

Most tests share one wheel, made from this build. test_plugin_docs.py builds one from the files of an sdist.
"""

import base64
import csv
import email
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import zipfile

import pytest
from support.binding import needs_plain_build
from support.packages import (
    PUSH_AND_COMPARE,
    QUICK_BUILD,
    as_user,
    assert_gives_verdicts,
    copy_sources,
    debian_root,
    inside,
    make_sdist,
    write_renders,
)
from support.product import BUILD, LIBPARITY, PARITYCTL, PARITYD, ROOT, TRACER, ctl, run, wait_until

pytestmark = [pytest.mark.slow, needs_plain_build]

SYSTEM_LIBRARY = {"PARITY_SYSTEM_LIBRARY": "1"}
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d")


@pytest.fixture(scope="module")
def pip(tmp_path_factory):
    """Runs pip, with its builds isolated, for a venv."""
    pytest.importorskip("ensurepip", reason="needs python3-venv")
    home = tmp_path_factory.mktemp("pip")
    run(sys.executable, "-m", "venv", home)
    return lambda venv, *words, **options: as_user(
        home / "bin/pip", "--python", venv / "bin/python3", *words, **options
    )


def make_venv(folder):
    """numpy comes from the system."""
    run(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", folder)
    return folder


def package_of(venv):
    (package,) = venv.glob("lib/python3.??/site-packages/parity")
    return package


@pytest.fixture
def venv(tmp_path):
    return make_venv(tmp_path / "venv")


@pytest.fixture(scope="module")
def renders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("renders")
    write_renders(folder)
    return folder


@pytest.fixture(scope="module")
def wheel(pip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    settings = ("--config-settings", f"build-dir={BUILD}")
    done = pip(make_venv(folder / "venv"), "wheel", "-v", "--no-deps", *settings, "-w", folder, ROOT)
    assert not re.search("deprecat|warning:", done.stdout + done.stderr, flags=re.I)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def installed(pip, wheel, tmp_path_factory):
    venv = make_venv(tmp_path_factory.mktemp("installed") / "a [venv], {of} é*")
    pip(venv, "install", wheel)
    return venv


@pytest.fixture
def older_programs(tmp_path):
    """A PATH that starts with programs which must not be run."""
    folder = tmp_path / "older"
    folder.mkdir()
    for name in ("parityd", "parityctl"):
        (folder / name).write_text("#!/bin/sh\nexit 9\n")
        (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def assert_self_contained(package, inside=()):
    for binary in (package / "libparity.so.0", package / "bin/parityd", package / "bin/parityctl"):
        libraries = dict(re.findall(r"(\S+) => (.*)", as_user(*inside, "ldd", binary).stdout))
        outside = [name for name, place in libraries.items() if not place.startswith(str(package))]
        assert outside and all(map(GLIBC.fullmatch, outside)), outside


def test_the_wheel_gives_verdicts_and_needs_only_glibc(installed, renders):
    assert_gives_verdicts(installed / "bin", renders)
    assert_self_contained(package_of(installed))


def test_the_wheel_states_its_tag_version_licence_and_files(wheel):
    version = ctl("version").stdout.split()[1]
    assert wheel.name == f"parity-{version}-py3-none-{sysconfig.get_platform().replace('-', '_')}.whl"
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    info = f"parity-{version}.dist-info"
    fields = email.message_from_bytes(files[f"{info}/METADATA"])
    assert (fields["Version"], fields["License-Expression"], fields["License"]) == (version, "MIT", None)
    assert files[f"{info}/licenses/{fields['License-File']}"] == (ROOT / "LICENSE").read_bytes()

    rows = csv.reader(files.pop(f"{info}/RECORD").decode().splitlines())
    recorded = {name: base64.urlsafe_b64decode(digest[7:] + "=") for name, digest, _ in rows if digest}
    assert recorded == {name: hashlib.sha256(data).digest() for name, data in files.items()}


def test_every_bundled_library_has_its_licence(installed):
    package = package_of(installed)
    index = (package / "licences/README.txt").read_text()
    origins = dict(re.findall(r"^(lib\S+): (\S+)", index, flags=re.M))
    assert set(origins) == {library.name for library in (package / "lib").iterdir()}
    texts = {text.name.removesuffix(".txt") for text in (package / "licences").iterdir()}
    assert texts >= {"parity", "uPlot", *origins.values()}


def test_a_licence_is_taken_from_conda_and_a_missing_one_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "client/python/building")
    from licences import copy_licences

    for folder in ("env/lib", "env/conda-meta", "cache/info/licenses", "out"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "cache/info/licenses/COPYING").write_text("the terms")
    record = {"name": "a", "version": "2", "license": "MIT", "files": ["lib/liba.so"]}
    record["extracted_package_dir"] = str(tmp_path / "cache")
    (tmp_path / "env/conda-meta/a.json").write_text(json.dumps(record))
    copy_licences({name: tmp_path / "env/lib" / name for name in ("liba.so", "libb.so")}, tmp_path / "out")
    assert (tmp_path / "out/a/COPYING").read_text() == "the terms"
    assert re.findall(r"warning: (\S+):", capsys.readouterr().err) == ["libb.so"]


def test_the_daemon_on_the_path_is_the_program_itself_even_through_a_link(installed, tmp_path):
    (tmp_path / "link").symlink_to(installed / "bin/parityd")
    with subprocess.Popen([tmp_path / "link", "--socket", "sock", "--no-state"], cwd=tmp_path) as daemon:
        try:
            wait_until((tmp_path / "sock").exists)
            as_user(installed / "bin/parityctl", "--socket", "sock", "status", cwd=tmp_path)
            assert (package_of(installed) / "bin/parityd").samefile(f"/proc/{daemon.pid}/exe")
        finally:
            daemon.send_signal(signal.SIGTERM)
    assert daemon.returncode == 0


def test_a_copy_of_the_launcher_says_what_is_wrong(installed, tmp_path):
    copy = shutil.copy(installed / "bin/parityctl", tmp_path)
    assert "no parity package" in as_user(copy, "version", expect=2).stderr


def test_a_renderer_inherits_what_it_would_from_the_built_program(installed, tmp_path, older_programs):
    (tmp_path / "render").write_text(
        f"(env; grep SigIgn /proc/$$/status) > seen; exec {TRACER} --batches 1 --spp 1 --seed $1 --out $2"
    )
    command = "sh render {seed} {output}"

    def inherited(parityctl, env):
        words = ("--ref-command", command, "--command", command, "--extension=pfm", "--max-batches=4")
        as_user(parityctl, "run", *words, "--jobs=1", cwd=tmp_path, env=env, expect=3)
        lines = (tmp_path / "seen").read_text().splitlines()
        return [line for line in lines if not line.startswith("PARITY_")]

    # A renderer's own OpenEXR must neither be lost nor be loaded by parityctl.
    for library in (package_of(installed) / "lib").glob("libOpenEXR*"):
        (tmp_path / library.name).write_text("not a library")
    env = {**older_programs, "LC_ALL": "", "LANG": "C"}
    expected = inherited(PARITYCTL, env)
    assert inherited(installed / "bin/parityctl", env) == expected
    seen = inherited(installed / "bin/parityctl", {**env, "LD_LIBRARY_PATH": str(tmp_path)})
    assert f"LD_LIBRARY_PATH={tmp_path}" in seen


def test_the_bundle_runs_without_its_executable_bits_and_is_not_shadowed(wheel, tmp_path, older_programs):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    assert not os.access(tmp_path / "parity/bin/parityd", os.X_OK)
    done = as_user(sys.executable, "-c", PUSH_AND_COMPARE, cwd=tmp_path, env=older_programs)
    assert done.stdout.split() == ["PASS", "FAIL"]


def test_the_launcher_takes_the_last_install_of_a_shared_prefix(pip, wheel, venv):
    for other in ("python3.1", "python3.9"):
        older = venv / "lib" / other / "dist-packages/parity/bin/parityctl"
        older.parent.mkdir(parents=True)
        older.touch()
        os.utime(older, (1, 1))
    pip(venv, "install", wheel)
    as_user(venv / "bin/parityctl", "version")


def test_an_install_into_a_target_folder(pip, wheel, venv, tmp_path):
    pip(venv, "install", "--no-deps", "--target", tmp_path / "target", wheel)
    assert as_user(tmp_path / "target/bin/parityctl", "version").stdout == ctl("version").stdout


def test_uninstalling_leaves_nothing(pip, wheel, venv, renders):
    pip(venv, "install", wheel)
    assert_gives_verdicts(venv / "bin", renders)
    pip(venv, "uninstall", "-y", "parity")
    assert not list(venv.rglob("parity*"))


def refusal(pip, venv, *words, **options):
    done = pip(venv, "install", *words, expect=1, **options)
    assert not list(venv.rglob("parity*"))
    return done.stdout + done.stderr


@pytest.mark.parametrize("how", [(), ("-e",)], ids=["plain", "editable"])
def test_the_python_folder_alone_is_refused(pip, venv, tmp_path, how):
    alone = shutil.copytree(ROOT / "client/python", tmp_path / "alone")
    complaint = refusal(pip, venv, *how, alone)
    assert "apart from their sources" in complaint and "PARITY_SYSTEM_LIBRARY=1" in complaint


def test_a_missing_library_or_tool_is_named_with_what_to_install(pip, venv, tmp_path):
    hidden = {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": "", "CMAKE": "false"}
    complaint = refusal(pip, venv, ROOT, env=hidden)
    assert re.search(r"msgpack.* not found", complaint)
    assert re.search(r"apt install .*libmsgpack-dev.*libopenexr-dev", complaint)
    assert "the PATH has no meson or patchelf" in refusal(pip, venv, ROOT, env={"PATH": str(tmp_path)})


@pytest.mark.parametrize("alone", [False, True], ids=["checkout", "alone"])
def test_the_system_library_is_used_when_asked_for(pip, venv, tmp_path, alone):
    source = ROOT / "client/python"
    source = shutil.copytree(source, tmp_path / "alone") if alone else source
    system = {"LD_LIBRARY_PATH": str(LIBPARITY.parent), "PATH": f"{PARITYD.parent}:{PARITYCTL.parent}"}
    pip(venv, "install", source, env={**SYSTEM_LIBRARY, **system})
    assert not list(venv.rglob("libparity*")) and not list(venv.rglob("parityd"))
    assert as_user(venv / "bin/python3", "-c", PUSH_AND_COMPARE, env=system).stdout.split() == [
        "PASS",
        "FAIL",
    ]


@pytest.mark.parametrize("built", [True, pytest.param(False, marks=pytest.mark.systems)])
def test_an_editable_install_follows_the_checkout(pip, venv, tmp_path, renders, built):
    checkout = copy_sources(tmp_path / "a checkout")
    if built:
        (checkout / "build").symlink_to(BUILD)
    pip(venv, "install", "-e", checkout / "client/python", env=QUICK_BUILD)
    assert_gives_verdicts(venv / "bin", renders)
    (checkout / "client/python/parity/added.py").touch()
    as_user(venv / "bin/python3", "-c", "import parity.added")


@pytest.mark.systems
@pytest.mark.parametrize("origin", ["checkout", "git", "sdist"])
def test_an_install_from_source(pip, venv, tmp_path, renders, origin):
    """The git URL gives the last commit."""
    if origin == "git" and not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    source = {"checkout": ".", "git": f"git+{ROOT.as_uri()}", "sdist": make_sdist(tmp_path)}[origin]
    pip(venv, "install", source, cwd=ROOT, env=QUICK_BUILD)
    assert_gives_verdicts(venv / "bin", renders)
    assert_self_contained(package_of(venv))


@pytest.mark.systems
def test_the_wheel_gives_verdicts_on_a_bare_debian_13(wheel, tmp_path, renders):
    root = debian_root("trixie-python", "trixie", "python3-venv", "python3-numpy")
    assert not [*root.glob("usr/lib/*/libOpenEXR*"), *root.glob("usr/lib/*/libmsgpack*")]
    venv = tmp_path / "venv"
    as_user(*inside(root), "/usr/bin/python3", "-m", "venv", "--system-site-packages", venv)
    as_user(*inside(root), venv / "bin/pip", "install", wheel)
    assert_gives_verdicts(venv / "bin", renders, inside(root))
    assert_self_contained(package_of(venv), inside(root))
