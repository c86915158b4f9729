"""Jobs in three dimensions through the product's own path, against TauFactor, PyAMG and plain kernels.

python tools/benchmarks/volumes.py [ROW...]
"""

import math
import shutil
import sys
import time
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import h5py
import numpy as np
import tifffile
import yaml
from common import ROOT, Json, Table, manifest, peak_memory, run_rows, write_job
from conduction import ALUMINIUM, INSULATION, PLASTER, copy_bandwidth, run
from heat import rate, textbook

sys.path.append(str(ROOT / "tests/python"))


def cube(side: float) -> Json:
    return {"width": side, "height": side, "depth": side}


def place(x: float, y: float, z: float) -> Json:
    return {"x": x, "y": y, "z": z}


def context_bytes(folder: Path) -> int:
    """What a tiny job shows the CUDA context to take."""
    tiny = {"name": "tiny", "heat": {"grid": cube(8), "k": 0.1, "steps": 200_000}}
    return peak_memory(write_job(folder, tiny))[0]


def huge(table: Table, folder: Path) -> None:
    """At k = 1/6 a unit of heat is a random walk, whose chance to be back is known exactly."""
    side, half = 2048, 60
    spots = [(200, 200, 200), (1900, 1000, 512), (1024, 1024, 1024), (1920, 1920, 1920)]
    heat = {
        "grid": cube(side),
        "k": 1 / 6,
        "steps": 2 * half,
        "initial": {"regions": [{"point": place(*spot), "temperature": 1} for spot in spots]},
        "probes": {str(spot[2]): place(*spot) for spot in spots},
        "record": {"snapshots": {"compression": "gzip"}},
    }
    context, start = context_bytes(folder), time.perf_counter()
    device, host = peak_memory(write_job(folder, {"heat": heat}))
    seconds, done, field = time.perf_counter() - start, manifest(folder / "out/job"), 4 * side**3
    walks = math.comb(2 * half, half) * sum(
        math.comb(half, n) ** 2 * math.comb(2 * n, n) for n in range(half + 1)
    )
    values, total = set(done["results"]["probes"].values()), done["results"]["mean"] * side**3
    error = abs(max(values) / (walks / 36**half) - 1)
    speed = side**3 * 2 * half / done["run"]["compute_seconds"] / 1e9
    figures = f"{speed:.0f} Gcell/s, error {error:.0e}, heat {total:.6f}, whole process {seconds:.0f} s"
    is_right = len(values) == 1 and error < 1e-4 and abs(total - len(spots)) < 1e-4
    table.row("heat 2048^3, four random walks", figures, "right", is_right)
    figures = f"GPU {(device - context) / field:.2f} fields, host {host / field:.3f}"
    table.row("  memory", figures, "2.2", device - context <= 2.2 * field)


def heat(table: Table, folder: Path) -> None:
    def ours(side: int, steps: int, precision: str = "float32") -> float:
        ball = {"sphere": {**place(*[side // 2] * 3), "radius": side // 8}, "temperature": 1}
        job = {"grid": cube(side), "k": 0.15, "steps": steps, "initial": {"noise": {"seed": 1}}}
        return rate(
            folder, {**job, "heaters": [ball], "precision": precision}, repeats=1 if side > 512 else 3
        )

    for side, steps, times in ((1024, 1000, 4.7), (512, 4000, 4.3)):
        speed, plain = ours(side, steps), textbook(side, dimensions=3)
        figures = f"{speed:.0f} Gcell/s, {speed / plain:.2f}x one step a pass ({plain:.0f})"
        table.row(f"heat {side}^3", figures, f"{times}x", speed >= times * plain)
    speed = ours(512, 2000, "float64")
    table.row("heat 512^3, float64", f"{speed:.0f} Gcell/s", "430", speed >= 430)


def two_phases(side: int) -> Any:
    """Smoothed noise, cut so that 30 % of the cells have label 2 and the rest label 1."""
    import torch

    noise = torch.randn(side, side, side, device="cuda", generator=torch.Generator("cuda").manual_seed(1))
    squares = torch.fft.fftfreq(side, device="cuda") ** 2
    damping = torch.exp(-2 * 9.8696 * 16 * (squares[:, None, None] + squares[:, None] + squares))
    smooth = torch.fft.ifftn(torch.fft.fftn(noise) * damping).real
    return (smooth > 0.524 * smooth.std()).to(torch.uint8).cpu().numpy() + 1


def true_residual(labels: Any, field: Any) -> float:
    """Relative, of the porous job's equations, found apart from the program."""
    import torch

    k = torch.where(torch.as_tensor(labels, device="cuda") == 2, 1.0, torch.tensor(0.01, dtype=torch.float64))
    cells = torch.as_tensor(field, device="cuda")
    gains = torch.zeros_like(cells)
    for axis in range(3):
        along, own, gain = (one.movedim(axis, 0) for one in (k, cells, gains))
        flows = 2 / (1 / along[1:] + 1 / along[:-1]) * (own[1:] - own[:-1])
        gain[:-1] += flows
        gain[1:] -= flows
    gains[0] += 2 * k[0] * (1 - cells[0])
    gains[-1] -= 2 * k[-1] * cells[-1]
    return float(gains.norm() / (2 * k[0]).norm())


def porous(table: Table, folder: Path) -> None:
    import torch

    sys.modules |= dict.fromkeys(
        ("IPython", "IPython.display"), MagicMock(version_info=(9, 0))
    )  # for its plots
    import taufactor

    runs = {}
    for side in (128, 512):
        labels = two_phases(side)
        tifffile.imwrite(folder / "labels.tif", labels, photometric="minisblack")
        job = {
            "size": cube(side),
            "cell": 1,
            "material": {"conductivity": 0.01},
            "regions": [{"labels": "labels.tif", "materials": {"2": {"conductivity": 1}}}],
            "boundary": {"front": {"temperature": 1}, "back": {"temperature": 0}},
            "steady": True,
            "solver": {"tolerance": 1e-8},
        }
        runs[side] = ours = run(folder, job)
    with h5py.File(folder / "out/job/temperature.h5") as file:
        residual = true_residual(labels, file["temperature"][0])
    figures = (
        f"whole process {ours.whole_process:.2f} s, solver {ours.seconds:.2f} s, residual {residual:.1e}, "
        f"conductivity {ours.results['heat_flow']['front'] / 512:.5f}"
    )
    table.row("steady porous 512^3", figures, "1e-8", residual <= 1e-8)
    few, many = (one.results["solver"]["iterations"] for one in runs.values())
    table.row("  iterations at 128^3 and 512^3", f"{few}, {many}", "at most doubled", many <= 2 * few)
    torch.cuda.empty_cache()
    each = (
        peak_memory(folder / "job.yaml", "--out", str(folder / "again"))[0] - context_bytes(folder)
    ) / 512**3
    table.row("  GPU memory", f"{each:.0f} bytes a cell", "130", each <= 130)

    start = time.perf_counter()
    peer = taufactor.MultiPhaseSolver(labels, {1: 0.01, 2: 1.0}, device="cuda")
    peer.solve(verbose=False, conv_crit=1e-2, iter_limit=12000)
    torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    figures = (
        f"{seconds:.1f} s, {seconds / ours.whole_process:.1f}x ours, conductivity {float(peer.D_eff[0]):.5f}"
    )
    table.row("  TauFactor, to 1 %", figures, "4x", seconds >= 4 * ours.whole_process)


def balcony(table: Table, folder: Path) -> None:
    import pyamg
    from conduction_reference import Equations

    job = yaml.safe_load((ROOT / "configs/iso10211_case3.yaml").read_text())["conduction"]
    job["cell"] = {"min": 0.002, "max": 0.05, "growth": 1.25}
    on_gpu, on_cpu = run(folder, job), run(folder, job, device="cpu")
    with h5py.File(folder / "out/job/temperature.h5") as file:
        field = file["temperature"][0]
        equations = Equations(job, [file[f"{axis}_faces"][:] for axis in "xyz"])
    figures = (
        f"{field.size:,} cells, {equations.given.size:,} solid; whole process {on_gpu.whole_process:.2f} s, "
        f"solver {on_gpu.seconds:.2f} s, {on_gpu.results['solver']['iterations']} iterations"
    )
    table.row("ISO 10211 case 3", figures, "2 s", on_gpu.whole_process <= 2)
    table.row("  no GPU", f"whole process {on_cpu.whole_process:.2f} s")
    matrix = equations.matrix.tocsr()
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    start = time.perf_counter()
    solution = pyamg.ruge_stuben_solver(matrix).solve(equations.given, tol=1e-9, accel="cg", maxiter=500)
    seconds = time.perf_counter() - start
    difference = np.nanmax(np.abs(equations.field(solution) - field))
    figures = f"{seconds:.1f} s, {seconds / on_cpu.whole_process:.1f}x that, differs by {difference:.0e} K"
    table.row(
        "  PyAMG, classical, with CG", figures, "1x", seconds > on_cpu.whole_process and difference < 1e-4
    )


def explicit(table: Table, folder: Path) -> None:
    regions = [
        {"box": {**place(0, 0, 0), **cube(0.512), "width": 0.014}, "material": PLASTER},
        {"box": {**place(0, 0, 0.3), **cube(0.512), "depth": 0.1}, "material": PLASTER},
        {
            "cylinder": {**place(0, 0.1, 0.1), "radius": 0.02, "axis": "x", "length": 0.512},
            "material": ALUMINIUM,
        },
        {"sphere": {**place(0.3, 0.3, 0.2), "radius": 0.08}, "material": ALUMINIUM},
    ]
    job = {"size": cube(0.512), "cell": 0.001, "material": INSULATION, "regions": regions, "duration": 0.001}
    job |= {"initial": {"noise": {"max": 20}}, "boundary": {"left": {"convection": {"h": 8, "ambient": 20}}}}
    ours = run(folder, job, 1)
    shutil.rmtree(folder / "out")
    speed, limit = 512**3 * ours.results["steps"] / ours.seconds, copy_bandwidth() / 16
    figures = f"{speed / 1e9:.0f} Gcell/s, {speed / limit:.0%} of the copy limit ({limit / 1e9:.0f})"
    is_right = ours.results["energy_balance"]["error"] < 1e-6
    table.row(
        f"explicit 512^3, {ours.results['steps']} steps", figures, "70 %", is_right and speed >= 0.7 * limit
    )


if __name__ == "__main__":
    run_rows([huge, heat, explicit, balcony, porous], sys.argv[1:], "/dev/shm")
