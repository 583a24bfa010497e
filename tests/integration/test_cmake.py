"""find_package(parity), of libparity alone. test_install.py and test_ospray.py have it with the programs."""

import shutil

import pytest
from support.installs import RENDERER, cmake_build, cmake_configure, install_library, needs_cmake
from support.product import run

pytestmark = [pytest.mark.slow, needs_cmake]

# A renderer's own msgpack-c, of a version whose functions would be of no use to libparity.
OTHER_MSGPACK = "#include <stdlib.h>\n" + "".join(
    f"void msgpack_{name}(void) {{ abort(); }}\n"
    for name in ("unpack", "unpack_next", "zone_new", "zone_clear", "zone_free", "zone_malloc_expand")
)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """With spaces, in folders that CMake does not know, and moved since it was installed."""
    folder = tmp_path_factory.mktemp("cmake")
    install_library(folder / "build", folder / "first place", "--libdir=odd/64", "--includedir=my headers")
    (folder / "deeper").mkdir()
    return (folder / "first place").rename(folder / "deeper/second place")


def project(folder, language, *lines):
    head = ("cmake_minimum_required(VERSION 3.16)", f"project(renderer {language})")
    (folder / "CMakeLists.txt").write_text("\n".join([*head, *lines]))
    return folder, folder / "build"


@pytest.mark.parametrize(("language", "source"), [("C", "renderer.c"), ("CXX", "renderer.cpp")])
def test_renderers_link_either_library_and_push(prefix, tmp_path, daemon, language, source):
    (tmp_path / source).write_text(RENDERER + OTHER_MSGPACK * (language == "C"))
    lines = ["find_package(parity REQUIRED)"] * 2 + [f"add_library(plugin MODULE {source})"]
    lines.append("target_link_libraries(plugin parity::static)")
    for name in ("parity", "static"):
        lines += [f"add_executable({name} {source})", f"target_link_libraries({name} parity::{name})"]
    cmake_build(*project(tmp_path, language, *lines), prefix)
    for name in ("parity", "static"):
        program = tmp_path / "build" / name
        run(program, name, env=daemon.env | {"LD_LIBRARY_PATH": ""})
        assert daemon.json("status", name)["mean"] == [1, 2, 3]
        loaded = run("ldd", program).stdout
        assert (str(prefix) in loaded) == (name == "parity") and "msgpack" not in loaded


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("0.0.1", True),
        ("0.1", True),
        ("999", False),
        ("0.0.1 EXACT", False),
        ("0.1...<999", True),
        ("0...0.0.9", False),
        ("0...<0.1", False),
        ("COMPONENTS static OPTIONAL_COMPONENTS parityd", True),
        ("COMPONENTS parityctl", False),
    ],
)
def test_versions_and_components(prefix, tmp_path, wanted, found):
    find = f'find_package(parity {wanted} REQUIRED NO_DEFAULT_PATH PATHS "{prefix}")'
    done = cmake_configure(*project(tmp_path, "NONE", find), expect=int(not found))
    assert found or ("-Dtools=disabled" if "COMPONENTS" in wanted else "version") in done.stderr


def test_a_library_for_another_size_of_pointer_is_passed_over(prefix, tmp_path):
    lines = ("set(CMAKE_SIZEOF_VOID_P 2)", "find_package(parity REQUIRED)")
    assert "pointers" in cmake_configure(*project(tmp_path, "NONE", *lines), prefix, expect=1).stderr


def test_it_is_found_through_a_link_as_from_lib_to_usr_lib(prefix, tmp_path):
    shutil.copytree(prefix, tmp_path / "root/usr", symlinks=True)
    (tmp_path / "root/lib").symlink_to("usr/lib")
    lines = (
        "find_package(parity REQUIRED)",
        "get_target_property(headers parity::parity INTERFACE_INCLUDE_DIRECTORIES)",
        'message("${headers}")',
    )
    done = cmake_configure(*project(tmp_path, "NONE", *lines), tmp_path / "root")
    assert f"{tmp_path}/root/usr/my headers" in done.stderr.splitlines()
