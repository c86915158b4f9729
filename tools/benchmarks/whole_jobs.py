"""Everyday simulations as whole processes, against another build: whole_jobs.py OTHER [ROW...]"""

import argparse
import functools
import hashlib
import json
import os
import resource
import shutil
import statistics
import tempfile
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml
from common import GRIDKILN, ROOT, Json, Table, run_rows, timed, write_job


def heat(side: int, steps: int, **more: Json) -> Json:
    noise = {"noise": {"min": 0, "max": 1, "seed": 1}}
    return {
        "heat": {"grid": {"width": side, "height": side}, "k": 0.2, "steps": steps, "initial": noise, **more}
    }


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    files: int
    size: int
    largest: int
    results: list[Json]


def run_once(program: Path, job: Path, device: str) -> Run:
    os.sync()  # or it would wait for what the last run has left to write
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds = timed(program, "run", job, f"--device={device}", "--log-level=error").seconds
    cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    files = sorted(path for path in (job.parent / "out").rglob("*") if path.is_file())
    results = [json.loads(path.read_text())["results"] for path in files if path.name == "manifest.json"]
    sizes = [path.stat().st_size for path in files]
    shutil.rmtree(job.parent / "out")
    return Run(seconds, cpu_seconds, len(files), sum(sizes), max(sizes), results)


@functools.cache
def start_up(device: str) -> float:
    """The seconds of a job that has nothing to compute."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        job = write_job(Path(folder), heat(8, 1))
        return statistics.median(run_once(GRIDKILN, job, device).seconds for _ in range(3))


def hashing(run: Run) -> float:
    """The least seconds for its outputs' SHA-256, which cannot share a file among cores."""
    block = bytes(1 << 24)
    each = min(timeit.repeat(lambda: hashlib.sha256(block), number=1)) / len(block)
    return each * max(run.largest, run.size / len(os.sched_getaffinity(0)))


class Contest:
    other: Path
    devices: tuple[str, ...] = ("cpu", "gpu")

    @classmethod
    def run(cls, table: Table, folder: Path, label: str, job: Json, **targets: float) -> None:
        """`targets` are the other's time over ours, by device. The two take turns, three times each."""
        for device in (device for device in targets if device in cls.devices):
            path = write_job(folder, job)
            rounds = [
                [run_once(program, path, device) for program in (cls.other, GRIDKILN)] for _ in range(3)
            ]
            theirs, ours = (statistics.median(runs[side].seconds for runs in rounds) for side in (0, 1))
            their_run, our_run = rounds[-1]
            pairs = zip(their_run.results, our_run.results, strict=True)
            is_same = all(old[key] == new[key] for old, new in pairs for key in ("min", "max", "mean"))
            figures = (
                f"{ours:.2f} s ({our_run.cpu_seconds:.1f} CPU s), "
                f"{theirs / ours:.2f}x the other's {theirs:.2f} s; "
                f"{our_run.files} files of {our_run.size / 1e6:.0f} MB; "
                f"floor: {start_up(device):.2f} s to start and end, {hashing(our_run):.2f} s to hash"
            )
            target = f"{targets[device]}x" if is_same else "the same results"
            table.row(f"{label}, {device}", figures, target, is_same and theirs / ours >= targets[device])


def frames(table: Table, folder: Path) -> None:
    Contest.run(table, folder, "frames", heat(2048, 100000, record={"frames": {"every": 100}}), gpu=4)


def sweep(table: Table, folder: Path) -> None:
    job = heat(64, 1000) | {"sweep": {"heat.initial.noise.seed": {"from": 1, "to": 5000, "step": 1}}}
    Contest.run(table, folder, "sweep", job, gpu=3)
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as on_disk:
        Contest.run(table, Path(on_disk), "sweep on disk", job, gpu=3)


def gzip(table: Table, folder: Path) -> None:
    job = heat(4096, 20000, record={"snapshots": {"every": 1000, "compression": "gzip"}})
    Contest.run(table, folder, "gzip", job, gpu=2.5)


def steady_sweep(table: Table, folder: Path) -> None:
    job = yaml.safe_load((ROOT / "configs/iso10211.yaml").read_text())
    job["sweep"] = {"conduction.material.conductivity": {"from": 0.02, "to": 0.0399, "step": 0.0001}}
    Contest.run(table, folder, "steady_sweep", job, gpu=4, cpu=6)


def small_implicit(table: Table, folder: Path) -> None:
    weather = {"table": [[hour * 3600, hour * 7 % 11] for hour in range(1001)]}
    wall = {
        "size": {"width": 0.3, "height": 0.3},
        "cell": 0.005,
        "material": {"conductivity": 1, "density": 2000, "heat_capacity": 900},
        "initial": 10,
        "boundary": {
            "left": {"convection": {"h": 8, "ambient": 20}},
            "right": {"convection": {"h": 25, "ambient": weather}},
        },
        "duration": 3600000,
        "method": "implicit",
        "time_step": 3600,
    }
    Contest.run(table, folder, "small_implicit", {"conduction": wall}, gpu=2, cpu=2)


def large(table: Table, folder: Path) -> None:
    Contest.run(table, folder, "large", heat(16384, 10000), gpu=1.5)


def steady(table: Table, folder: Path) -> None:
    plate = {
        "size": {"width": 8.192, "height": 8.192},
        "cell": 0.001,
        "material": {"conductivity": 1},
        "steady": True,
        "boundary": {"left": {"temperature": 1}, "top": {"temperature": 0}},
    }
    Contest.run(table, folder, "steady", {"conduction": plate}, gpu=1.5)


ROWS: list[Callable[[Table, Path], None]] = [frames, sweep, gzip, steady_sweep, small_implicit, large, steady]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the program to compare with; the targets are for 0.1.0")
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--device", choices=Contest.devices, help="leave out the runs on the other")
    options = parser.parse_args()
    Contest.other = options.other.resolve()
    Contest.devices = (options.device,) if options.device else Contest.devices
    run_rows(ROWS, options.rows, "/dev/shm")
