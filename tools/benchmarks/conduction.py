"""Conduction jobs through the product's own path, against SciPy, CuPy and the copy bandwidth.

python tools/benchmarks/conduction.py [ROW...]
"""

import shutil
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cupy
import cupyx.scipy.sparse.linalg
import h5py
import numpy as np
from common import GRIDKILN, Json, Table, manifest, run_rows, timed, write_job
from scipy import sparse
from scipy.sparse.linalg import splu

MILLIMETRES = 512
INSULATION: Json = {"conductivity": 0.02, "density": 30, "heat_capacity": 1400}
PLASTER: Json = {"conductivity": 0.8, "density": 1400, "heat_capacity": 1000}
ALUMINIUM: Json = {"conductivity": 200, "density": 2700, "heat_capacity": 900}
SURFACES: Json = {"left": {"h": 7.7, "ambient": 20}, "right": {"h": 25, "ambient": -5}}

# x, y, width and height in mm: plaster on both faces, a foil, and three studs across the insulation.
PARTS: list[tuple[tuple[int, ...], Json]] = [
    ((0, 0, 14, 512), PLASTER),
    ((490, 0, 22, 512), PLASTER),
    ((102, 0, 2, 512), ALUMINIUM),
]
for top in (50, 222, 398):
    PARTS += [(box, ALUMINIUM) for box in ((14, top, 476, 2), (14, top, 2, 50), (488, top, 2, 50))]


def wall(side: int, **more: object) -> Json:
    """The same wall at every resolution; at 256² its metal is one cell thick."""
    keys = ("x", "y", "width", "height")
    return {
        "size": {"width": MILLIMETRES / 1000, "height": MILLIMETRES / 1000},
        "cell": MILLIMETRES / side / 1000,
        "material": INSULATION,
        "regions": [
            {"rect": {key: mm / 1000 for key, mm in zip(keys, box, strict=True)}, "material": material}
            for box, material in PARTS
        ],
        "boundary": {name: {"convection": surface} for name, surface in SURFACES.items()},
        **more,
    }


def equations(side: int) -> tuple[Any, Any]:
    """The steady wall's matrix and right-hand side."""
    k = np.full((side, side), INSULATION["conductivity"])
    for box, material in PARTS:
        x, y, width, height = (mm * side // MILLIMETRES for mm in box)
        k[y : y + height, x : x + width] = material["conductivity"]
    east, leak, given = np.zeros((3, side, side))
    east[:, :-1] = 2 / (1 / k[:, :-1] + 1 / k[:, 1:])
    south = 2 / (1 / k[:-1] + 1 / k[1:])
    for column, surface in zip((0, -1), SURFACES.values(), strict=True):
        leak[:, column] = 1 / (0.5 / k[:, column] + side * 1000 / MILLIMETRES / surface["h"])
        given[:, column] = leak[:, column] * surface["ambient"]
    links = sparse.diags([east.ravel()[:-1], south.ravel()], [1, side])
    links += links.T
    return (sparse.diags(links @ np.ones(side**2) + leak.ravel()) - links).tocsr(), given.ravel()


@dataclass
class Run:
    seconds: float  # the manifest's compute_seconds, which has the solver's set-up
    whole_process: float
    results: Json


def run(folder: Path, job: Json, repeats: int = 3, device: str = "gpu") -> Run:
    """Medians. Leaves the last run's files."""
    seconds, whole = [], []
    for _ in range(repeats):
        shutil.rmtree(folder / "out", ignore_errors=True)
        whole.append(
            timed(GRIDKILN, "run", write_job(folder, {"conduction": job}), f"--device={device}").seconds
        )
        written = manifest(folder / "out/job")
        seconds.append(written["run"]["compute_seconds"])
    return Run(statistics.median(seconds), statistics.median(whole), written["results"])


def by_scipy(matrix: Any, given: Any) -> tuple[float, Any]:
    """With SuperLU's settings for symmetric matrices, which beat spsolve's defaults."""
    columns = matrix.tocsc()
    start = time.perf_counter()
    factors = splu(columns, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    solution = factors.solve(given)
    return time.perf_counter() - start, solution


def by_cupy(matrix: Any, given: Any) -> tuple[float, Any]:
    """Timed with the matrix on the GPU and the kernels compiled."""
    on_gpu, right = cupyx.scipy.sparse.csr_matrix(matrix), cupy.asarray(given)
    inverse = 1 / on_gpu.diagonal()
    diagonal = cupyx.scipy.sparse.linalg.LinearOperator(
        matrix.shape, lambda vector: inverse * vector, dtype=float
    )
    limits = {"M": diagonal, "atol": 1e-8 * float(np.linalg.norm(given))}
    limits["rtol" if int(cupy.__version__.split(".")[0]) >= 14 else "tol"] = 0.0
    cupyx.scipy.sparse.linalg.cg(on_gpu, right, maxiter=5, **limits)
    start = time.perf_counter()
    solution = cupyx.scipy.sparse.linalg.cg(on_gpu, right, **limits)[0].get()
    return time.perf_counter() - start, solution


def steady(table: Table, folder: Path) -> None:
    ours = run(folder, wall(2048, steady=True))
    with h5py.File(folder / "out/job/temperature.h5") as file:
        field = file["temperature"][0].ravel()
    matrix, given = equations(2048)

    def residual(solution: Any) -> float:
        return float(np.linalg.norm(given - matrix @ solution) / np.linalg.norm(given))

    figures = (
        f"{ours.seconds:.3f} s, whole process {ours.whole_process:.2f} s, residual {residual(field):.1e}"
    )
    table.row("steady wall 2048^2", figures, "1e-8", residual(field) <= 1e-8)
    for name, peer, times in (
        ("CuPy, Jacobi-preconditioned CG", by_cupy, 10),
        ("SciPy, direct", by_scipy, 100),
    ):
        seconds, solution = peer(matrix, given)
        difference = float(np.abs(solution - field).max())
        figures = (
            f"{seconds:.1f} s, {seconds / ours.seconds:.0f}x ours "
            f"({seconds / ours.whole_process:.0f}x the process), "
            f"residual {residual(solution):.1e}, differs by {difference:.1e} K"
        )
        table.row(f"  {name}", figures, f"{times}x", seconds >= times * ours.seconds and difference < 1e-3)


def growth(table: Table, folder: Path) -> None:
    runs = {side: run(folder, wall(side, steady=True), 1) for side in (256, 512, 1024, 2048, 4096)}
    counts = {side: one.results["solver"]["iterations"] for side, one in runs.items()}
    figures = ", ".join(f"{side}: {counts[side]} in {one.seconds:.3f} s" for side, one in runs.items())
    table.row("iterations by side", figures, "at most doubled", counts[4096] <= 2 * counts[256])


def copy_bandwidth() -> float:
    """Bytes read and written a second, copying a field of 8192² doubles."""
    source, target = cupy.ones((2, 8192**2))
    marks = [cupy.cuda.Event() for _ in range(21)]
    for mark in marks:
        target.data.copy_from_device_async(source.data, source.nbytes)
        mark.record()
    marks[-1].synchronize()
    return float(
        2 * source.nbytes * 1000 / statistics.median(map(cupy.cuda.get_elapsed_time, marks, marks[1:]))
    )


def explicit(table: Table, folder: Path) -> None:
    heater = {"circle": {"x": 0.25, "y": 0.15, "radius": 0.02}, "power_density": 1e4}
    ours = run(folder, wall(8192, initial={"noise": {"max": 20}}, duration=0.001, heaters=[heater]))
    rate, limit = 8192**2 * ours.results["steps"] / ours.seconds, copy_bandwidth() / 16
    figures = f"{rate / 1e9:.0f} Gcell/s, {rate / limit:.0%} of the copy limit ({limit / 1e9:.0f})"
    is_right = ours.results["energy_balance"]["error"] < 1e-6
    table.row(
        f"explicit wall 8192^2, {ours.results['steps']} steps",
        figures,
        "70 %",
        is_right and rate >= 0.7 * limit,
    )


def implicit(table: Table, folder: Path) -> None:
    for side in (256, 2048):
        ours = run(folder, wall(side, initial=20, duration=3600, method="implicit", time_step=180), 1)
        steps, iterations = ours.results["steps"], ours.results["solver"]["iterations"]
        table.row(
            f"implicit wall {side}^2",
            f"{1000 * ours.seconds / steps:.1f} ms and {iterations / steps:.0f} iterations a step",
        )


def cpu(table: Table, folder: Path) -> None:
    table.row("steady wall 2048^2, no GPU", f"{run(folder, wall(2048, steady=True), 1, 'cpu').seconds:.2f} s")
    ours = run(folder, wall(2048, initial=20, duration=0.01), 1, "cpu")
    table.row(
        "explicit wall 2048^2, no GPU", f"{2048**2 * ours.results['steps'] / ours.seconds / 1e9:.1f} Gcell/s"
    )


if __name__ == "__main__":
    run_rows([steady, growth, explicit, implicit, cpu], sys.argv[1:], "/dev/shm")
