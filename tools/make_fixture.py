#!/usr/bin/env python3
"""Stores what a released program makes of FOLDER/job.yaml, for tests/python/test_compatibility.py.

The results go to FOLDER/finished and, stopped twice on the way, to FOLDER/unfinished.
"""

import argparse
import re
import shutil
import subprocess
from pathlib import Path

PLACE = "/fixture"  # the tests put their own folder there
STOPPED = 75


def remove_traces_of_this_machine(folder: Path) -> None:
    """No digest covers manifests and journals. A batch's report does hold its input paths, under a digest."""
    for path in [*folder.rglob("manifest.json"), *folder.rglob("journal-*")]:
        text = path.read_text().replace(str(folder), PLACE)
        path.write_text(re.sub(r'"host": ".*"', '"host": "localhost"', text))
    if any(str(folder) in path.read_text() for path in folder.rglob("report.html")):
        print(f"A report names {folder}; make this fixture in {PLACE}, and then move it.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    if (folder / "finished").exists():
        parser.error("a fixture stands for results that users have, so it is never made again")

    run = [arguments.program.resolve(), "run", folder / "job.yaml", "--threads=1", "--log-level=warn"]
    subprocess.run([*run, "--out", folder / "finished"], check=True)
    for _ in range(2):
        code = subprocess.run([*run, "--out", folder / "unfinished", "--max-time=0s"]).returncode
    if code != STOPPED:
        shutil.rmtree(folder / "unfinished")
        print("The job did not stop twice, so the fixture has no unfinished folder.")
    remove_traces_of_this_machine(folder)


if __name__ == "__main__":
    main()
