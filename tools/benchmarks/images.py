"""Files to files in /dev/shm, against OpenCV and libvips. All sides are timed as whole processes."""

import argparse
import functools
import multiprocessing
import os
import shutil
import sys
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


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())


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


class Contest:
    """Makes the inputs and times the peers, once for all of our runs."""

    check_on: str | None = None

    def __init__(self, table: Table, folder: Path, work: Work, extension: str, count: int) -> None:
        self.table, self.folder, self.work = table, folder, work
        self.count = COMPARED_FILES if self.check_on else count
        self.inputs = [folder / f"in/{number}.{extension}" for number in range(self.count)]
        self.compared = [self.inputs[at] for at in np.linspace(0, self.count - 1, COMPARED_FILES, dtype=int)]
        for name in ("in", "expected"):
            (folder / name).mkdir()
        landscape()
        with multiprocessing.get_context("fork").Pool() as pool:
            pool.map(functools.partial(make_input, *work.size), self.inputs)
        for source in self.compared:
            quality = work.save.get("quality", 90)
            image_peer.save(str(folder / "expected" / source.name), work.expected(source), quality)
        self.peer_bytes: dict[str, int] = {}
        self.peers = {"OpenCV": self.run_peer("OpenCV", image_peer.__file__, work.name)}
        if work.is_crop:
            self.peers["libvips"] = self.run_peer("libvips", vips_peer.__file__)

    def run_peer(self, name: str, *arguments: str) -> float:
        seconds = timed(sys.executable, *arguments, self.folder / "in", self.folder / name).seconds
        if (mean := self.mean_difference(self.folder / name)) > self.work.peer_mean:
            raise SystemExit(f"{self.work.name}: the results of {name} are off by {mean:.2f} on average")
        self.peer_bytes[name] = folder_bytes(self.folder / name)
        shutil.rmtree(self.folder / name)
        return seconds

    def mean_difference(self, outputs: Path) -> float:
        """Of the worst file among those compared, as saved."""
        if set(os.listdir(outputs)) != {source.name for source in self.inputs}:
            return float("inf")
        return max(
            float(difference(read(outputs / path.name), read(path)).mean())
            for path in (self.folder / "expected").iterdir()
        )

    def greatest_difference(self, device: str) -> float:
        """Of the first file, before any lossy encoding."""
        save = {**self.work.save, "format": "png"}
        save.pop("quality", None)
        job = {
            "name": "check",
            "image": {"inputs": str(self.inputs[0]), "chain": self.work.chain, "save": save},
        }
        timed(GRIDKILN, "run", write_job(self.folder, job), f"--device={device}")
        ours = read(self.folder / "out/check/images/0.png")
        return float(difference(ours, self.work.expected(self.inputs[0])).max())

    def run(
        self, label: str, times: float = 0, device: str = "gpu", codec: str = "cpu", shrinks: bool = False
    ) -> None:
        """`times` is the target, against the faster peer."""
        if self.check_on == "cpu":
            device = codec = "cpu"
        work, out = self.work, self.folder / "out/job"
        job = {"image": {"inputs": "in", "chain": work.chain, "save": work.save, "codec": codec}}
        job["image"] |= {"read": {"shrink": True}} if shrinks else {}
        seconds = timed(GRIDKILN, "run", write_job(self.folder, job), f"--device={device}").seconds
        codecs = [entry["codec"] for entry in manifest(out)["outputs"] if "codec" in entry]
        mean, most = self.mean_difference(out / "images"), self.greatest_difference(device)
        is_right = codecs == [codec] * self.count and mean < work.mean and most <= work.most
        best = min(self.peers, key=lambda name: self.peers[name])
        ratio = self.peers[best] / seconds
        size = folder_bytes(out / "images") / self.peer_bytes[best]
        rates = ", ".join(f"{name} {self.count / theirs:.1f}" for name, theirs in self.peers.items())
        figures = (
            f"{self.count / seconds:.0f} files/s, {ratio:.2f}x {best} ({rates}); "
            f"{size:.3f} of its size; "
            f"differs by {most:.0f} at most, {mean:.2f} on average as saved; "
            f"inputs {folder_bytes(self.folder / 'in') / self.count / 1e6:.2f} MB"
        )
        target, met = "right output", is_right
        if is_right and times and not self.check_on:
            # Weaker compression would be an easy way to speed.
            target, met = f"{times}x", ratio >= times and (size <= 1 or self.inputs[0].suffix != ".png")
        self.table.row(f"{label}, {self.count} files", figures, target, met)
        shutil.rmtree(self.folder / "out")

    def run_each_way(self, label: str) -> None:
        self.run(f"{label}, no GPU", device="cpu")
        self.run(label)
        if self.inputs[0].suffix == ".jpg":
            self.run(f"{label}, codec: gpu", codec="gpu")


def jpeg(table: Table, folder: Path) -> None:
    contest = Contest(table, folder, EDGES, "jpg", 1500)
    contest.run("JPEG, edges", 12)
    contest.run("JPEG, edges, codec: gpu", 5, codec="gpu")


def cpu(table: Table, folder: Path) -> None:
    Contest(table, folder, EDGES, "jpg", 400).run("JPEG, edges, no GPU", 1, device="cpu")


def denoise(table: Table, folder: Path) -> None:
    Contest(table, folder, DENOISE, "jpg", 160).run("JPEG, denoise", 10)


def png(table: Table, folder: Path) -> None:
    Contest(table, folder, EDGES, "png", 240).run("PNG, edges", 1)


def photos(table: Table, folder: Path) -> None:
    contest = Contest(table, folder, PHOTOS, "jpg", 400)
    contest.run_each_way("24 MP JPEG, crop")
    contest.run("24 MP JPEG, crop, shrink, no GPU", device="cpu", shrinks=True)
    contest.run("24 MP JPEG, crop, shrink", shrinks=True)


def small(table: Table, folder: Path) -> None:
    Contest(table, folder, SMALL, "jpg", 10000).run_each_way("small JPEG, crop")


def cells(table: Table, folder: Path) -> None:
    Contest(table, folder, CELLS, "tif", 320).run_each_way("16-bit TIFF, cells")


def smooth(table: Table, folder: Path) -> None:
    Contest(table, folder, SMOOTH, "tif", 640).run_each_way("16-bit TIFF, smooth")


ROWS: list[Callable[[Table, Path], None]] = [jpeg, png, cpu, denoise, photos, small, cells, smooth]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument(
        "--check-on",
        choices=["cpu", "gpu"],
        help=f"take {COMPARED_FILES} files and judge only the outputs; cpu needs no GPU for any row",
    )
    options = parser.parse_args()
    Contest.check_on = options.check_on
    cv2.setNumThreads(0)  # its pool does not survive a fork
    run_rows(ROWS, options.rows, "/dev/shm")
