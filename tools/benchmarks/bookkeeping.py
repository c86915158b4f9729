"""The bookkeeping around the work, each at full size and at a tenth of it; and what reports cost.

python tools/benchmarks/bookkeeping.py [ROW...]
"""

import os
import re
import shutil
import statistics
import sys
import time
from pathlib import Path

import growth
import numpy as np
from common import GRIDKILN, ROOT, Table, run_rows, timed, write_job
from heat import room, wide_sweep
from PIL import Image


def plan(table: Table, folder: Path) -> None:
    for points in (10_000, 100_000):
        axes = {
            "heat.k": {"from": 0.0025, "to": 0.25, "step": 0.0025},
            "heat.heaters.0.temperature": {"from": 1, "to": points // 100, "step": 1},
        }
        result = timed(
            GRIDKILN, "plan", write_job(folder, {"heat": room(1024, 1024, 9000), "sweep": axes}), "--json"
        )
        figures = f"{result.seconds:.2f} s, {result.peak_bytes >> 20} MiB"
        table.row(
            f"plan, sweep of {points:,}",
            figures,
            "10 s, 1 GiB",
            result.seconds < 10 and result.peak_bytes < 1 << 30,
        )


def linear(table: Table, folder: Path) -> None:
    sizes = {growth.tiff_pages: 500, growth.exr_pages: 200, growth.probes: 6_000, growth.excludes: 3_000}
    for make, tenth in sizes.items():
        results = []
        for count in (tenth, 10 * tenth):
            place = folder / f"{make.__name__}{count}"
            place.mkdir()
            job = write_job(place, make(place, count))
            first, again = (timed(GRIDKILN, "run", job, "--device=cpu") for _ in range(2))
            results.append((first.seconds, again.seconds, first.peak_bytes))
        figures = "; ".join(
            f"{run:.2f} s, again {again:.2f} s, {peak >> 20} MiB" for run, again, peak in results
        )
        is_linear = all(large <= 15 * small for small, large in zip(*results, strict=True))
        table.row(f"{make.__name__}, {tenth:,} and {10 * tenth:,}", figures, "at most 15x", is_linear)


def rerun(table: Table, folder: Path) -> None:
    rng = np.random.default_rng(1)
    job = write_job(folder, {"image": {"inputs": "in", "chain": ["sobel"]}})
    made = 0
    for count in (10_000, 100_000):
        for number in range(made, count):
            (folder / f"in/{number // 1000}").mkdir(parents=True, exist_ok=True)
            Image.fromarray(rng.integers(0, 256, (32, 32, 3), dtype=np.uint8)).save(
                folder / f"in/{number // 1000}/{number}.png", compress_level=1
            )
        made = count
        timed(GRIDKILN, "run", job, "--device=cpu")
        hash_all = [
            "sh",
            "-c",
            'find "$0/in" "$0/out/job/images" -type f -print0 | xargs -0 sha256sum',
            str(folder),
        ]
        theirs = statistics.median(timed(*hash_all).seconds for _ in range(3))
        ours = statistics.median(timed(GRIDKILN, "run", job).seconds for _ in range(3))
        table.row(
            f"rerun, {count:,} finished images",
            f"{ours:.2f} s, {ours / theirs:.2f}x sha256sum ({theirs:.2f} s)",
            "1.5x",
            ours <= 1.5 * theirs,
        )
        trusting = statistics.median(timed(GRIDKILN, "run", job, "--trust-times").seconds for _ in range(3))
        table.row("  with --trust-times", f"{trusting:.2f} s")


def checkpoint(table: Table, folder: Path) -> None:
    def plain_seconds(data: bytes) -> float:
        start = time.perf_counter()
        with open(folder / "plain", "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        seconds = time.perf_counter() - start
        os.remove(folder / "plain")
        return seconds

    for side in (5181, 16384):
        data, job = os.urandom(4 * side**2), write_job(folder, {"heat": room(side, side, 9000)})
        ours: list[float] = []
        theirs = []
        for _ in range(3):
            log = timed(GRIDKILN, "run", job, "--max-time=0s", "--log-level=debug", code=75).log
            ours += map(float, re.findall(r"checkpoint at step \d+ took ([\d.]+) s", log))
            theirs.append(plain_seconds(data))
        shutil.rmtree(folder / "out")
        ratio = statistics.median(ours) / statistics.median(theirs)
        table.row(
            f"checkpoint, {side}^2",
            f"{statistics.median(ours):.2f} s, {ratio:.2f}x plain bytes ({statistics.median(theirs):.2f} s)",
            "2x",
            ratio <= 2,
        )


def report(table: Table, folder: Path) -> None:
    def measure(work: str, job: Path, side_by_side: int) -> None:
        """The debug log times each piece. The last is made alone, and the others so many at once."""
        runs = []
        for _ in range(3):
            result = timed(GRIDKILN, "run", job, f"--out={folder}/out", "--log-level=debug")
            *pieces, last = map(float, re.findall(r"the report took ([\d.]+) s", result.log))
            seconds = last + sum(pieces) / min(side_by_side, len(os.sched_getaffinity(0)))
            runs.append((seconds / result.seconds, seconds, result.seconds))
            shutil.rmtree(folder / "out")
        share, seconds, whole = sorted(runs)[1]
        figures = f"{seconds * 1000:.0f} ms of {whole:.2f} s, {share:.1%}"
        table.row(f"report, {work}", figures, "5 %", share < 0.05)

    measure("room.yaml", ROOT / "configs/room.yaml", 1)
    measure("sweep.yaml", ROOT / "configs/sweep.yaml", 6)
    measure("sweep of 512 x 256^2", write_job(folder, wide_sweep()), 512)

    rng = np.random.default_rng(1)
    coarse = Image.fromarray(rng.integers(20, 220, (135, 240, 3), dtype=np.uint8))
    grain = rng.integers(0, 12, (2160, 3840, 1), dtype=np.uint8)
    (folder / "in").mkdir()
    Image.fromarray(np.array(coarse.resize((3840, 2160))) + grain).save(folder / "in/0.jpg", quality=90)
    for number in range(1, 100):
        os.link(folder / "in/0.jpg", folder / f"in/{number}.jpg")
    chain = ["grayscale", {"gaussian_blur": {"sigma": 2}}, "sobel"]
    measure("100 4K JPEGs", write_job(folder, {"image": {"inputs": "in", "chain": chain}}), 4)


if __name__ == "__main__":
    run_rows([plan, linear, rerun, checkpoint, report], sys.argv[1:], None)
