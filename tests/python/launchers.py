"""Starts the program on several ranks, with Open MPI's launcher or MPICH's."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PROGRAM, children_of, contents, output_of, wait_until

OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "0",  # ranks sleep by themselves, and a yield costs a time slice
    # These spare it the search for a fast network, and its wait after a rank has failed.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^openib,ofi,uct",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def unavailable(reason):
    (pytest.fail if "GRIDKILN_REQUIRE_MPI" in os.environ else pytest.skip)(reason)


@functools.cache
def mpiexec(flavour):
    """`flavour` is openmpi or mpich, as in Debian's names for them."""
    for path in filter(None, map(shutil.which, [f"mpiexec.{flavour}", "mpiexec"])):
        if ("HYDRA" in output_of(path, "--version")) == (flavour == "mpich"):
            return path
    return unavailable(f"the mpiexec of {flavour} is not installed")


def run_command(*arguments):
    return [PROGRAM, "run", "job.yaml", "--mpi", "--threads=1", *arguments]


def start(project, command, env=None):
    return subprocess.Popen(
        list(map(str, command)),
        cwd=project.folder,
        env={**os.environ, **OPEN_MPI, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def start_ranks(project, ranks, *arguments, flavour="openmpi", env=None):
    return start(project, [mpiexec(flavour), "-n", ranks, *run_command(*arguments)], env)


def finish(launcher, code=0):
    """Returns the log. `code` is the exit code that is expected, or None for any failure."""
    try:
        log, _ = launcher.communicate(timeout=200)
    finally:
        launcher.terminate()
    assert launcher.returncode == code or (code is None and launcher.returncode != 0), log
    return log


def run_ranks(project, ranks, *arguments, code=0, **options):
    return finish(start_ranks(project, ranks, *arguments, **options), code)


def descendants(pid):
    return [found for child in children_of(pid) for found in (child, *descendants(child))]


def process_of_rank(candidates, rank):
    names = {f"{name}={rank}".encode() for name in ("OMPI_COMM_WORLD_RANK", "PMI_RANK")}
    for pid in candidates:
        with contextlib.suppress(OSError):
            variables = set(Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"))
            if Path(f"/proc/{pid}/exe").resolve() == PROGRAM and names & variables:
                return pid
    raise AssertionError(f"rank {rank} is not running")


def await_new_checkpoint(project, launcher):
    def checkpoints():
        return set((project / "out").glob("*/.gridkiln/checkpoint-*"))

    before = checkpoints()
    wait_until(lambda: checkpoints() - before or launcher.poll() is not None)
    assert launcher.poll() is None, launcher.stdout.read()


def account(folder):
    """The files below a folder, and the results in its manifests."""
    results = {
        str(path.relative_to(folder)): json.loads(path.read_text())["results"]
        for path in folder.rglob("manifest.json")
    }
    assert results
    return contents(folder), results
