"""Finds the licence texts of shared libraries, by asking the package manager that installed each."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

COMMON_LICENCES = Path("/usr/share/common-licenses")


class Origin(NamedTuple):
    package: str  # with its version, by which its source is found
    texts: dict[Path, Path]  # the name to give each file, and the file


def _from_conda(library: Path) -> Origin | None:
    prefix = library.parent.parent
    for path in prefix.glob("conda-meta/*.json"):
        record = json.loads(path.read_bytes())
        if str(library.relative_to(prefix)) in record.get("files", ()):
            folder = Path(record.get("extracted_package_dir", prefix), "info/licenses")
            texts = {text.relative_to(folder): text for text in folder.rglob("*") if text.is_file()}
            installed = [prefix / name for name in record["files"] if name.startswith("share/licenses/")]
            texts |= {Path(text.name): text for text in installed}
            return Origin(
                f"{record['name']} {record['version']} ({record.get('license')})",
                {record["name"] / name: text for name, text in texts.items()},
            )
    return None


def _dpkg_query(*words: str) -> str:
    return subprocess.run(["dpkg-query", *words], capture_output=True, text=True).stdout


def _from_debian(libraries: set[Path]) -> dict[Path, Origin]:
    if not shutil.which("dpkg-query"):
        return {}
    # dpkg knows some of the files in /usr/lib by the link /lib.
    paths = {name: path for path in libraries for name in (str(path), str(path).removeprefix("/usr"))}
    owners = re.findall(r"^(\S+): (/.*)$", _dpkg_query("--search", *paths), flags=re.MULTILINE)
    versions = dict(re.findall(r"(.*)\t(.*)", _dpkg_query("--show")))
    origins = {}
    for package, path in owners:
        name = package.partition(":")[0]
        texts = {}
        if (notice := Path("/usr/share/doc", name, "copyright")).exists():
            cited = re.findall(r"common-licenses/([\w.+-]*\w)", notice.read_text(errors="replace"))
            texts = {Path("common-licenses", text): COMMON_LICENCES / text for text in cited}
            texts[Path(f"{name}.txt")] = notice
        texts = {copy: text for copy, text in texts.items() if text.exists()}
        origins[paths[path]] = Origin(f"{name} {versions[package]}", texts)
    return origins


def copy_licences(libraries: dict[str, Path], folder: Path) -> None:
    """Also writes README.txt, which names each library's package. A missing text is only a warning,
    since a bundle that stays on its own machine needs none."""
    files = {name: path.resolve() for name, path in sorted(libraries.items())}
    debian = _from_debian(set(files.values()))
    lines = ["The libraries in this package, and the packages that they were taken from.\n"]
    for name, path in files.items():
        origin = debian.get(path) or _from_conda(path) or Origin(str(path), {})
        for copy, text in origin.texts.items():
            (folder / copy).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, folder / copy)
        lines.append(f"{name}: {origin.package}")
        if not origin.texts:
            lines[-1] += "; its licence text was not found, so add it before you pass this package on"
            print(f"warning: {lines[-1]}", file=sys.stderr)
    (folder / "README.txt").write_text("\n".join(lines) + "\n")
