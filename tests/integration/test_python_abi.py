"""The package's copy of parity.h says what the header says."""

import ctypes
import re
import runpy

from support.binding import PACKAGE_PATH, needs_library, parity
from support.product import ROOT, public_header, run

abi = parity._abi
INCLUDE = ROOT / "client/include"
HEADER = public_header()
C_TYPES = {
    ctypes.c_double: "double",
    ctypes.c_uint32: "uint32_t",
    ctypes.c_int32: "int32_t",
    ctypes.c_uint64: "uint64_t",
    ctypes.c_int64: "int64_t",
}


def holds_in_c(claims, folder):
    lines = [f'if (!({claim})) puts("{claim}");' for claim in claims]
    source = folder / "claims.c"
    source.write_text("#include <parity.h>\n#include <stdio.h>\nint main(void) {\n" + "\n".join(lines) + "}")
    run("cc", "-I", INCLUDE, source, "-o", folder / "claims", env={"LD_PRELOAD": ""})
    assert run(folder / "claims").stdout == ""


def test_every_struct_has_the_headers_sizes_offsets_and_types(tmp_path):
    names = [name for name in re.findall(r"typedef struct (\w+) \{", HEADER) if hasattr(abi, name)]
    assert len(names) >= 5
    claims = []
    for name in names:
        struct = getattr(abi, name)
        claims.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for member, kind in struct._fields_:
            value = f"(({name} *)0)->{member}"
            claims.append(f"offsetof({name}, {member}) == {getattr(struct, member).offset}")
            claims.append(f"sizeof({value}) == {ctypes.sizeof(kind)}")
            if kind in C_TYPES:
                claims.append(f"_Generic({value}, {C_TYPES[kind]}: 1, default: 0)")
    holds_in_c(claims, tmp_path)


@needs_library
def test_the_tables_give_a_question_the_headers_offsets(tmp_path):
    members = parity._tables.members()
    assert {"ref", "mask", "tolerance", "region"} <= set(members)
    holds_in_c(
        [f"offsetof(parity_question, {row.name}) == {row.offset}" for row in members.values()], tmp_path
    )


@needs_library
def test_the_types_of_the_options_are_those_of_the_table():
    source = runpy.run_path(str(ROOT / "scripts/python_options.py"))["source"]()
    assert (PACKAGE_PATH / "parity/options.py").read_text() == source, "run scripts/python_options.py"


def test_constants_are_the_headers(tmp_path):
    constants = ("LOAD_REPLACE", "LOAD_TEMPORARY", "FLOAT32", "FLOAT64")
    claims = [f"PARITY_{name} == {getattr(abi, name)}" for name in constants]
    enumerated = [*abi.VERDICTS.items(), *enumerate(abi.METHODS)]
    holds_in_c(claims + [f"PARITY_{name.upper()} == {value}" for value, name in enumerated], tmp_path)


def test_every_function_is_declared_with_its_arguments_and_used():
    declared = dict(re.findall(r"PARITY_API [\w *]+?(parity_\w+)\((.*?)\);", HEADER, flags=re.S))
    ours = {**abi.CHECKED, **{name: arguments for name, (_, arguments) in abi.UNCHECKED.items()}}
    counts = {name: 0 if words == "void" else words.count(",") + 1 for name, words in declared.items()}
    assert {name: len(arguments) for name, arguments in ours.items()} == counts
    source = "".join(path.read_text() for path in (PACKAGE_PATH / "parity").glob("*.py"))
    assert [name for name in declared if f"library().{name}(" not in source] == []


@needs_library
def test_every_error_code_has_an_exported_exception():
    codes = [int(code) for code in re.findall(r"PARITY_E[A-Z]+ = (\d+)", HEADER)]
    names = [parity._library.library().parity_error_name(code).decode() for code in codes]
    assert sorted([*names, "library"]) == sorted(parity.errors.BY_NAME)
    assert all(kind.__name__ in parity.__all__ for kind in parity.errors.BY_NAME.values())


@needs_library
def test_the_addon_has_the_librarys_version():
    version = parity.library_version()
    addon = (ROOT / "client/blender/parity_blender/__init__.py").read_text()
    assert f'"version": ({version.replace(".", ", ")})' in addon
    assert (
        f'\nversion = "{version}"'
        in (ROOT / "client/blender/parity_blender/blender_manifest.toml").read_text()
    )
