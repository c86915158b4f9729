"""Drives the built program, named by $GRIDKILN, from outside."""

import contextlib
import functools
import hashlib
import json
import os
import re
import resource
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("GRIDKILN", ROOT / "build/gridkiln")).resolve()
IS_SANITIZED = PROGRAM.exists() and b"__asan_init" in PROGRAM.read_bytes()

needs_checkout = pytest.mark.skipif(not (ROOT / "CMakeLists.txt").exists(), reason="it needs a checkout")

HEAT = "heat: {grid: {width: 4, height: 4}, k: 0.25, steps: 1}\n"
SWEEP = {"sweep": {"heat.k": [0.1, 0.2], "heat.heaters.0.temperature": {"from": 1, "to": 3, "step": 1}}}


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@functools.cache
def devices():
    listing = output_of(PROGRAM, "devices")
    assert "gpu:0" in listing or "GRIDKILN_REQUIRE_GPU" not in os.environ, listing
    return ["cpu", "gpu"] if "gpu:0" in listing else ["cpu"]


def contents(folder):
    """Every entry below a folder, with a digest for the files that must be the same in every run."""
    return {
        str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest()
        if path.is_file() and path.name not in ("manifest.json", "report.html", "sweep.html")
        else None
        for path in folder.rglob("*")
    }


def stamps(folder):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.rglob("*")}


def children_of(pid):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if path.read_text().rpartition(")")[2].split()[1] == str(pid):
                found.append(int(path.parent.name))
    return found


def most_of(process, figure):
    """The highest that a figure of /proc/PID/status gets, in the process or its worker, until it succeeds."""
    seen, workers = [], []
    while process.poll() is None:
        workers = workers or children_of(process.pid)
        for pid in (process.pid, *workers):
            with contextlib.suppress(OSError):
                seen += re.findall(rf"{figure}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert process.returncode == 0
    return max(map(int, seen))


def preloading(name, **variables):
    """An environment with a library of tests/support."""
    library = PROGRAM.with_name(f"libgridkiln_{name}.so")
    return {"LD_PRELOAD": str(library), **{key: str(value) for key, value in variables.items()}}


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def heat_job(**changes):
    return {
        "heat": {
            "grid": {"width": 48, "height": 33},
            "k": 0.2,
            "steps": 100,
            "initial": {"noise": {"seed": 3}},
            "heaters": [{"circle": {"x": 20, "y": 10, "radius": 4}, "temperature": 2, "until": 70}],
            "probes": {"near": {"x": 25, "y": 10}},
            "record": {"snapshots": {"every": 40}, "frames": {"every": 45}, "probes": {"every": 7}},
            **changes,
        }
    }


def image_job(**changes):
    return {"image": {"inputs": "in", "chain": [{"box_blur": {"radius": 1}}], **changes}}


def changed_by(project, *arguments, **options):
    before = stamps(project.out)
    project.run(*arguments, **options)
    after = stamps(project.out)
    return {
        str(path.relative_to(project.out))
        for path in after
        if path.is_file() and after[path] != before.get(path)
    }


def every_kind_of_job(project):
    project.add_images("mask.png", size=(33, 48))
    project.add_images("in/a.png", "in/b.jpg", "in/deep/c.tif")
    packed = heat_job(
        heaters=[{"mask": "mask.png", "temperature": 2}],
        steps=50,
        record={"snapshots": {"every": 20, "compression": "gzip"}},
    )
    return project.write(
        {"name": "sweep", **heat_job(), "sweep": {"heat.k": [0.1, 0.2]}},
        {"name": "packed", **packed},
        image_job(chain=["grayscale", {"save": {"name": "gray"}}, "sobel"]),
    )


def capped(**limits):
    """For `preexec_fn`, as in capped(RLIMIT_AS=1 << 30)."""
    return lambda: [
        resource.setrlimit(getattr(resource, name), (most, most)) for name, most in limits.items()
    ]


class Project:
    """A folder with a job.yaml, whose results go to out/job."""

    is_on_mock_nfs = False

    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "out/job"
        folder.mkdir(parents=True, exist_ok=True)

    def __truediv__(self, name):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def write(self, *jobs):
        (self / "job.yaml").write_text("\n---\n".join(json.dumps(job) for job in jobs))
        return self

    def add_images(self, *names, size=(24, 32, 3)):
        for name in names:
            rng = np.random.default_rng(list(os.fsencode(name)))
            Image.fromarray(rng.integers(0, 256, size, dtype=np.uint8)).save(self / name)

    def start(self, *arguments, env=None, **options):
        env = {**os.environ, **(env or {})}
        if self.is_on_mock_nfs:
            env["LD_PRELOAD"] = f"{env.get('LD_PRELOAD', '')} {preloading('nfs')['LD_PRELOAD']}"
        return subprocess.Popen(
            [PROGRAM, *map(str, arguments)],
            cwd=self.folder,
            env=env,
            text=True,
            errors="replace",
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        )

    def call(self, *arguments, code=0, **options):
        """`code` is the exit code that is expected, or None for any."""
        process = self.start(*arguments, **options)
        out, errors = process.communicate(timeout=300)
        assert code in (None, process.returncode), f"exit {process.returncode}\n{out}{errors}"
        return subprocess.CompletedProcess(arguments, process.returncode, out, errors)

    def run(self, *arguments, **options):
        return self.call("run", "job.yaml", *arguments, **options)

    def run_with_fault(self, kind, at, *arguments, code=None):
        """See tests/support/faults.cpp. Returns the result, and the changes up to the end."""
        log = self / "changes.log"
        log.write_text("")
        env = preloading(
            "faults", FAULT_ROOT=self.folder / "out", FAULT_LOG=log, FAULT_KIND=kind, FAULT_AT=at
        )
        return self.run(*arguments, env=env, code=code), [change for change, _ in self.logged_changes()]

    def logged_changes(self):
        """Of the last run with a fault: each change, and the former path if it gave a file a new one."""
        return [line.split("\t") for line in (self / "changes.log").read_text().splitlines()]

    def plan(self, *arguments):
        return json.loads(self.call("plan", "job.yaml", "--json", *arguments).stdout)["jobs"]

    def states(self, *arguments):
        return [job["state"] for job in self.plan(*arguments)]

    def manifest(self, folder="out/job"):
        return json.loads((self.folder / folder / "manifest.json").read_text())
