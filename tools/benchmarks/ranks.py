"""One simulation on several ranks of one machine, with Open MPI's mpiexec.

python tools/benchmarks/ranks.py [ROW...]
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from common import GRIDKILN, PROGRAMS, Json, Table, manifest, run_rows, timed, write_job

CPUS = len(os.sched_getaffinity(0))
MPIEXEC = ["mpiexec", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1"]

# For the model: what a network adapter of 200 Gbit/s carries in each direction, and its latency.
NETWORK_BYTES_A_SECOND = 25e9
NETWORK_SECONDS = 20e-6

# Starts a rank, and notes the most memory that it had. A clean stop counts as success.
WATCHER = (
    "import os, resource, subprocess, sys; code = subprocess.call(sys.argv[2:]); "
    "name = sys.argv[1] + os.environ['OMPI_COMM_WORLD_RANK']; "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=open(name, 'w'), flush=True); "
    "sys.exit(0 if code == 75 else code)"
)

DRAW_START = "import sys, PIL.Image; PIL.Image.linear_gradient('L').resize((8192, 16384)).save(sys.argv[1])"
DRAW_SCAN = """
import sys, numpy, PIL.Image
first, *rest = map(PIL.Image.fromarray, numpy.random.default_rng(1).integers(0, 8, (1024, 256, 256), "u1"))
first.save(sys.argv[1], save_all=True, append_images=rest)
"""


def heat(grid: Json, steps: int) -> Json:
    middle = {axis: grid[side] // 2 for axis, side in zip("xyz", grid, strict=False)}
    shape = {"sphere" if "depth" in grid else "circle": {**middle, "radius": 40}}
    return {
        "heat": {
            "grid": grid,
            "k": 0.15,
            "steps": steps,
            "initial": {"noise": {"seed": 1}},
            "boundary": "periodic",
            "heaters": [{**shape, "temperature": 2, "until": steps // 2}],
            "probes": {"middle": middle},
            "record": {"probes": {"every": 50}},
        }
    }


def conduction(sides: list[int], is_nonlinear: bool = False) -> Json:
    """With cells of 1 mm, and the fewest steps that any job takes, which is 1,000."""
    material = {"conductivity": 20, "density": 7900, "heat_capacity": 500}
    middle = {axis: side / 2000 for axis, side in zip("xyz", sides, strict=False)}
    beam = [{"gaussian": {"sigma": 0.004}, "at": middle, "power": 500}]
    return {
        "conduction": {
            "size": {
                name: side / 1000 for name, side in zip(["width", "height", "depth"], sides, strict=False)
            },
            "cell": 0.001,
            "material": material,
            "heaters": beam if is_nonlinear else [],
            "boundary": {"convection": {"h": 500, "ambient": 100}},
            "initial": {"noise": {"min": 20, "max": 30, "seed": 1}},
            "duration": 10,
            "probes": {"middle": middle},
        }
    }


def run_on_cpu(folder: Path, job: Json, ranks: int, threads: int) -> Json:
    """Gives the manifest. One rank runs without MPI."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    command: list[str | Path] = [
        GRIDKILN,
        "run",
        write_job(folder, job),
        "--device=cpu",
        f"--threads={threads}",
    ]
    timed(*([*MPIEXEC, "-n", str(ranks), *command, "--mpi"] if ranks > 1 else command))
    return manifest(folder / "out/job")


def outcome(found: Json) -> Json:
    digests = {one["path"]: one["sha256"] for one in found["outputs"] if one["path"] != "report.html"}
    return {"results": found["results"], **digests}


def cpu(table: Table, folder: Path) -> None:
    """Medians of 3, in turns."""
    scale = max(1, CPUS // 2)
    for name, job in [
        ("heat 8192^2", heat({"width": 8192, "height": 8192}, 160 * scale)),
        ("heat 384^3", heat({"width": 384, "height": 384, "depth": 384}, 25 * scale)),
        ("conduction 200 x 200 x 320", conduction([200, 200, 320])),
    ]:
        runs = [run_on_cpu(folder, job, ranks, CPUS // ranks) for _ in range(3) for ranks in (1, 2)]
        one, two = (statistics.median(run["run"]["compute_seconds"] for run in runs[at::2]) for at in (0, 1))
        figures = f"{two:.2f} s against {one:.2f} s, {one / two:.0%}"
        is_met = one / two >= 0.85 and all(outcome(run) == outcome(runs[0]) for run in runs)
        table.row(f"{name}, 2 ranks of {CPUS // 2} threads", figures, "85 %, same bytes", is_met)


def memory(table: Table, folder: Path) -> None:
    """Of CPU ranks that start, take a step and save a checkpoint."""
    from_image = heat({"width": 8192, "height": 16384}, 2)
    from_image["heat"]["initial"] = {"file": "start.tif"}
    from_image["heat"]["heaters"] = [{"mask": "start.tif", "temperature": 2}]
    # An eighth of its cells are pores full of coolant, scattered singly.
    scan = conduction([256, 256, 1024])
    solid = scan["conduction"]["material"]
    materials = {label: {**solid, "conductivity": label} for label in range(1, 8)}
    scan["conduction"]["regions"] = [
        {"rect": {"x": 0, "y": 0, "width": 1, "height": 1}, "surface": scan["conduction"]["boundary"]},
        {"labels": "scan.tif", "materials": materials},
    ]
    # In processes of their own, since a child's peak memory starts from this one's.
    timed(sys.executable, "-c", DRAW_SCAN, folder / "scan.tif")
    timed(sys.executable, "-c", DRAW_START, folder / "start.tif")
    for name, job in [
        ("heat 8192 x 16384, start and mask from a TIFF", from_image),
        ("heat 256 x 256 x 2048", heat({"width": 256, "height": 256, "depth": 2048}, 2)),
        ("conduction 256 x 256 x 1024", conduction([256, 256, 1024])),
        ("the same from a porous scan", scan),
    ]:
        for ranks in (1, 4, 8):
            shutil.rmtree(folder / "out", ignore_errors=True)
            watched = [*MPIEXEC, "-n", str(ranks), sys.executable, "-c", WATCHER, f"{folder}/peak"]
            timed(*watched, GRIDKILN, "run", write_job(folder, job), "--mpi", "--device=cpu", "--max-time=0s")
            peaks = [int((folder / f"peak{rank}").read_text()) >> 10 for rank in range(ranks)]
            table.row(f"{name}, memory by rank", f"{peaks} MiB")


def halos(table: Table, _folder: Path) -> None:
    """The model: a pass takes its core or its exchange, whichever is longer, and then its rims."""

    def row(name: str, gpus: int, *part: int) -> None:
        cost = json.loads(subprocess.check_output([PROGRAMS / "halo_costs", "gpu", *map(str, part)]))
        times = ", ".join(f"{key} {cost[key] * 1e3:.3f}" for key in ("core", "rims", "packing", "staging"))
        wire = NETWORK_SECONDS + 2 * cost["halo_bytes"] / NETWORK_BYTES_A_SECOND
        aware, pinned = (
            gpus * cost["core"] / (max(cost["core"], wire + staging) + cost["rims"] + cost["packing"])
            for staging in (0, cost["staging"])
        )
        table.row(f"1/{gpus} of {name}, ms a pass", f"{times}; halo {cost['halo_bytes'] / 1e6:.1f} MB")
        table.row(f"  modelled speed-up on {gpus} GPUs", f"{aware:.1f} GPU-aware, {pinned:.1f} pinned")

    for gpus in (8, 64):
        row("1024 x 1024 x 8192", gpus, 1024, 1024, 8192 // gpus)
        row("65536 x 131072", gpus, 65536, 131072 // gpus, 0)


def shared_gpu(table: Table, folder: Path) -> None:
    """The grids are large enough for the kernels that large jobs take."""
    named = {
        "plane": heat({"width": 4099, "height": 8191}, 110),
        "volume": heat({"width": 250, "height": 200, "depth": 301}, 110),
        "linear": conduction([600, 500, 21]),
        "nonlinear": conduction([2100, 2101], is_nonlinear=True),
    }
    (folder / "job.yaml").write_text("\n---\n".join(json.dumps({"name": key, **named[key]}) for key in named))
    outcomes = {}
    for ranks in (1, 2, 4):
        out = folder / str(ranks)
        timed(
            *MPIEXEC,
            "-n",
            str(ranks),
            GRIDKILN,
            "run",
            folder / "job.yaml",
            "--mpi",
            "--device=gpu",
            f"--out={out}",
        )
        outcomes[ranks] = {key: outcome(manifest(out / key)) for key in named}
    for ranks in (2, 4):
        wrong = [key for key in named if outcomes[ranks][key] != outcomes[1][key]]
        table.row(
            f"{ranks} ranks on one GPU", f"{len(named)} jobs, differing: {wrong}", "same bytes", not wrong
        )


if __name__ == "__main__":
    run_rows([shared_gpu, halos, cpu, memory], sys.argv[1:], "/dev/shm")
