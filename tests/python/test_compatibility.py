"""What released versions wrote stays usable. tools/make_fixture.py adds a folder to tests/fixtures."""

import csv
import json
import os
import shutil
import subprocess

import h5py
import numpy as np
import pytest
import tifffile
from exr import read_exr_parts
from harness import PROGRAM, ROOT, stamps
from PIL import Image, ImageSequence

FIXTURES = sorted(job.parent for job in (ROOT / "tests/fixtures").glob("format-*/*/job.yaml"))


def each_fixture(holding):
    chosen = [folder for folder in FIXTURES if any(folder.glob(holding))]
    assert chosen, f"no fixture holds {holding}"
    names = [f"{folder.parent.name}/{folder.name}" for folder in chosen]
    return pytest.mark.parametrize("old", chosen, ids=names, indirect=True)


@pytest.fixture
def old(request, project):
    """A copy of a fixture, as if it had been made where it now lies."""
    shutil.copytree(request.param, project.folder, dirs_exist_ok=True)
    for pattern in ("manifest.json", "journal-*", "withdrawn-*", "jobs.json", "*.sh"):
        for path in project.folder.rglob(pattern):
            path.write_text(path.read_text().replace("/fixture/", f"{project.folder}/"))
    return project


def values_of(path):
    """Encoders may change their bytes, so files are compared as outside readers see them."""
    if path.name == "manifest.json":
        return json.loads(path.read_text())["results"]
    if path.name == "sweep.csv":
        return {name: cells for name, *cells in zip(*csv.reader(path.read_text().splitlines()), strict=True)}
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            arrays = {name: item[:] for name, item in file.items() if isinstance(item, h5py.Dataset)}
        return {name: (array.dtype, array.shape, array.tobytes()) for name, array in arrays.items()}
    if path.suffix == ".exr":
        parts = read_exr_parts(path)
        arrays = [array for channels, *windows in parts for array in (*channels.values(), np.array(windows))]
    elif path.suffix == ".tif":
        with tifffile.TiffFile(path) as file:
            # tifffile alone lacks the floating-point predictor, and Pillow 16-bit colour.
            is_float = file.pages[0].dtype.kind == "f"
            arrays = [np.array(Image.open(path)) if is_float else page.asarray() for page in file.pages]
    elif path.suffix in (".png", ".bmp", ".ppm", ".webp"):
        arrays = [np.array(page) for page in ImageSequence.Iterator(Image.open(path))]
    else:
        return path.read_bytes()
    return [(array.dtype, array.shape, array.tobytes()) for array in arrays]


def assert_same_values(stored, fresh):
    """Later versions may write more files, results and columns, and other reports."""
    files = [path for path in stored.rglob("*") if path.is_file() and path.name != "report.html"]
    assert files
    for path in files:
        now, then = values_of(fresh / path.relative_to(stored)), values_of(path)
        assert now.items() >= then.items() if isinstance(then, dict) else now == then, path


@each_fixture("finished")
def test_finished_work_is_done_and_is_left_alone(old):
    assert set(old.states("--out=finished")) == {"done"}
    before = {path: stamp for path, stamp in stamps(old / "finished").items() if path.is_file()}
    old.run("--out=finished")
    assert before.items() <= stamps(old / "finished").items()


@each_fixture("finished")
def test_finished_work_verifies_against_a_rerun(old):
    lines = old.call("verify", "finished", "--rerun").stdout.splitlines()
    assert lines and all(line.endswith(": ok") for line in lines)


@each_fixture("finished")
def test_the_job_file_gives_the_same_values(old):
    old.run()
    assert_same_values(old / "finished", old / "out")


@each_fixture("finished")
def test_each_manifest_gives_the_same_values(old):
    manifests = list((old / "finished").rglob("manifest.json"))
    assert manifests
    for number, manifest in enumerate(manifests):
        old.call("run", manifest, f"--out=again{number}")
        (fresh,) = (old / f"again{number}").rglob("manifest.json")
        assert_same_values(manifest.parent, fresh.parent)


@each_fixture("finished/job/temperature.h5")
def test_the_last_snapshot_starts_a_new_job(old):
    with h5py.File(old / "finished/job/temperature.h5") as file:
        last = file["temperature"][-1]
    grid = {"width": last.shape[1], "height": last.shape[0]}
    start = {"file": "finished/job/temperature.h5"}
    old.write({"heat": {"grid": grid, "k": 0.1, "steps": 0, "precision": "float64", "initial": start}}).run()
    with h5py.File(old.out / "temperature.h5") as file:
        assert np.array_equal(file["temperature"][0], last)


@each_fixture("unfinished/**/checkpoint-*")
def test_a_simulation_goes_on_from_its_newest_checkpoint(old):
    assert set(old.states("--out=unfinished")) == {"partial"}
    simulations = list((old / "unfinished").rglob(".gridkiln"))
    for work in simulations:
        for earlier in sorted(work.glob("checkpoint-*"))[:-1]:
            earlier.unlink()  # so that there is nothing to fall back on
    assert old.run("--out=unfinished").stderr.count("resuming from") == len(simulations)
    assert_same_values(old / "finished", old / "unfinished")
    old.call("verify", "unfinished")


@each_fixture("unfinished/job/images")
def test_a_batch_filters_only_what_is_left(old):
    (job,) = old.plan("--out=unfinished")
    assert (job["state"], job["items_done"]) == ("partial", 2)
    assert "2 already done" in old.run("--out=unfinished").stderr
    assert_same_values(old / "finished", old / "unfinished")
    old.call("verify", "unfinished")


@each_fixture("sharded")
def test_a_plain_run_completes_what_shards_left(old):
    assert " already done" in (log := old.run("--out=sharded").stderr) and " 0 already done" not in log
    assert_same_values(old / "finished", old / "sharded")
    old.call("verify", "sharded")


@each_fixture("failed")
def test_a_failed_job_keeps_its_work_once_the_cause_is_gone(old):
    assert "failed: " in old.call("verify", "failed", code=1).stdout
    log = old.run("--out=failed").stderr
    assert "resuming from" in log or ": 0 filtered" in log
    assert_same_values(old / "finished", old / "failed")
    old.call("verify", "failed")


@each_fixture("submitted")
def test_queued_scripts_run_with_a_later_program(old):
    (scripts,) = (old / "submitted").iterdir()
    (old / "bin/gridkiln").symlink_to(PROGRAM)
    for name, index in (("array.sh", "0"), ("array.sh", "1"), ("final.sh", "")):
        env = {**os.environ, "PATH": f"{old / 'bin'}:{os.defpath}", "SLURM_ARRAY_TASK_ID": index}
        subprocess.run(["bash", scripts / name], env=env, check=True)
    assert_same_values(old / "finished", old / "submitted")


@each_fixture("finished/job/sweep.csv")
def test_a_sweep_that_lost_its_table_and_page_does_not_verify(old):
    for name in ("sweep.csv", "report.html"):
        (old / f"finished/job/{name}").unlink(missing_ok=True)
    assert "sweep.csv is missing" in old.call("verify", "finished", code=1).stdout


@each_fixture("finished/job/images")
def test_a_batch_that_lost_its_manifest_knows_its_outputs_again(old):
    shutil.copytree(old / "finished", old / "out")
    (old.out / "manifest.json").unlink()
    old.run()
    assert_same_values(old / "finished", old / "out")
