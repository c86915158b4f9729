"""Slides under --memory 1G, against libvips with as many threads. Each is timed as a whole process."""

import argparse
import multiprocessing
import os
import shutil
import statistics
import sys
from pathlib import Path

from common import GRIDKILN, Json, Table, Timed, run_rows, timed, write_job
from large_peer import AMOUNT, CROP, SCALE, SHARP_SIGMA, SIGMA, TILE

MOST_BYTES = 1.25 * 2**30


class Setup:
    side = 30_000
    devices: tuple[str, ...] = ("cpu", "gpu")
    compression = "jpeg"
    repeats = 3


def make_slide(path: Path, side: int, compression: str) -> None:
    """Cloudy colours with some grain."""
    import pyvips

    clouds = [pyvips.Image.perlin(2048, 2048, cell_size=32, seed=seed) for seed in range(3)]
    patch = clouds[0].bandjoin(clouds[1:]) * 110 + pyvips.Image.gaussnoise(
        2048, 2048, sigma=4, mean=128, seed=3
    )
    times = side // 2048 + 1
    slide = patch.cast("uchar").copy_memory().replicate(times, times).crop(0, 0, side, side)
    slide.copy(interpretation="srgb").tiffsave(
        path, tile=True, tile_width=256, tile_height=256, compression=compression, Q=85, bigtiff=True
    )


def mean_difference(first: Path, second: Path) -> float:
    import pyvips

    return float((pyvips.Image.new_from_file(first) - pyvips.Image.new_from_file(second)).abs().avg())


def median_run(*command: str | Path, output: Path) -> Timed:
    runs = []
    for _ in range(Setup.repeats):
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir()
        runs.append(timed(*command))
    return Timed(statistics.median(run.seconds for run in runs), max(run.peak_bytes for run in runs), "")


def contest(table: Table, folder: Path, row: str, side: int, chain: list[Json]) -> dict[str, float]:
    """Gives the seconds by device, and those of libvips."""
    slide, theirs = folder / "slide.tif", folder / "peer/slide.tif"
    # In a process of its own, since a child's peak memory starts from this one's.
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply(make_slide, (slide, side, Setup.compression))
        peer = median_run(
            sys.executable,
            Path(__file__).with_name("large_peer.py"),
            row,
            slide,
            theirs,
            output=theirs.parent,
        )
        table.row(
            f"{row}, {side}², libvips",
            f"{peer.seconds:.2f} s, {peer.peak_bytes >> 20} MiB; of a {slide.stat().st_size >> 20} MiB file",
        )
        seconds = {"libvips": peer.seconds}
        job = write_job(
            folder,
            {"image": {"inputs": slide.name, "chain": chain, "save": {"compression": "none", "tiles": TILE}}},
        )
        for device in Setup.devices:
            ours = median_run(
                GRIDKILN, "run", job, f"--device={device}", "--memory=1G", output=folder / "out"
            )
            error = pool.apply(mean_difference, (theirs, folder / "out/job/images/slide.tif"))
            seconds[device] = ours.seconds
            table.row(
                f"{row}, {side}², {device}",
                f"{ours.seconds:.2f} s, {ours.peak_bytes >> 20} MiB; {error:.2f} levels from libvips",
                "1.25 GiB, within 2 levels",
                ours.peak_bytes < MOST_BYTES and error < 2,
            )
    return seconds


def blur(table: Table, folder: Path) -> None:
    chain: list[Json] = [
        {"gaussian_blur": {"sigma": SIGMA}},
        {"unsharp": {"sigma": SHARP_SIGMA, "amount": AMOUNT}},
    ]
    tenth, whole = (
        contest(table, folder, "blur", side, chain) for side in (round(Setup.side / 10**0.5), Setup.side)
    )
    for device in Setup.devices:
        ratio, target = whole["libvips"] / whole[device], 2 if device == "gpu" else 1
        table.row(f"blur, {device}", f"{ratio:.2f}x libvips", f"{target}x", ratio >= target)
        growth = whole[device] / tenth[device]
        table.row(
            f"blur, {device}, ten times the pixels", f"{growth:.1f}x the time", "at most 12x", growth <= 12
        )


def shrink(table: Table, folder: Path) -> None:
    seconds = contest(table, folder, "shrink", Setup.side, [{"resize": {"scale": SCALE}}])
    for device in Setup.devices:
        ratio = seconds["libvips"] / seconds[device]
        table.row(f"shrink, {device}", f"{ratio:.2f}x libvips", "1x", ratio >= 1)


def crop(table: Table, folder: Path) -> None:
    seconds = contest(table, folder, "crop", Setup.side, [{"crop": {"width": CROP, "height": CROP}}])
    for device in Setup.devices:
        table.row(f"crop, {device}", f"{seconds[device]:.2f} s", "under 1 s", seconds[device] < 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="blur, shrink or crop; by default all")
    parser.add_argument("--scratch", help="where the files go: up to 9 GB")
    parser.add_argument("--side", type=int, default=Setup.side)
    parser.add_argument("--repeats", type=int, default=Setup.repeats)
    parser.add_argument(
        "--compression", choices=("jpeg", "deflate", "none"), default=Setup.compression, help="of the input"
    )
    parser.add_argument("--device", choices=Setup.devices, help="by default both")
    options = parser.parse_args()
    Setup.side, Setup.repeats, Setup.compression = options.side, options.repeats, options.compression
    Setup.devices = (options.device,) if options.device else Setup.devices
    os.environ["VIPS_CONCURRENCY"] = str(len(os.sched_getaffinity(0)))
    run_rows([blur, shrink, crop], options.rows, options.scratch)
