#!/usr/bin/env python3
"""Times the filter kernels beside NPP and CuPy, on 3840x2160 8-bit RGB that is on the GPU already.

Needs a GPU, CuPy, and nvcc with NPP. Exits with 1 if an output is wrong or a ratio is short of its goal.
"""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np
from common import PROGRAMS, ROOT
from cupyx.scipy import ndimage
from numpy.typing import NDArray

WIDTH, HEIGHT = 3840, 2160
GOALS = {"box7": 3.5, "box50": 3.5, "gaussian": 1.5, "median": 1.5, "bilateral": 1.5, "edges": 5.0}
LUMA = (0.2126, 0.7152, 0.0722)

GpuArray = Any  # CuPy has no type stubs.


@dataclass(frozen=True)
class Result:
    microseconds: float
    output: GpuArray


def photo_like() -> GpuArray:
    """Shapes of every size with sharp edges, and grain. No part of it repeats."""
    random = cp.random.default_rng(1)
    image = cp.zeros((HEIGHT, WIDTH, 3), cp.float32)
    for cell in (240, 60, 15):
        coarse = random.standard_normal((HEIGHT // cell, WIDTH // cell, 3), cp.float32)
        smooth = ndimage.zoom(coarse, (cell, cell, 1), order=1)
        image += cell**0.5 * (smooth + cp.sign(smooth[..., :1]))
    image = 128 + 1.8 * image + 4 * random.standard_normal(image.shape, cp.float32)
    return image.clip(0, 255).astype(cp.uint8)


def edges(gray: GpuArray) -> GpuArray:
    blurred = ndimage.gaussian_filter(gray, 2, mode="nearest")
    return cp.hypot(ndimage.sobel(blurred, 0, mode="nearest"), ndimage.sobel(blurred, 1, mode="nearest"))


def bilateral(image: GpuArray, sigma: float, sigma_range: float) -> GpuArray:
    radius = math.ceil(2 * sigma)
    padded = cp.pad(image, ((radius, radius), (radius, radius), (0, 0)), mode="edge")
    total, weights = cp.zeros_like(image), cp.zeros_like(image[..., :1])
    for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1):
        distance = (x - radius) ** 2 + (y - radius) ** 2
        if distance <= radius**2:
            other = padded[y : y + HEIGHT, x : x + WIDTH]
            difference = ((other - image) ** 2).sum(axis=2, keepdims=True)
            weight = cp.exp(-distance / (2 * sigma**2) - difference / (2 * sigma_range**2))
            total += weight * other
            weights += weight
    return total / weights


def ndimage_filters(image: GpuArray) -> dict[str, Callable[[], GpuArray]]:
    return {
        "box7": lambda: ndimage.uniform_filter(image, (15, 15, 1), mode="nearest"),
        "box50": lambda: ndimage.uniform_filter(image, (101, 101, 1), mode="nearest"),
        "gaussian": lambda: ndimage.gaussian_filter(image, (2, 2, 0), mode="nearest"),
        "median": lambda: ndimage.median_filter(image, (5, 5, 1), mode="nearest"),
    }


def exact_outputs(image: GpuArray) -> dict[str, GpuArray]:
    """The definitions in float64, in levels and not rounded."""
    real = image.astype(cp.float64)
    outputs = {name: run() for name, run in ndimage_filters(real).items()}
    outputs["bilateral"] = bilateral(real, 3, 0.1 * 255)
    outputs["edges"] = (edges((real * cp.asarray(LUMA)).sum(axis=2)) / 4).clip(0, 255)
    return outputs


def time_on_gpu(run: Callable[[], GpuArray]) -> Result:
    """As timing.cuh does: the median of 7 rounds of 10."""
    output = run()
    rounds = []
    for _ in range(7):
        start, end = cp.cuda.Event(), cp.cuda.Event()
        start.record()
        for _ in range(10):
            run()
        end.record()
        end.synchronize()
        rounds.append(cp.cuda.get_elapsed_time(start, end) * 100)
    return Result(statistics.median(rounds), output)


def run_cupy(image: GpuArray) -> dict[str, Result]:
    luma = cp.ElementwiseKernel(
        "uint8 r, uint8 g, uint8 b", "float32 y", "y = {}f * r + {}f * g + {}f * b".format(*LUMA)
    )
    to_bytes = cp.ElementwiseKernel("float32 v", "uint8 level", "level = rintf(fminf(v / 4, 255))")
    runs = ndimage_filters(image)
    runs["edges"] = lambda: to_bytes(edges(luma(image[..., 0], image[..., 1], image[..., 2])))
    return {name: time_on_gpu(run) for name, run in runs.items()}


def run_program(program: Path, folder: Path) -> dict[str, Result]:
    """Of the ways named `work` and `work.variant`, the fastest counts."""
    lines = subprocess.run([program, folder], check=True, stdout=subprocess.PIPE, text=True).stdout
    results = {}
    for name, microseconds in sorted(map(str.split, lines.splitlines()), key=lambda words: -float(words[1])):
        output: NDArray[np.uint8] = np.fromfile(folder / f"{name}.raw", np.uint8)
        pixels = cp.asarray(output).reshape(HEIGHT, WIDTH, -1).squeeze()
        results[name.partition(".")[0]] = Result(float(microseconds), pixels)
    return results


def compile_npp(nvcc: str, folder: Path) -> Path:
    program = folder / "npp_kernels"
    source = Path(__file__).with_name("npp_kernels.cu")
    subprocess.run([nvcc, "-O2", f"-I{ROOT}", source, "-o", program, "-lnppif", "-lnppc"], check=True)
    return program


def worst_error(result: Result, exact: GpuArray, margin: int = 0) -> float:
    error = cp.abs(result.output - exact)
    return float(error[margin : HEIGHT - margin, margin : WIDTH - margin].max())


def print_table(ours: dict[str, Result], peers: list[dict[str, Result]], exact: dict[str, GpuArray]) -> bool:
    """Returns whether every output is right and every goal is reached."""
    print("Microseconds, and in brackets the greatest error in levels. Correct rounding gives 0.5.")
    print(f"{'':10}{'gridkiln':>16}{'NPP':>16}{'CuPy':>16}{'ratio':>8}{'goal':>6}")
    verdicts = []
    for name, goal in GOALS.items():
        error = worst_error(ours[name], exact[name])
        cells = [f"{ours[name].microseconds:.0f} ({error:.2f})"]
        for peer in peers:
            found = peer.get(name)
            cells.append(
                f"{found.microseconds:.0f} ({worst_error(found, exact[name], 2):.2f})" if found else "-"
            )
        ratio = min(peer[name].microseconds for peer in peers if name in peer) / ours[name].microseconds
        verdicts.append("WRONG" if error > 0.501 else "SHORT" if ratio < goal else "ok")
        print(f"{name:10}{''.join(f'{cell:>16}' for cell in cells)}{ratio:8.2f}{goal:6.1f}  {verdicts[-1]}")
    print(f"Reading and packing with no filter between them take {ours['copy'].microseconds:.0f}.")
    return set(verdicts) == {"ok"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=PROGRAMS / "filter_kernels", help="the built target")
    parser.add_argument("--nvcc", default="nvcc", help="that of a CUDA Toolkit with NPP")
    options = parser.parse_args()
    print(cp.cuda.runtime.getDeviceProperties(0)["name"].decode(), "with CuPy", cp.__version__)
    image = photo_like()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        image.get().tofile(folder / "input.raw")
        ours = run_program(options.program.resolve(), folder)
        npp = run_program(compile_npp(options.nvcc, folder), folder)
    return 0 if print_table(ours, [npp, run_cupy(image)], exact_outputs(image)) else 1


if __name__ == "__main__":
    sys.exit(main())
