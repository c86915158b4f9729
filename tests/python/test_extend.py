"""run --extend: a heat job with more steps goes on, and its folder is then a fresh run's."""

import random
import re
import shutil
import signal

import pytest
from harness import IS_SANITIZED, Project, contents, heat_job
from PIL import Image
from test_loads import bar

PACKED = {
    "record": {
        "snapshots": {"every": 25, "compression": "gzip"},
        "frames": {"at": [3, 50], "colormap": "none"},
    }
}
VOLUME = {
    "grid": {"width": 9, "height": 8, "depth": 7},
    "k": 0.1,
    "precision": "float64",
    "heaters": [],
    "probes": {},
    "record": {},
}
TINY = {
    "grid": {"width": 4, "height": 3},
    "heaters": [],
    "probes": {},
    "record": {"frames": {"every": 400_000}},
}


def fresh(project, job):
    other = Project(project / "fresh").write(job)
    other.run()
    return other


def assert_equal_folders(project, other):
    assert contents(project.out) == contents(other.out)
    ours, theirs = project.manifest(), other.manifest()
    assert (ours["job"], ours["results"]) == (theirs["job"], theirs["results"])
    project.call("verify", "out")


@pytest.mark.parametrize(
    "changes,before,after",
    [({}, 100, 190), ({}, 360, 361), ({}, 0, 9), (PACKED, 60, 110), (VOLUME, 7, 30), (TINY, 900_000, 10**6)],
)
def test_a_finished_job_goes_on(project, changes, before, after):
    project.write(heat_job(**changes, steps=before)).run()
    longer = heat_job(**changes, steps=after)
    log = project.write(longer).run("--extend").stderr
    assert f"resuming from step {before}" in log and "warning" not in log
    assert_equal_folders(project, fresh(project, longer))


@pytest.mark.parametrize("changes", [{}, PACKED])
def test_a_partial_job_goes_on_and_can_be_extended_again(project, changes):
    for _ in range(3):
        project.write(heat_job(**changes, steps=100_000 if changes else 400)).run("--max-time=0s", code=75)
    for steps in (100_001, 100_002) if changes else (401, 402):
        log = project.write(heat_job(**changes, steps=steps)).run("--extend", "--max-time=0s", code=75).stderr
        assert "resuming from step" in log and "warning" not in log
    project.run()
    assert_equal_folders(project, fresh(project, heat_job(**changes, steps=steps)))


def test_without_the_flag_the_job_is_stale_and_only_more_steps_will_do(project):
    project.write(heat_job()).run()
    before = contents(project.out)
    assert "use --extend" in project.write(heat_job(steps=101)).run(code=2).stderr
    assert project.states() == ["stale"] and "--extend" in project.plan()[0]["reason"]
    for changes, cause in (
        ({"steps": 99}, "it has come to step 100, and cannot be taken back"),
        ({"steps": 101, "k": 0.1}, "only if nothing but steps changes"),
    ):
        log = project.write(heat_job(**changes)).run("--extend", code=2).stderr
        assert "is stale" in log and cause in log and "--extend" not in log
    assert contents(project.out) == before


def test_a_conduction_job_is_told_that_it_cannot_be_extended(project):
    project.write(bar()).run()
    assert "only heat jobs can be extended" in project.write(bar(duration=200)).run("--extend", code=2).stderr


@pytest.mark.parametrize(
    "record",
    [
        {"snapshots": {"at": [0, 40]}, "frames": {"every": 45}, "probes": {"every": 7}},
        {"snapshots": {"every": 1, "compression": "gzip"}, "frames": {"every": 1, "colormap": "none"}},
        {"snapshots": {"at": [3], "compression": "gzip"}},
        {"snapshots": {"every": 1}},
    ],
)
@pytest.mark.parametrize("further", [0, 9])
def test_too_many_steps_can_be_lowered_to_any_that_are_not_passed(project, record, further):
    project.write(heat_job(record=record, steps=50)).run()
    log = (
        project.write(heat_job(record=record, steps=10_000)).run("--extend", "--max-time=0s", code=75).stderr
    )
    saved = int(re.search(r"saved at step (\d+)", log)[1])
    if further == 0:
        log = project.write(heat_job(record=record, steps=saved - 1)).run("--extend", code=2).stderr
        assert f"it has come to step {saved}," in log
    lowered = heat_job(record=record, steps=saved + further)
    log = project.write(lowered).run("--extend").stderr
    assert f"resuming from step {saved}\n" in log and "warning" not in log
    assert_equal_folders(project, fresh(project, lowered))


def test_lowering_removes_the_frames_that_a_killed_run_drew_beyond_its_checkpoint(project):
    job = {"record": {"frames": {"every": 50}}}
    project.write(heat_job(**job, steps=100)).run()
    project.write(heat_job(**job, steps=10**6)).run_with_fault("kill", 120, "--extend", code=-9)
    assert (project.out / "frames/0000200.png").exists()
    assert "resuming from step 100" in project.write(heat_job(**job, steps=120)).run("--extend").stderr
    assert_equal_folders(project, fresh(project, heat_job(**job, steps=120)))


def test_a_sweep_goes_on_and_a_damaged_point_starts_again(project):
    sweep = {"sweep": {"heat.k": [0.1, 0.2]}}
    project.write({**heat_job(), **sweep}).run()
    next(project.out.glob("*/temperature.h5")).write_text("damaged")
    longer = {**heat_job(steps=150), **sweep}
    log = project.write(longer).run("--extend").stderr
    assert log.count("resuming from step 100") == 1 and log.count("starting again") == 1
    assert contents(project.out) == contents(fresh(project, longer).out)


def test_a_kill_while_extending_loses_nothing(project):
    seed = Project(project / "seed").write(heat_job())
    seed.run()
    expected = fresh(project, heat_job(steps=130))

    def killed_at(number):
        shutil.rmtree(project / "out", ignore_errors=True)
        shutil.copytree(seed / "out", project / "out")
        return project.write(heat_job(steps=130)).run_with_fault("kill", number, "--extend", "--threads=1")

    count = len(killed_at(10**6)[1])
    for number in random.Random(1).sample(range(1, count + 1), 4 if IS_SANITIZED else min(count, 30)):
        assert killed_at(number)[0].returncode == -signal.SIGKILL
        log = project.run("--extend").stderr
        assert "resuming from step 100" in log or "steps in" not in log
        assert contents(project.out) == contents(expected.out), number


def test_a_manifest_of_fewer_steps_than_the_identity_is_not_gone_on_from(project):
    """As a kill leaves it, just after an extension has written its identity."""
    project.write(heat_job(record={}, steps=100)).run()
    between = Project(project / "between").write(heat_job(record={}, steps=200))
    between.run()
    shutil.copy(between.out / "identity.json", project.out)
    longest = heat_job(record={}, steps=300)
    project.write(longest).run("--extend")
    assert_equal_folders(project, fresh(project, longest))


def test_a_lost_copy_of_the_start_is_made_again(project):
    Image.new("L", (48, 33), 90).save(project / "start.png")
    start = {"file": str(project / "start.png")}
    project.write(heat_job(initial=start)).run()
    shutil.rmtree(project.out / "inputs")
    longer = heat_job(initial=start, steps=150)
    assert "resuming from step 100" in project.write(longer).run("--extend").stderr
    assert_equal_folders(project, fresh(project, longer))
