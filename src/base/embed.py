"""Writes a page's files as a C array of struct asset. Usage: embed.py OUT.c NAME FILE..."""

import base64
import hashlib
import sys
from pathlib import Path

CONTENT_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
}


def entry(file: Path) -> str:
    path = "/" if file.name == "index.html" else f"/assets/{file.name}"
    data = file.read_bytes()
    array = f"(const unsigned char[]){{{','.join(map(str, data))}}}"
    digest = base64.b64encode(hashlib.sha256(data).digest()).decode()
    content_type = f"{CONTENT_TYPES[file.suffix]}; charset=utf-8"
    return f'{{"{path}", "{content_type}", "{digest}", {array}, {len(data)}}},\n'


if __name__ == "__main__":
    entries = "".join(entry(Path(name)) for name in sys.argv[3:])
    Path(sys.argv[1]).write_text(
        f'#include "base/asset.h"\nconst struct asset {sys.argv[2]}[] = {{\n{entries}{{0}}}};\n'
    )
