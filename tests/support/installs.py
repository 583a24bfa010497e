"""Installs parity, and builds renderers against it."""

import shutil

import pytest

from support.product import ROOT, run

BUILD_SECONDS = 1800
# Both C and C++.
RENDERER = """
#include <parity.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static const float rgb[3] = {1, 2, 3};
    parity_client *client;
    parity_batch batch = PARITY_BATCH_INIT;
    batch.job = argv[argc - 1];
    batch.layout.width = batch.layout.height = 1;
    if (parity_connect(NULL, &client) || parity_push_batch(client, &batch, rgb) || parity_close(client))
        return puts(parity_last_error()), 1;
    return 0;
}
"""

needs_cmake = pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")


def meson(*words, **options):
    return run("meson", *words, timeout=BUILD_SECONDS, **options)


def install_library(folder, prefix, *options):
    """libparity alone, built in a folder that is then removed."""
    meson("setup", folder, ROOT, "--prefix", prefix, "--buildtype=plain", "-Dtools=disabled", *options)
    meson("install", "-C", folder)
    shutil.rmtree(folder)


def cmake_configure(source, build, *prefixes, **options):
    search = "-DCMAKE_PREFIX_PATH=" + ";".join(map(str, prefixes))
    warnings = {f"{language}FLAGS": "-Wall -Wextra -Werror" for language in ("C", "CXX")}
    return run("cmake", "-Werror=dev", "-S", source, "-B", build, search, env=warnings, **options)


def cmake_build(source, build, *prefixes):
    cmake_configure(source, build, *prefixes)
    run("cmake", "--build", build, timeout=BUILD_SECONDS)
