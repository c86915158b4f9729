"""What the benchmarks share: running the product as a user would, and printing rows."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / ("bin" if (ROOT / "bin").is_dir() else "build")  # a bundle, or a checkout
GRIDKILN = PROGRAMS / "gridkiln"

Json = dict[str, Any]


@dataclass
class Timed:
    seconds: float
    peak_bytes: int  # never below this process's own peak, so rows that use it come first
    log: str


def timed(*command: str | Path, watch: Callable[[], None] | None = None, code: int = 0) -> Timed:
    """Runs a whole process. `watch` is called again and again meanwhile."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        while not (ended := os.wait4(process.pid, os.WNOHANG if watch else 0))[0]:
            if watch:
                watch()
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        log.seek(0)
        if process.returncode != code:
            raise SystemExit(f"{command[0]} exited with {process.returncode}:\n{log.read()[-2000:]}")
        return Timed(seconds, ended[2].ru_maxrss * 1024, log.read())


def peak_memory(job: Path, *options: str) -> tuple[int, int]:
    """The most bytes that a run has on the GPU, with its CUDA context, and on the host."""
    used = [0]

    def watch() -> None:
        query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "--id=0"]
        used.append(int(subprocess.check_output(query)) << 20)
        time.sleep(0.02)

    host = timed(GRIDKILN, "run", job, "--device=gpu", *options, watch=watch).peak_bytes
    return max(used), host


def write_job(folder: Path, job: Json) -> Path:
    """Its results go to folder/out/job."""
    (folder / "job.yaml").write_text(json.dumps(job))
    return folder / "job.yaml"


def manifest(folder: Path) -> Json:
    result: Json = json.loads((folder / "manifest.json").read_text())
    return result


class Table:
    def __init__(self) -> None:
        self.all_met = True
        print(subprocess.check_output([GRIDKILN, "devices"], text=True), flush=True)

    def row(self, work: str, figures: str, target: str = "", met: bool = True) -> None:
        self.all_met &= met
        verdict = f"  [{target}: {'met' if met else 'MISSED'}]" if target else ""
        print(f"{work:<46} {figures}{verdict}", flush=True)


def run_rows(
    rows: Sequence[Callable[[Table, Path], None]], chosen: Sequence[str], scratch: str | None
) -> None:
    """Runs the chosen rows, or all, each in a fresh folder. Exits with 1 if a target is missed."""
    if unknown := set(chosen) - {row.__name__ for row in rows}:
        raise SystemExit(f"unknown rows {sorted(unknown)}; choose from {[row.__name__ for row in rows]}")
    table = Table()
    for row in rows:
        if not chosen or row.__name__ in chosen:
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                row(table, Path(folder))
    raise SystemExit(0 if table.all_met else 1)
