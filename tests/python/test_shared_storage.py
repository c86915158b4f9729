"""Storage as clusters have it. Tests from other files run here again: on a bindfs mount, which hides files
that are deleted while open as NFS does, and under tests/support/nfs.cpp, which needs no right to mount."""

import contextlib
import fcntl
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import test_crashes
import test_examples
import test_locks
import test_reruns
from harness import SWEEP, Project, contents, devices, every_kind_of_job, heat_job, image_job, preloading


@contextlib.contextmanager
def mounted(source, place, *options):
    """Two mounts of one source are as two machines: only the locks of regular files reach across."""
    for folder in (source, place):
        folder.mkdir(exist_ok=True)
    uncached = (
        "-oentry_timeout=0,attr_timeout=0"  # or a file's size would be out of date even when it is opened
    )
    command = [
        "bindfs",
        "--no-allow-other",
        "--multithreaded",
        "--enable-lock-forwarding",
        uncached,
        *options,
    ]
    if not shutil.which("bindfs") or subprocess.run([*command, source, place]).returncode != 0:
        pytest.skip("bindfs is not installed, or may not mount")
    try:
        yield place
    finally:
        subprocess.run([shutil.which("fusermount") or "fusermount3", "-uz", place], check=True)


@pytest.fixture(params=["bindfs", "mock"])
def project(request, tmp_path, monkeypatch):
    if request.param == "mock":
        monkeypatch.setattr(Project, "is_on_mock_nfs", True)
        yield Project(tmp_path.resolve())
        return
    with mounted(tmp_path / "server", tmp_path.resolve() / "client") as place:
        yield Project(place)


test_runs_at_once = test_locks.test_runs_at_once_on_one_folder_all_succeed
test_resuming = test_crashes.test_every_run_under_max_time_makes_progress
test_a_killed_batch = test_crashes.test_a_killed_batch_redoes_only_the_file_in_flight
test_force = test_reruns.test_a_changed_job_is_stale_until_forced_and_force_spares_other_files
test_a_failure = test_reruns.test_a_rerun_that_fails_still_owns_the_earlier_files


def test_the_examples(project):
    for device in devices():
        test_examples.run_every_example(project, device)


def test_kills_lose_nothing(project):
    results, _ = test_crashes.try_faults(project, "kill", 12)
    assert any(result.returncode < 0 for result in results)


def test_points_that_wait_for_the_disk_together_equal_those_that_run_alone(project):
    test_crashes.many_points(project).run("--threads=2")
    for shard in range(2):
        project.run("--out=expected", f"--shard={shard}/2")
    project.run("--out=expected")
    assert contents(project / "out") == contents(project / "expected")


def test_shards_at_once_and_a_final_pass_equal_a_plain_run(project):
    every_kind_of_job(project).run("--out=expected")
    shards = [project.start("run", "job.yaml", f"--shard={index}/3") for index in range(3)]
    assert [shard.wait() for shard in shards] == [0, 0, 0]
    assert "warning" not in project.run().stderr
    assert contents(project / "out") == contents(project / "expected")


def test_a_run_waits_for_one_on_another_machine_even_if_that_is_killed(tmp_path):
    with mounted(tmp_path / "server", tmp_path / "a") as a, mounted(tmp_path / "server", tmp_path / "b") as b:
        first = Project(a).write(heat_job(steps=1e12, record={}))
        holder = first.start("run", "job.yaml", "--checkpoint-every=0.2s", "--log-level=debug")
        try:
            assert any("checkpoint at" in line for line in holder.stderr)
            waiter = Project(b).start("run", "job.yaml")
            assert any("waiting for another run" in line for line in waiter.stderr)
        finally:
            holder.kill()
            holder.wait()
        assert any("resuming from" in line for line in waiter.stderr)
        waiter.terminate()
        assert waiter.wait() == 75


def test_the_lock_is_that_of_a_regular_file(project):
    with open(project / "out/job/.gridkiln.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = project.write(heat_job()).start("run", "job.yaml")
        assert any("waiting for another run" in line for line in process.stderr)
    assert process.wait() == 0
    assert not list(project.out.glob(".gridkiln*"))


def test_leftovers_that_cannot_be_removed_fail_nothing_and_fool_no_other_job(project):
    project.add_images("in/a.png")
    for job in (heat_job(), image_job()):
        shutil.rmtree(project / "out", ignore_errors=True)
        stuck = preloading("faults", FAULT_STUCK=project.out / ".gridkiln")
        for _ in range(2):
            log = project.write(job).run("--checkpoint-every=0s", env=stuck).stderr
            assert "warning: cannot remove out/job/.gridkiln" in log and project.states() == ["done"]
        project.call("verify", "out")
    project.run("--force", "--set=image.chain=sobel", env=stuck, code=1)
    assert "1 filtered" in project.run("--force", "--set=image.chain=sobel").stderr
    assert not list(project.out.glob(".gridkiln*"))


def test_finished_work_is_done_on_a_read_only_mount_in_another_place(tmp_path):
    server = Project(tmp_path / "server")
    server.add_images("in/a.png", "in/c.png", "in/d.png")
    swept = {"name": "swept", **image_job(), "sweep": {"image.chain.0.box_blur.radius": [1, 2]}}
    server.write(image_job(), swept, {"name": "plate", **heat_job(), **SWEEP}).run()
    (server.out / ".gridkiln").mkdir()
    with mounted(server.folder, tmp_path / "client", "-r") as place:
        Project(place).run()
        Project(place).run("--trust-times")
        Project(place).run("--max-time=0s", "--threads=1", env=preloading("faults", FAULT_SLOW=place / "in"))
        server.add_images("in/b.png")
        assert "Read-only file system" in Project(place).run(code=1).stderr


@pytest.mark.parametrize("job,name", [(image_job(), "images"), (heat_job(), "frames")])
def test_a_folder_of_outputs_may_be_a_link_to_another_file_system(tmp_path, job, name):
    project = Project(tmp_path.resolve())
    project.add_images("in/a.png", "in/deep/b.png")
    project.write(job).run("--out=expected")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        assert os.stat(elsewhere).st_dev != tmp_path.stat().st_dev
        (project / f"out/job/{name}").symlink_to(elsewhere)
        killing = preloading("faults", FAULT_ROOT=f"{elsewhere}/.pending", FAULT_KIND="kill", FAULT_AT=1)
        project.run("--threads=1", env=killing, code=-9)
        assert list(Path(elsewhere).glob(".pending*"))
        project.run()
        assert contents(Path(elsewhere)) == contents(project / f"expected/job/{name}")
        project.call("verify", "out")
