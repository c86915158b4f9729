"""From frames of nuclei to a table, against scikit-image and OpenCV. Each is timed as a whole process."""

import argparse
import filecmp
import multiprocessing
import os
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from common import GRIDKILN, Table, run_rows, timed, write_job
from objects_peer import MIN_DISTANCE, SIGMA

SIDE, CELL, PAIRS = (
    2048,
    48,
    0.14,
)  # a nucleus in each cell, and a second one touching it in some: about 2,000


def make_frame(path: Path) -> None:
    """Noisy disks, some with a dark nucleolus that leaves a hole in the mask."""
    rng = np.random.default_rng(int(path.stem))
    frame = rng.standard_normal((SIDE, SIDE), np.float32) * 300 + 2000
    y, x = np.indices((CELL, CELL))
    for top in range(0, SIDE - CELL, CELL):
        for left in range(0, SIDE - CELL, CELL):
            radius, turn = rng.uniform(8, 11), rng.uniform(0, np.pi)
            offsets = (-0.85 * radius, 0.85 * radius) if rng.random() < PAIRS else (rng.uniform(-8, 8),)
            distance = np.min(
                [np.hypot(x - 24 - at * np.cos(turn), y - 24 - at * np.sin(turn)) for at in offsets], 0
            )
            is_lit = (distance < radius) & (distance >= (3.5 if rng.random() < 0.1 else 0))
            frame[top : top + CELL, left : left + CELL] += rng.uniform(9000, 12000) * is_lit
    tifffile.imwrite(path, frame.clip(0, 65535).astype(np.uint16))


def totals(table: Path) -> Any:
    """The number of objects, and the sums of their areas and of their values."""
    with table.open() as lines:
        names = next(lines).strip().split(",")
        columns = np.loadtxt(lines, delimiter=",", usecols=(names.index("area"), names.index("sum")))
    return np.array([len(columns), *columns.sum(axis=0)])


class Contest:
    frames = 800
    peer_frames = 160  # for scikit-image, which would take minutes for them all
    devices: tuple[str, ...] = ("cpu", "gpu")

    def __init__(self, table: Table, folder: Path) -> None:
        self.table, self.folder = table, folder
        (folder / "in").mkdir()
        with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
            pool.map(make_frame, [folder / f"in/{number:04}.tif" for number in range(self.frames)])

    def run(self, peer: str, peer_frames: int, label: dict[str, Any], targets: dict[str, int]) -> None:
        folder = self.folder
        (folder / "some").mkdir()
        for path in sorted((folder / "in").iterdir())[:peer_frames]:
            (folder / "some" / path.name).hardlink_to(path)
        os.sync()
        script = Path(__file__).with_name("objects_peer.py")
        theirs = peer_frames / timed(sys.executable, script, peer, folder / "some", folder / "peer").seconds
        shutil.rmtree(folder / "peer")
        expected = totals(folder / "peer.csv") / peer_frames
        self.table.row(
            peer, f"{theirs:.1f} frames/s over {peer_frames} frames, {expected[0]:.0f} objects in each"
        )
        chain = [
            {"gaussian_blur": {"sigma": SIGMA}},
            {"threshold": {"level": "otsu"}},
            "fill_holes",
            {"label": label},
            {"measure": {"name": "nuclei", "scale": "stored"}},
        ]
        job = write_job(folder, {"image": {"inputs": "in", "chain": chain, "save": {"compression": "none"}}})
        for device in self.devices:
            os.sync()
            ours = self.frames / timed(GRIDKILN, "run", job, f"--device={device}").seconds
            made = (folder / "out/job/nuclei.csv").rename(folder / f"{device}.csv")
            shutil.rmtree(folder / "out")
            # The peers' thresholds come from other histograms, and their centres from another rule for ties.
            error = abs(totals(made) / self.frames / expected - 1).max()
            is_right = error < 0.02 and filecmp.cmp(made, folder / f"{self.devices[0]}.csv", shallow=False)
            target = targets.get(device, 0)
            self.table.row(
                f"gridkiln, {device}",
                f"{ours:.1f} frames/s, {ours / theirs:.1f}x; counts, areas and sums within {error:.2%}",
                (f"{target}x, " if target else "") + "within 2%, one table on all devices",
                is_right and ours >= target * theirs,
            )


def watershed(table: Table, folder: Path) -> None:
    label = {"split": "watershed", "min_distance": MIN_DISTANCE}
    Contest(table, folder).run(
        "skimage", min(Contest.frames, Contest.peer_frames), label, {"gpu": 20, "cpu": 3}
    )


def components(table: Table, folder: Path) -> None:
    Contest(table, folder).run("opencv", Contest.frames, {}, {"gpu": 2})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="watershed or components; by default both")
    parser.add_argument("--scratch", help="where the files go: 17 MB for each frame")
    parser.add_argument("--frames", type=int, default=Contest.frames)
    parser.add_argument("--device", choices=Contest.devices, help="by default both")
    options = parser.parse_args()
    Contest.frames = options.frames
    Contest.devices = (options.device,) if options.device else Contest.devices
    run_rows([watershed, components], options.rows, options.scratch)
