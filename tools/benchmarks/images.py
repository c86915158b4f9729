"""Files to files, against OpenCV and libvips. All sides are timed as whole processes."""

import argparse
import functools
import math
import multiprocessing
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import image_peer
import numpy as np
import vips_peer
from common import GRIDKILN, Json, Table, manifest, run_rows, timed, write_job

WIDTH, HEIGHT = 3840, 2160
COMPARED_FILES = 3
LEAST_SECONDS = 5


@functools.cache
def landscape() -> Any:
    """Twice a frame's size: texture at every scale, objects with sharp outlines, and sensor noise."""
    rng, size = np.random.default_rng(1), (2 * WIDTH, 2 * HEIGHT)
    picture = np.zeros((size[1], size[0], 3), np.uint8)
    for _ in range(3000):
        centre, axes = (
            rng.integers(0, size).tolist(),
            (rng.pareto(1.5, 2) * 40 + 10).clip(0, 900).astype(int).tolist(),
        )
        cv2.ellipse(
            picture,
            centre,
            axes,
            rng.uniform(0, 180),
            0,
            360,
            rng.uniform(40, 215, 3).tolist(),
            -1,
            cv2.LINE_AA,
        )
    light = rng.standard_normal(picture.shape[:2], np.float32) * 2
    for scale in (3, 9, 27, 81, 243):
        coarse = rng.standard_normal((size[1] // scale, size[0] // scale), np.float32)
        light += cv2.resize(coarse * 3 * scale**0.3, size, interpolation=cv2.INTER_CUBIC)
    return (picture + light[..., None] + 20).clip(0, 255).astype(np.uint8)


def make_input(width: int, height: int, path: Path) -> None:
    """Each file is another part of the landscape. A TIFF is a 12-bit camera's frame, in 16 bits."""
    rng = np.random.default_rng(int(path.stem))
    x, y = rng.integers(0, (2 * WIDTH - width, 2 * HEIGHT - height))
    part = landscape()[y : y + height, x : x + width]
    if path.suffix == ".tif":
        part = part[..., 1].astype(np.uint16) * 16 + rng.integers(0, 32, (height, width), np.uint16)
    image_peer.save(str(path), part)


def lanczos_crop(source: str) -> Any:
    """The crop by its definition. The peers take short cuts, so neither can say what is right."""
    pixels = cv2.imread(source).astype(np.float32)
    scale = 256 / min(pixels.shape[:2])
    for _ in range(2):
        side = len(pixels)
        covering = round(side * scale)
        centres = np.arange(224) + (covering - 224) // 2 + 0.5
        distances = (np.arange(side) + 0.5) * covering / side - centres[:, None]
        weights = np.sinc(distances) * np.sinc(distances / 3) * (abs(distances) < 3)
        weights /= weights.sum(axis=1, keepdims=True)
        pixels = np.tensordot(weights.astype(np.float32), pixels, 1).swapaxes(0, 1)
    return pixels.round().clip(0, 255).astype(np.uint8)


def difference(first: Any, second: Any) -> Any:
    """In levels. A file that cannot be read, or has another shape or depth, is infinitely far off."""
    if first is None or (first.shape, first.dtype) != (second.shape, second.dtype):
        return np.array(np.inf)
    return cv2.absdiff(first, second)


def read(path: Path) -> Any:
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


@dataclass(frozen=True)
class Work:
    name: str  # of OpenCV's chain
    chain: list[Any]
    size: tuple[int, int] = (WIDTH, HEIGHT)
    save: Json = field(default_factory=dict)
    is_crop: bool = False
    # How far results may be from the expected ones, in levels.
    mean: float = 1  # as saved
    most: float = 1  # before any lossy encoding
    peer_mean: float = 0

    def expected(self, source: Path) -> Any:
        return (lanczos_crop if self.is_crop else image_peer.CHAINS[self.name].result)(str(source))


EDGES = Work("edges", ["grayscale", {"gaussian_blur": {"sigma": 2}}, "sobel"])
DENOISE = Work(
    "denoise",
    [
        {"median": {"radius": 2}},
        {"bilateral": {"sigma": 3, "sigma_range": 0.1}},
        {"gaussian_blur": {"sigma": 2}},
    ],
    most=5,  # OpenCV's bilateral measures colour distance another way
)
CROP = [{"resize": {"width": 256, "height": 256, "fit": "cover"}}, {"crop": {"width": 224, "height": 224}}]
# The peers resample with other filters, and nvJPEG rounds another way. A crop that is one pixel off is
# further away than these limits.
PHOTOS = Work("photos", CROP, (6000, 4000), {"quality": 95}, is_crop=True, mean=2, peer_mean=8)
SMALL = Work("small", CROP, (500, 375), {"quality": 95}, is_crop=True, peer_mean=2.5)
CELLS = Work(
    "cells",
    [
        {"median": {"radius": 1}},
        {"top_hat": {"radius": 12, "shape": "disk"}},
        {"threshold": {"level": "otsu"}},
    ],
    (2048, 2048),
    {"depth": "uint8"},
    mean=0.01,
    most=0,
)
SMOOTH = Work("smooth", [{"gaussian_blur": {"sigma": 2}}], (2048, 2048))


@dataclass(frozen=True)
class Result:
    rate: float  # files a second
    count: int
    mean: float  # the difference of the worst file among those compared, as saved
    size: int  # of those files


class Contest:
    """Makes the inputs and times the peers, once for all of our runs."""

    devices: tuple[str, ...] = ("cpu", "gpu")
    only_checks = False

    def __init__(self, table: Table, folder: Path, work: Work, extension: str, different: int) -> None:
        self.table, self.folder, self.work, self.extension = table, folder, work, extension
        self.sources = [
            folder / f"sources/{number}.{extension}"
            for number in range(COMPARED_FILES if self.only_checks else different)
        ]
        for name in ("sources", "expected"):
            (folder / name).mkdir()
        landscape()
        with multiprocessing.get_context("fork").Pool() as pool:
            pool.map(functools.partial(make_input, *work.size), self.sources)
        for at in np.linspace(0, len(self.sources) - 1, COMPARED_FILES, dtype=int):
            source, quality = self.sources[at], work.save.get("quality", 90)
            image_peer.save(str(folder / "expected" / source.name), work.expected(source), quality)
        self.peers = {"OpenCV": self.time_peer(image_peer.__file__, work.name)}
        if work.is_crop:
            self.peers["libvips"] = self.time_peer(vips_peer.__file__)

    def lay_inputs(self, count: int) -> None:
        """Links go round the different files, which together are far larger than any cache."""
        shutil.rmtree(self.folder / "in", ignore_errors=True)
        (self.folder / "in").mkdir()
        for number in range(count):
            os.link(self.sources[number % len(self.sources)], self.folder / f"in/{number}.{self.extension}")

    def measure(self, outputs: Path, *command: str | Path) -> Result:
        """The median of three runs that each take LEAST_SECONDS or more. Leaves the outputs of the last."""
        count, times = len(self.sources), list[float]()
        fewer, sooner = 0, 0.0  # the last run that was too short, which tells the start-up from the files
        while len(times) < (1 if self.only_checks else 3):
            if not times:
                self.lay_inputs(count)
            shutil.rmtree(self.folder / "out", ignore_errors=True)
            os.sync()  # or a run would wait for what the last has left to write
            times.append(timed(*command).seconds)
            if times[-1] < LEAST_SECONDS and not self.only_checks:
                each = times[-1] / count
                if count >= 2 * fewer:
                    each = max((times[-1] - sooner) / (count - fewer), each / 4)
                fewer, sooner = count, times[-1]
                count, times = count + math.ceil((1.12 * LEAST_SECONDS - sooner) / each), []
        if set(os.listdir(outputs)) != set(os.listdir(self.folder / "in")):
            raise SystemExit(f"{self.work.name}: {command} has not written a file for each input")
        pairs = [(outputs / path.name, path) for path in (self.folder / "expected").iterdir()]
        mean = max(float(difference(read(made), read(expected)).mean()) for made, expected in pairs)
        return Result(
            count / statistics.median(times), count, mean, sum(made.stat().st_size for made, _ in pairs)
        )

    def time_peer(self, *arguments: str) -> Result:
        out = self.folder / "out"
        result = self.measure(out, sys.executable, *arguments, self.folder / "in", out)
        if result.mean > self.work.peer_mean:
            raise SystemExit(f"{self.work.name}: the results of {arguments[0]} are off by {result.mean:.2f}")
        return result

    def greatest_difference(self, device: str) -> float:
        """Of the first file, before any lossy encoding."""
        save = {**self.work.save, "format": "png"}
        save.pop("quality", None)
        job = {
            "name": "check",
            "image": {"inputs": str(self.sources[0]), "chain": self.work.chain, "save": save},
        }
        timed(GRIDKILN, "run", write_job(self.folder, job), f"--device={device}")
        ours = read(self.folder / "out/check/images/0.png")
        return float(difference(ours, self.work.expected(self.sources[0])).max())

    def run(
        self, label: str, device: str, times: float = 0, codec: str = "cpu", shrinks: bool = False
    ) -> None:
        """`times` is the target, against the faster peer."""
        if device not in self.devices:
            return
        work, out = self.work, self.folder / "out/job"
        job = {"image": {"inputs": "in", "chain": work.chain, "save": work.save, "codec": codec}}
        job["image"] |= {"read": {"shrink": True}} if shrinks else {}
        ours = self.measure(
            out / "images", GRIDKILN, "run", write_job(self.folder, job), f"--device={device}"
        )
        codecs = [entry["codec"] for entry in manifest(out)["outputs"] if "codec" in entry]
        is_exact = codec == "cpu" and not shrinks
        most = self.greatest_difference(device) if is_exact else 0
        is_right = codecs == [codec] * ours.count and ours.mean < work.mean and most <= work.most
        best = max(self.peers, key=lambda name: self.peers[name].rate)
        ratio, size = ours.rate / self.peers[best].rate, ours.size / self.peers[best].size
        rates = ", ".join(f"{name} {theirs.rate:.1f}" for name, theirs in self.peers.items())
        figures = (
            f"{ours.rate:.1f} files/s, {ratio:.2f}x {best} ({rates}); {size:.3f} of its size; "
            f"differs by {f'{most:.0f} at most, ' * is_exact}{ours.mean:.2f} on average as saved; "
            f"inputs {statistics.mean(path.stat().st_size for path in self.sources) / 1e6:.2f} MB"
        )
        target, met = "right output", is_right
        if is_right and times and not self.only_checks:
            # Weaker compression would be an easy way to speed.
            target, met = f"{times}x", ratio >= times and (size <= 1 or self.extension != "png")
        details = [
            label,
            "GPU" if device == "gpu" else "no GPU",
            *["nvJPEG"] * (codec == "gpu"),
            *["shrink"] * shrinks,
        ]
        self.table.row(f"{', '.join(details)}, {ours.count} files", figures, target, met)

    def run_both(self, label: str, with_gpu: float = 0, without: float = 0) -> None:
        self.run(label, "gpu", with_gpu)
        self.run(label, "cpu", without)


def edges(table: Table, folder: Path) -> None:
    Contest(table, folder, EDGES, "jpg", 64).run_both("edges", 12, 1.5)


def photos(table: Table, folder: Path) -> None:
    contest = Contest(table, folder, PHOTOS, "jpg", 48)
    contest.run("photos", "gpu", 4)
    contest.run("photos", "cpu", 1, shrinks=True)


def small(table: Table, folder: Path) -> None:
    Contest(table, folder, SMALL, "jpg", 2500).run_both("small", 3, 1)


def cells(table: Table, folder: Path) -> None:
    Contest(table, folder, CELLS, "tif", 48).run_both("cells", 5, 1)


def smooth(table: Table, folder: Path) -> None:
    Contest(table, folder, SMOOTH, "tif", 48).run_both("smooth", 2, 1.2)


def png(table: Table, folder: Path) -> None:
    Contest(table, folder, EDGES, "png", 32).run_both("png", 2.5, 1.5)


def denoise(table: Table, folder: Path) -> None:
    Contest(table, folder, DENOISE, "jpg", 32).run("denoise", "gpu", 10)


def nvjpeg(table: Table, folder: Path) -> None:
    Contest(table, folder, EDGES, "jpg", 64).run("edges", "gpu", 5, codec="gpu")


def disk(table: Table, _: Path) -> None:
    """In the working folder. We sync every output, and the peers none."""
    for work, different in ((PHOTOS, 48), (SMALL, 2500)):
        with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
            contest = Contest(table, Path(folder), work, "jpg", different)
            contest.run(f"{work.name} on disk", "gpu")
            contest.run(f"{work.name} on disk", "cpu", shrinks=work is PHOTOS)


WITH_GPU: list[Callable[[Table, Path], None]] = [denoise, nvjpeg]
ROWS: list[Callable[[Table, Path], None]] = [edges, photos, small, cells, smooth, png, disk]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--device", choices=["cpu", "gpu"], help="leave out the runs on the other")
    parser.add_argument(
        "--check", action="store_true", help=f"take {COMPARED_FILES} files and judge only the outputs"
    )
    options = parser.parse_args()
    Contest.devices, Contest.only_checks = (
        (options.device,) if options.device else Contest.devices,
        options.check,
    )
    cv2.setNumThreads(0)  # its pool does not survive a fork
    run_rows(ROWS + (WITH_GPU if "gpu" in Contest.devices else []), options.rows, "/dev/shm")
