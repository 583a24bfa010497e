"""Writes the page's files as C. Usage: embed.py OUT.c FILE..."""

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
    return f'{{"{path}", "{CONTENT_TYPES[file.suffix]}; charset=utf-8", {array}, {len(data)}}},\n'


if __name__ == "__main__":
    entries = "".join(entry(Path(name)) for name in sys.argv[2:])
    Path(sys.argv[1]).write_text(
        f'#include "daemon/http/routes.h"\nconst struct asset assets[] = {{\n{entries}{{0}}}};\n'
    )
