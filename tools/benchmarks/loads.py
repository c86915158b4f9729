"""Nonlinear conduction jobs through the product's own path, against the copy limit, CuPy and a linear twin.

python tools/benchmarks/loads.py [ROW...]
"""

import sys
import time
from pathlib import Path
from typing import Any

import cupy
import h5py
import numpy as np
from common import Json, Table, run_rows
from conduction import copy_bandwidth, run, wall
from scipy.special import ndtr

SHAPE = (128, 256, 512)  # z, y, x
CELL, STEP, SIGMA, WATTS = 1e-5, 2.0**-20, 5e-5, 100
START, SPEED = (0.001, 0.00128), 1.0
CONDUCTIVITY = [[0, 14], [800, 25], [1400, 32]]
HEAT_CAPACITY = [[0, 470], [800, 620], [1400, 700]]
DENSITY = 7900
MELTING = {"from": 1400, "to": 1450, "latent_heat": 270e3}
STEPS = 1024


def track() -> Json:
    """The start is noise, so that no cell is spared the work of a step."""
    depth, height, width = (round(cells * CELL, 9) for cells in SHAPE)
    return {
        "size": {"width": width, "height": height, "depth": depth},
        "cell": CELL,
        "material": {
            "conductivity": {"by_temperature": CONDUCTIVITY},
            "density": DENSITY,
            "heat_capacity": {"by_temperature": HEAT_CAPACITY},
            "melting": MELTING,
        },
        "heaters": [
            {
                "gaussian": {"sigma": {"x": SIGMA, "y": SIGMA, "z": 0}},
                "path": [[0, *START, 0], [0.003, START[0] + 0.003 * SPEED, START[1], 0]],
                "power": WATTS,
            }
        ],
        "initial": {"noise": {"min": 20, "max": 120}},
        "duration": STEPS * STEP,
        "time_step": STEP,
        "record": {"snapshots": {"at": [0]}},
    }


def pieces_of(rows: list[list[int]], scale: float = 1, latent: float = 0) -> Any:
    """By break: its temperature, the integral up to there, the value from there on, and half its slope."""
    breaks = np.unique([*(row[0] for row in rows), MELTING["from"], MELTING["to"]]).astype(float)
    values, widths = scale * np.interp(breaks, *np.transpose(rows)), np.diff(breaks)
    half_slopes = np.append(np.diff(values) / widths / 2, 0)
    values[breaks == MELTING["from"]] += latent / (MELTING["to"] - MELTING["from"])
    integrals = np.append(0, np.cumsum((values[:-1] + half_slopes[:-1] * widths) * widths))
    return np.array([breaks, integrals, values, half_slopes])


POTENTIAL = pieces_of(CONDUCTIVITY)
ENTHALPY = pieces_of(HEAT_CAPACITY, DENSITY, DENSITY * MELTING["latent_heat"])  # with the same breaks
RATE = STEP / CELL**2
INNER = (slice(1, -1),) * 3


def neighbours(padded: Any) -> list[Any]:
    """Of the inner cells, with insulated edges."""
    views = []
    for axis in range(3):
        along = padded.swapaxes(0, axis)
        along[0], along[-1] = along[1], along[-2]
        views += [along[part, 1:-1, 1:-1].swapaxes(0, axis) for part in (slice(None, -2), slice(2, None))]
    return views


class ByArrays:
    """The same scheme in CuPy. It keeps the enthalpy, which spares it one search a step."""

    def __init__(self) -> None:
        self.potential, self.enthalpy = cupy.asarray(POTENTIAL), cupy.asarray(ENTHALPY)
        self.padded = cupy.zeros([cells + 2 for cells in SHAPE])

    def enthalpy_of(self, temperatures: Any) -> Any:
        piece = cupy.searchsorted(self.enthalpy[0], temperatures, side="right") - 1
        low, integral, value, half_slope = (row[piece] for row in self.enthalpy)
        return integral + (value + half_slope * (temperatures - low)) * (temperatures - low)

    def locate(self, heat: Any) -> tuple[Any, Any]:
        """Each cell's piece, and how far its temperature is above that one's break."""
        piece = cupy.searchsorted(self.enthalpy[1], heat, side="right") - 1
        integral, value, half_slope = (row[piece] for row in self.enthalpy[1:])
        rest = heat - integral
        return piece, 2 * rest / (value + cupy.sqrt(value * value + 4 * half_slope * rest))

    def conduct(self, heat: Any) -> None:
        piece, rise = self.locate(heat)
        integral, value, half_slope = (row[piece] for row in self.potential[1:])
        self.padded[INNER] = integral + (value + half_slope * rise) * rise
        flow = -6 * self.padded[INNER]
        for view in neighbours(self.padded):
            flow += view
        heat += RATE * flow


class ByElementwiseKernels(ByArrays):
    """With all its arithmetic in two kernels, and the tables in their code."""

    def __init__(self) -> None:
        super().__init__()
        cases = " else ".join(
            f"if (heat >= {h[1]!r}) {{ const double rest = heat - {h[1]!r}, "
            f"rise = 2 * rest / ({h[2]!r} + sqrt({h[2] ** 2!r} + {4 * h[3]!r} * rest)); "
            f"potential = {k[1]!r} + ({k[2]!r} + {k[3]!r} * rise) * rise; }}"
            for h, k in zip(ENTHALPY.T.tolist()[::-1], POTENTIAL.T.tolist()[::-1], strict=True)
        )
        self.transform = cupy.ElementwiseKernel("float64 heat", "float64 potential", cases, "transform")
        self.spread = cupy.ElementwiseKernel(
            ", ".join(f"float64 {name}" for name in ("own", "a", "b", "c", "d", "e", "f")),
            "float64 heat",
            f"heat += {RATE!r} * (a + b + c + d + e + f - 6 * own)",
            "spread",
        )

    def conduct(self, heat: Any) -> None:
        self.transform(heat, self.padded[INNER])
        self.spread(self.padded[INNER], *neighbours(self.padded), heat)


def beam_windows() -> list[tuple[tuple[int, slice, slice], Any]]:
    """For each step, the cells under the beam and what a m³ of them gets."""

    def shares(centre: float) -> tuple[slice, Any]:
        first, end = int((centre - 6 * SIGMA) / CELL), int((centre + 6 * SIGMA) / CELL) + 1
        along = np.diff(ndtr((np.arange(first, end + 1) * CELL - centre) / SIGMA))
        return slice(first, end), along / along.sum()

    rows, down = shares(START[1])
    tracks = (shares(START[0] + SPEED * (step + 0.5) * STEP) for step in range(STEPS))
    return [
        ((0, rows, columns), cupy.asarray(np.outer(down, across) * WATTS * STEP / CELL**3))
        for columns, across in tracks
    ]


def by_cupy(peer: ByArrays, start: Any) -> tuple[float, Any]:
    """Timed with the fields and the beam's shares on the GPU, and the kernels compiled."""
    windows, heat = beam_windows(), peer.enthalpy_of(cupy.asarray(start))
    peer.conduct(heat.copy())
    cupy.cuda.Device().synchronize()
    began = time.perf_counter()
    for window, gains in windows:
        peer.conduct(heat)
        heat[window] += gains
    cupy.cuda.Device().synchronize()
    seconds = time.perf_counter() - began
    piece, rise = peer.locate(heat)
    return seconds, cupy.asnumpy(peer.enthalpy[0][piece] + rise)


def explicit(table: Table, folder: Path) -> None:
    ours = run(folder, track())
    with h5py.File(folder / "out/job/temperature.h5") as file:
        start, last = file["temperature"][:]
    rate, limit = last.size * ours.results["steps"] / ours.seconds, copy_bandwidth() / 16
    figures = f"{rate / 1e9:.0f} Gcell/s, {rate / limit:.0%} of the copy limit ({limit / 1e9:.0f})"
    is_right = ours.results["energy_balance"]["error"] < 1e-6 and last.max() > MELTING["to"]
    table.row(
        f"laser track 512x256x128, {ours.results['steps']} steps",
        figures,
        "50 %",
        is_right and rate >= limit / 2,
    )
    for name, peer in (("CuPy, arrays", ByArrays), ("CuPy, elementwise kernels", ByElementwiseKernels)):
        seconds, field = by_cupy(peer(), start)
        difference = float(np.abs(field - last).max())
        figures = f"{seconds:.2f} s, {seconds / ours.seconds:.1f}x ours, differs by {difference:.1e} K"
        table.row(f"  {name}", figures, "10x", seconds >= 10 * ours.seconds and difference < 1e-3)


def steady(table: Table, folder: Path) -> None:
    """conduction.py's wall in a fire. Its twin has the tables' first values, and only convection."""
    twin = wall(2048, steady=True)
    twin["boundary"]["left"] = {"convection": {"h": 150, "ambient": 1000}}
    hot = wall(2048, steady=True)
    hot["boundary"]["left"] = {
        "convection": {"h": 25, "ambient": 1000},
        "radiation": {"emissivity": 0.8, "ambient": 1000},
    }
    for owner in (hot, *hot["regions"]):
        cold = owner["material"]["conductivity"]
        owner["material"] = {
            "conductivity": {"by_temperature": [[20, cold], [1000, cold * (0.5 if cold > 1 else 3)]]}
        }
    linear, ours = run(folder, twin), run(folder, hot)
    solver = ours.results["solver"]
    figures = (
        f"{ours.seconds:.3f} s, {ours.seconds / linear.seconds:.1f}x its twin ({linear.seconds:.3f} s), "
        f"{solver['newton_iterations']} Newton iterations, {solver['iterations']} cycles"
    )
    is_right = ours.results["energy_balance"]["error"] < 1e-6
    table.row("steady wall 2048^2 in a fire", figures, "8x", is_right and ours.seconds <= 8 * linear.seconds)


if __name__ == "__main__":
    run_rows([explicit, steady], sys.argv[1:], "/dev/shm")
