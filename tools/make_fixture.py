#!/usr/bin/env python3
"""Stores what a released program makes of FOLDER/job.yaml, for tests/python/test_compatibility.py.

The results go to FOLDER/finished and, stopped twice on the way, to FOLDER/unfinished. Further states:
  sharded    two of three shards have run; a batch was finished before, with one input alone
  failed     a batch that had a bad input, or a simulation that could not write after a checkpoint
  submitted  the scripts and the frozen list of a Slurm array, none of which has run
"""

import argparse
import os
import re
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

PLACE = "/fixture"  # the tests put their own folder there
FAILED, STOPPED = 1, 75


class Maker:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program, folder
        self.inputs = sorted(folder.glob("in/*.*"))

    def call(self, state: str, *arguments: str, command: str = "run", **options: Any) -> int:
        fixed = ["--threads=1", "--log-level=warn", f"--out={self.folder / state}"]
        return subprocess.run(
            [self.program, command, self.folder / "job.yaml", *fixed, *arguments], **options
        ).returncode

    def finished(self) -> bool:
        return self.call("finished") == 0

    def unfinished(self) -> bool:
        return [self.call("unfinished", "--max-time=0s") for _ in range(2)] == [STOPPED] * 2

    def sharded(self) -> bool:
        if self.inputs:
            self.call("sharded", f"--set=image.inputs={self.inputs[0]}")
        return [self.call("sharded", f"--shard={index}/3") for index in range(2)] == [0, 0]

    def failed(self) -> bool:
        if self.inputs:
            bad = self.folder / "in/bad.png"
            bad.write_text("no image")
            code = self.call("failed")
            bad.unlink()
            return code == FAILED
        self.call("failed", "--max-time=0s")
        limit = max(path.stat().st_size for path in self.folder.glob("finished/**/temperature.h5")) - 1
        code = self.call(
            "failed", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        )
        return code == FAILED

    def submitted(self) -> bool:
        with tempfile.TemporaryDirectory() as programs:
            Path(programs, "sbatch").symlink_to(shutil.which("true") or "")
            env = {**os.environ, "PATH": programs}
            return self.call("submitted", "--shards=2", "--device=cpu", command="submit", env=env) == 0

    def remove_traces_of_this_machine(self) -> None:
        """No digest covers these files. A batch's report does hold its input paths, under a digest."""
        for pattern in ("manifest.json", "journal-*", "withdrawn-*", "jobs.json", "*.sh"):
            for path in self.folder.rglob(pattern):
                text = path.read_text().replace(str(self.folder), PLACE)
                text = text.replace(str(self.program), "gridkiln")
                path.write_text(re.sub(r'"host": ".*"', '"host": "localhost"', text))
        reports = self.folder.rglob("report.html")
        if str(self.folder) != PLACE and any(str(self.folder) in path.read_text() for path in reports):
            print(f"A report names {self.folder}; make this fixture in {PLACE}, and then move it.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--also", nargs="+", default=[], choices=["sharded", "failed", "submitted"])
    arguments = parser.parse_args()
    maker = Maker(arguments.program.resolve(), arguments.folder.resolve())
    if (maker.folder / "finished").exists():
        parser.error("a fixture stands for results that users have, so it is never made again")
    for state in ("finished", "unfinished", *arguments.also):
        if not getattr(maker, state)():
            shutil.rmtree(maker.folder / state, ignore_errors=True)
            print(f"The job did not get into that state, so the fixture has no {state} folder.")
    maker.remove_traces_of_this_machine()


if __name__ == "__main__":
    main()
