"""Reads the steps of a walk-through from its page, and follows them in one shell."""

import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

STEP = re.compile(r"^```(\w+)\n((?:.*\n)*?)```$|(<img [^>]*>|!\[)", re.MULTILINE)
TIME_STAMP = re.compile(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d ", re.MULTILINE)
DEVICE_LINE = re.compile(r"^info: using .*\n", re.MULTILINE)


class Step(NamedTuple):
    command: str
    shown: str = ""
    picture: str | None = None  # the page's copy of the file that `command` prints


def typed_commands(block):
    """A console block is commands, each after `$ `, and what each prints."""
    before, *entries = re.split(r"^\$ ", block, flags=re.MULTILINE)
    assert entries and not before, f"a console block starts with a command: {block}"
    return [Step(*entry.split("\n", 1)) for entry in entries]


def steps_of(page: Path):
    """A job file's name is its first line's comment, and a picture's title is the file that it shows."""
    for language, block, tag in STEP.findall(page.read_text()):
        if tag:
            attributes = dict(re.findall(r'(\w+)="([^"]*)"', tag))
            assert "title" in attributes, f"a picture needs an <img> with its file as the title: {tag}"
            yield Step(f"cat {shlex.quote(attributes['title'])}", picture=attributes["src"])
        elif language == "yaml":
            name = re.match(r"# (\w+\.yaml)\n", block)
            assert name, f"a job file starts with its name: {block}"
            yield Step(f"printf %s {shlex.quote(block)} >{name[1]}")
        else:
            assert language == "console", f"a reader cannot follow a block of {language!r}"
            yield from typed_commands(block)


def follow(steps, start: Path, records: Path, env):
    """Gives each step's exit code, and the file that holds what it printed."""
    script = "status=0\n"
    for number, step in enumerate(steps):
        record = shlex.quote(str(records / str(number)))
        # The subshell hands the last step's exit code on, for `echo $?`.
        script += f"(exit $status); {{ {step.command}\n}} >{record}.out 2>&1\n"
        script += f"status=$?; echo $status >{record}.code\n"
    subprocess.run(
        ["bash", "-c", script], cwd=start, env=env, stdin=subprocess.DEVNULL, check=True, timeout=600
    )
    return [
        (int((records / f"{number}.code").read_text()), records / f"{number}.out")
        for number in range(len(steps))
    ]


def as_on_the_page(printed):
    return DEVICE_LINE.sub("", TIME_STAMP.sub("", printed))


def is_shown(printed, shown):
    """`...` stands for any text within a line."""
    return re.fullmatch(".+".join(map(re.escape, shown.split("..."))), printed) is not None
