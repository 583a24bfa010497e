"""libparity's binary interface may only grow. tests/data/abi.txt holds what programs may already rely on."""

import re
import struct

import pytest
from support.product import LIBPARITY, ROOT, public_header, run

INCLUDE = ROOT / "client/include"
PINNED = ROOT / "tests/data/abi.txt"
HEADER = public_header()
PROTOTYPES = [" ".join(text.split()) for text in re.findall(r"^PARITY_API ([^;]+);", HEADER, re.MULTILINE)]
FUNCTIONS = {re.search(r"(\w+)\(", prototype)[1] for prototype in PROTOTYPES}


def defined_names(*options):
    lines = run("nm", "--defined-only", "--format=posix", *options).stdout.splitlines()
    names = {line.split()[0] for line in lines if line and not line.endswith(":")}
    return {name for name in names if not name.startswith("__")}  # the compiler's and sanitizers' own


def layout_statements():
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", HEADER, re.DOTALL):
        yield f'printf("{name}: %zu bytes\\n", sizeof({name}));'
        for member in re.findall(r"(\w+)(?:\[[^]]*\])*[,;]", body):
            place = f"offsetof({name}, {member}), sizeof((({name} *)0)->{member})"
            yield f'printf("{name}.{member}: at %zu, %zu bytes\\n", {place});'
    for constant in re.findall(r"^(?: +|#define )(PARITY_\w+) (?:= )?\d", HEADER, re.MULTILINE):
        yield f'printf("{constant} = %d\\n", (int){constant});'


@pytest.mark.skipif(struct.calcsize("P") != 8, reason="the pinned sizes are those of 64-bit hosts")
def test_structs_constants_and_functions_are_as_pinned(tmp_path):
    statements = "\n".join(layout_statements())
    (tmp_path / "abi.c").write_text(
        f"#include <parity.h>\n#include <stdio.h>\nint main(void) {{{statements}}}"
    )
    run("cc", "-I", INCLUDE, tmp_path / "abi.c", "-o", tmp_path / "abi")
    present = run(tmp_path / "abi").stdout.splitlines() + PROTOTYPES
    pinned = [line for line in PINNED.read_text().splitlines() if not line.startswith("#")]
    gone = [line for line in pinned if line not in present]
    added = [line for line in present if line not in pinned]
    assert not gone + added, "\n".join(
        [f"see the head of {PINNED}", "gone:", *gone, "not pinned yet:", *added]
    )


def test_the_shared_library_exports_the_headers_functions_and_nothing_else():
    assert "parity_connect" in FUNCTIONS
    assert defined_names("--dynamic", LIBPARITY) == FUNCTIONS


def test_the_libraries_need_only_libc():
    needed = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", LIBPARITY).stdout)
    assert "libc.so.6" in needed
    assert [name for name in needed if not re.match(r"(libc|libpthread|libasan|libubsan)\.so|ld", name)] == []
    assert "msgpack" not in run("nm", "--undefined-only", LIBPARITY.with_suffix(".a")).stdout


def test_the_static_library_defines_only_its_own_names():
    assert defined_names("--extern-only", LIBPARITY.with_suffix(".a")) == FUNCTIONS
