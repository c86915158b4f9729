"""Heat jobs through the product's own path, against the textbook kernels in the same run.

python tools/benchmarks/heat.py [ROW...]
"""

import functools
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import heat_peers
import numpy as np
from common import GRIDKILN, PROGRAMS, Json, Table, manifest, peak_memory, run_rows, timed, write_job
from PIL import Image

LARGE = 16384


def room(width: int, height: int, steps: int, **more: object) -> Json:
    """The layout of configs/room.yaml, scaled, from a noise start."""

    def heater(x: int, y: int, across: int, down: int, temperature: float) -> Json:
        rect = {"x": x * width, "y": y * height, "width": across * width, "height": down * height}
        return {"rect": {key: -(-value // 1024) for key, value in rect.items()}, "temperature": temperature}

    heaters = [
        heater(301, 311, 299, 290, 1),
        heater(100, 100, 1, 1, 0.50005),
        heater(400, 800, 100, 100, 1e-4),
    ]
    heaters += [heater(x, y, 1, 1, 1e-4) for x, y in ((100, 700), (300, 300), (700, 200))]
    grid = {"width": width, "height": height}
    return {
        "grid": grid,
        "k": 0.25,
        "steps": steps,
        "initial": {"noise": {"seed": 1}},
        "heaters": heaters,
        **more,
    }


def wide_sweep() -> Json:
    """512 small rooms."""
    axes = {"heat.k": {"from": 0.1, "to": 0.25, "step": 0.01}, "heat.heaters.0.temperature": [*range(1, 33)]}
    return {"heat": room(256, 256, 20000), "sweep": axes}


def rate(folder: Path, heat: Json, *options: str, repeats: int = 1) -> float:
    """Billions of cell updates a second, by the manifest's compute_seconds; the median of the repeats."""
    seconds = []
    for _ in range(repeats):
        timed(GRIDKILN, "run", write_job(folder, {"heat": heat}), *(options or ["--device=gpu"]))
        seconds.append(float(manifest(folder / "out/job")["run"]["compute_seconds"]))
        shutil.rmtree(folder / "out")
    return int(math.prod(heat["grid"].values()) * heat["steps"]) / statistics.median(seconds) / 1e9


@functools.cache
def textbook(side: int, precision: str = "float32", dimensions: int = 2) -> float:
    steps = max(100, 10**10 // side**dimensions)
    return (
        float(
            subprocess.check_output(
                [PROGRAMS / "textbook_heat", *map(str, (side, dimensions, steps, precision))]
            )
        )
        / 1e9
    )


@functools.cache
def room_rate(scratch: Path) -> float:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        return rate(Path(folder), room(LARGE, LARGE, 9000), repeats=3)


def against_textbook(table: Table, work: str, ours: float, side: int, times: int) -> None:
    ratio = ours / textbook(side)
    table.row(
        work, f"{ours:.0f} Gcell/s, {ratio:.1f}x textbook ({textbook(side):.0f})", f"{times}x", ratio >= times
    )


def large(table: Table, folder: Path) -> None:
    against_textbook(table, "room 16384^2", room_rate(folder.parent), LARGE, 38)


def held(table: Table, folder: Path) -> None:
    draw = np.random.default_rng(1).integers(0, 400, (LARGE, LARGE), dtype=np.uint16)
    for number in range(4):
        Image.fromarray(draw == number).save(folder / f"mask{number}.png", compress_level=1)
    heaters = [{"mask": f"mask{number}.png", "temperature": number / 3} for number in range(4)]
    against_textbook(
        table,
        "16384^2, 1 % held by four masks",
        rate(folder, room(LARGE, LARGE, 9000, heaters=heaters)),
        LARGE,
        24,
    )


def odd(table: Table, folder: Path) -> None:
    for name, boundary in (("periodic", "periodic"), ("fixed", {"temperature": 0.5})):
        ours = rate(folder, room(10007, 9001, 18000, boundary=boundary))
        share = ours / room_rate(folder.parent)
        table.row(
            f"room 10007x9001, {name} edges",
            f"{ours:.0f} Gcell/s, {share:.0%} of the room's",
            "85 %",
            share >= 0.85,
        )


def double(table: Table, folder: Path) -> None:
    ours, theirs = rate(folder, room(LARGE, LARGE, 4500, precision="float64")), textbook(LARGE, "float64")
    table.row(
        "room 16384^2, float64",
        f"{ours:.0f} Gcell/s, {ours / theirs:.1f}x textbook ({theirs:.0f})",
        "1200",
        ours >= 1200,
    )


def small(table: Table, folder: Path) -> None:
    against_textbook(
        table, "room 1024^2, 90,000 steps", rate(folder, room(1024, 1024, 90000), repeats=3), 1024, 18
    )


def sweep(table: Table, folder: Path) -> None:
    whole = timed(GRIDKILN, "run", write_job(folder, wide_sweep()), "--device=gpu")
    # The points of one batch share the time from its first step to its last.
    seconds = {manifest(point)["run"]["compute_seconds"] for point in (folder / "out/job").glob("*=*")}
    ours = 512 * 256**2 * 20000 / sum(seconds) / 1e9
    figures = f"{ours:.0f} Gcell/s in {len(seconds)} batch; whole process {whole.seconds:.1f} s"
    table.row("sweep of 512 x 256^2, 20,000 steps", figures, "1000", ours >= 1000 and len(seconds) == 1)


def probes(table: Table, folder: Path) -> None:
    points = {f"p{number}": {"x": 250 * number + 7, "y": 4000 - 240 * number} for number in range(16)}
    without = rate(folder, room(4096, 4096, 60000))
    ours = rate(folder, room(4096, 4096, 60000, probes=points, record={"probes": {"every": 1}}))
    table.row(
        "room 4096^2, 16 probes at every step",
        f"{ours:.0f} Gcell/s, {ours / without:.0%} of {without:.0f}",
        "50 %",
        ours >= without / 2,
    )


def overlap(table: Table, folder: Path) -> None:
    count = 24

    def whole_run(every: int, recorded: bool) -> float:
        record = {"snapshots": {"every": every}, "frames": {"every": every}} if recorded else {}
        job = write_job(folder, {"heat": room(8192, 8192, count * every, record=record)})
        seconds = timed(GRIDKILN, "run", job, "--device=gpu").seconds
        shutil.rmtree(folder / "out")
        return seconds

    writing = whole_run(1, True)
    every = round(writing * rate(folder, room(8192, 8192, 9000)) * 1e9 / 8192**2 / count)
    computing, both = whole_run(every, False), whole_run(every, True)
    ratio = both / max(writing, computing)
    figures = f"write {writing:.1f} s, compute {computing:.1f} s, both {both:.1f} s: {ratio:.2f}x"
    table.row("room 8192^2, 25 snapshots and frames", figures, "1.25x", ratio <= 1.25)


def cpu(table: Table, folder: Path) -> None:
    theirs = heat_peers.numpy_rate(4096)
    for cores in sorted({1, len(os.sched_getaffinity(0))}):
        ours = rate(folder, room(4096, 4096, 480 * cores), "--device=cpu", f"--threads={cores}")
        ratio = ours / cores / theirs
        table.row(
            f"CPU, room 4096^2, {cores} threads",
            f"{ours:.1f} Gcell/s, {ratio:.0f}x NumPy ({theirs:.2f}) a core",
            "10x",
            ratio >= 10,
        )


def memory(table: Table, folder: Path) -> None:
    def peaks(side: int) -> tuple[int, int]:
        steps = 18000 if side == LARGE else 1_000_000
        record = {"snapshots": {"every": steps // 3}, "frames": {"every": steps // 3}}
        job = write_job(folder, {"heat": room(side, side, steps, record=record)})
        return peak_memory(job, "--force", "--checkpoint-every=0.5s")

    # A tiny job shows what the CUDA context takes.
    (context, _), (device, host), field = peaks(64), peaks(LARGE), 4 * LARGE**2
    table.row(
        "16384^2, GPU memory beyond the context",
        f"{(device - context) / field:.2f} fields",
        "2.2",
        device - context <= 2.2 * field,
    )
    table.row("16384^2, host memory", f"{host / field:.2f} fields", "3", host <= 3 * field)


def huge(table: Table, folder: Path) -> None:
    """At k = 1/4 a unit of heat is a random walk, so its return after 2n steps is (C(2n, n) / 4^n)^2."""
    side, steps = 60000, 600
    spots = [(400, 400), (59000, 17800), (30000, 35791), (59600, 59600)]  # the third is near cell 2^31
    heat = {
        "grid": {"width": side, "height": side},
        "k": 0.25,
        "steps": steps,
        "initial": {"regions": [{"point": {"x": x, "y": y}, "temperature": 1} for x, y in spots]},
        "probes": {f"p{x}": {"x": x, "y": y} for x, y in spots},
        "record": {"snapshots": {"compression": "gzip"}},
    }
    timed(GRIDKILN, "run", write_job(folder, {"heat": heat}), "--device=gpu")
    done = manifest(folder / "out/job")
    values, total = set(done["results"]["probes"].values()), done["results"]["mean"] * side**2
    error = abs(max(values) / (math.comb(steps, steps // 2) / 2**steps) ** 2 - 1)
    speed = side**2 * steps / done["run"]["compute_seconds"] / 1e9
    is_right = len(values) == 1 and error < 1e-4 and abs(total - len(spots)) < 1e-4
    table.row(
        "60000^2, four random walks",
        f"{speed:.0f} Gcell/s, error {error:.0e}, heat {total:.6f}",
        "right",
        is_right,
    )


def peers(table: Table, folder: Path) -> None:
    """Our whole process, from its start to its files, against the peers' compiled steps alone."""
    for side, steps in ((LARGE, 10_000), (1024, 9_000)):
        job, runs = write_job(folder, {"heat": room(side, side, steps)}), []
        for _ in range(3):
            runs.append(timed(GRIDKILN, "run", job, "--device=gpu").seconds)
            shutil.rmtree(folder / "out")
        ours = statistics.median(runs)
        table.row(f"room {side}^2, {steps:,} steps, whole process", f"{ours:.2f} s")
        for name, measure in (("torch.compile", heat_peers.torch_rate), ("JAX", heat_peers.jax_rate)):
            try:
                theirs = measure(side)
                seconds = side**2 * steps / theirs / 1e9
                table.row(
                    f"  {name}", f"{theirs:.0f} Gcell/s, so {seconds:.2f} s, {seconds / ours:.2f}x ours"
                )
            except ImportError:
                table.row(f"  {name}", "not installed")


if __name__ == "__main__":
    run_rows(
        [memory, large, held, odd, double, small, sweep, probes, overlap, cpu, huge, peers],
        sys.argv[1:],
        None,
    )
