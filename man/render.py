#!/usr/bin/env python3
"""Prints a man page: render.py SCDOC TEMPLATE DOC_DIR [PROGRAM]

In the template, @DOCS@ stands for DOC_DIR, and @OPTIONS@ and @COMMANDS@ for what PROGRAM's --help says.
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

COMMON_OPTIONS = ("--socket", "--json", "--help")  # the template of parityctl describes these
OPTION = re.compile(r"^  (--[\w-]+) (\S*) +(.*)$", re.MULTILINE)


class Option(NamedTuple):
    name: str
    value: str
    help: str


def escaped(text: str) -> str:
    # groff drops a line that starts with a dot, even one that scdoc was given escaped.
    joined = re.sub(r"(?<=\S)\n *(?=\.)", " ", text)
    inline = re.sub(r"[\\*_]", r"\\\g<0>", joined)
    return re.sub(
        r"^[ \t]*([-.#;|\[\]`]?)", lambda start: start[1] and "\\" + start[1], inline, flags=re.MULTILINE
    )


def help_of(*command: str) -> str:
    return subprocess.run([*command, "--help"], check=True, stdout=subprocess.PIPE, text=True).stdout


def options_in(text: str) -> list[Option]:
    return [Option(*match) for match in OPTION.findall(text.partition("\nOptions:\n")[2])]


def option_entry(option: Option) -> str:
    value = f" _{escaped(option.value)}_" if option.value else ""
    return f"*{option.name}*{value}\n\t{escaped(option.help)}"


def command_section(program: str, command: str, described: dict[Option, str]) -> str:
    """An option that an earlier command has too is only named. `described` says which command that was."""
    text = help_of(program, command)
    usage, _, details = text.partition("\nOptions:\n")[0].partition("\n\n")
    forms = [
        f"*parityctl {command}*" + escaped("x" + form)[1:]
        for form in re.findall(f"parityctl {command}(.*)", usage)
    ]
    paragraphs = [f"## {command}", "++\n".join(forms), escaped(details.strip())]
    shared: dict[str, list[str]] = {}
    for option in options_in(text):
        if option in described:
            shared.setdefault(described[option], []).append(f"*{option.name}*")
        elif option.name not in COMMON_OPTIONS:
            described[option] = command
            paragraphs.append(option_entry(option))
    paragraphs += [f"As for *{earlier}*: {', '.join(names)}." for earlier, names in shared.items()]
    return "\n\n".join(paragraphs)


def command_sections(program: str) -> str:
    described: dict[Option, str] = {}
    commands = re.findall(r"^  (\w+) ", help_of(program), re.MULTILINE)
    return "\n\n".join(command_section(program, command, described) for command in commands)


def main(scdoc: str, template: str, doc_dir: str, program: str = "") -> None:
    page = Path(template).read_text().replace("@DOCS@", escaped(doc_dir))
    if "@OPTIONS@" in page:
        page = page.replace("@OPTIONS@", "\n\n".join(map(option_entry, options_in(help_of(program)))))
    if "@COMMANDS@" in page:
        page = page.replace("@COMMANDS@", command_sections(program))
    subprocess.run([scdoc], input=page, check=True, text=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
