"""Jobs that have very many of one thing, for bookkeeping.py. Each writes its inputs and returns the job."""

from pathlib import Path

import numpy as np
import tifffile
from common import Json
from PIL import Image


def stack(folder: Path, pages: int, saved_as: str) -> Json:
    pixels = np.random.default_rng(1).integers(0, 256, (pages, 16, 16), dtype=np.uint8)
    with tifffile.TiffWriter(folder / "stack.tif") as file:
        for page in pixels:
            file.write(page, metadata=None)
    return {"image": {"inputs": "stack.tif", "chain": ["sobel"], "save": {"format": saved_as}}}


def tiff_pages(folder: Path, count: int) -> Json:
    return stack(folder, count, "tiff")


def exr_pages(folder: Path, count: int) -> Json:
    return stack(folder, count, "exr")


def probes(_folder: Path, count: int) -> Json:
    places = {f"p{number}": {"x": number % 300, "y": number // 300} for number in range(count)}
    return {"heat": {"grid": {"width": 300, "height": 200}, "k": 0.2, "steps": 10, "probes": places}}


def excludes(folder: Path, count: int) -> Json:
    """Each file but one is left out by a pattern of its own, half of them with a wildcard."""
    (folder / "in").mkdir()
    Image.new("L", (8, 8)).save(folder / "in/kept.png")
    for number in range(count):
        (folder / f"in/{number}.png").touch()
    patterns = [f"in/{number}.{'png' if number % 2 else '*'}" for number in range(count)]
    return {"image": {"inputs": "in", "exclude": patterns}}
