# shellcheck shell=bash disable=SC2034 # the scripts that source this use its variables
# Where the libraries come from, and the Python that sees them. A conda environment counts only if it can build.
if [[ -x ${CONDA_PREFIX:-/nonexistent}/bin/meson ]]; then
    packages_from=conda python=$CONDA_PREFIX/bin/python
elif command -v apt-get >/dev/null; then
    packages_from=apt python=/usr/bin/python3
else
    packages_from=elsewhere python=python3
fi
