"""Kills, signals and full disks at chosen writes. The same command must then finish with the same bytes."""

import errno
import os
import random
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import (
    IS_SANITIZED,
    Project,
    contents,
    devices,
    every_kind_of_job,
    heat_job,
    image_job,
    output_of,
)

OFTEN = ("--checkpoint-every=0s", "--threads=1")


def kind_of(change):
    """The call and the sort of file, without the numbers that differ between runs."""
    call, path = change.split(" ", 1)
    return call, re.sub(r"[-\d]+", "", path.split("/out", 1)[1])


def try_faults(project, fault, count, arguments=OFTEN, prepare=None, write_jobs=every_kind_of_job):
    """Harms a run at every kind of change, and at random others, `count` in all. Returns the harmed runs."""
    write_jobs(project).run("--out=expected")
    expected = contents(project / "expected")
    if prepare:
        prepare(project)
    rehearsal = Project(project / "rehearsal")
    seed = [path for path in project.folder.iterdir() if path.name not in ("expected", "rehearsal")]

    def copy_to(other):
        for path in seed:
            (shutil.copytree if path.is_dir() else shutil.copy)(path, other / path.name)
        return other

    _, changes = copy_to(rehearsal).run_with_fault("none", 0, *arguments, "--device=cpu", code=0)
    rng = random.Random(1)
    numbers = rng.sample(range(1, len(changes) + 1), len(changes))
    one_of_each = {kind_of(changes[number - 1]): number for number in numbers}
    chosen = list(dict.fromkeys([*one_of_each.values(), *numbers]))[:count]
    if IS_SANITIZED:  # where each start takes half a second
        chosen = chosen[::4]

    def harm_and_finish(number):
        trial = copy_to(Project(project / f"trial{number}"))
        first, second = random.Random(number).choices(devices(), k=2)
        harmed, _ = trial.run_with_fault(fault, number, *arguments, f"--device={first}")
        for name, digest in contents(trial / "out").items() if not prepare else ():
            assert ".gridkiln" in name or digest == expected[name], (
                f"{name} is not whole after {changes[number - 1]}"
            )
        assert all("</html>" in page.read_text() for page in (trial / "out").rglob("report.html"))
        trial.run_with_fault("none", 0, *arguments, f"--device={second}", code=0)
        assert contents(trial / "out") == expected, changes[number - 1]
        trial.call("verify", "out")
        shutil.rmtree(trial.folder)
        return harmed

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(harm_and_finish, chosen)), one_of_each


def test_a_kill_at_any_write_loses_nothing(project):
    results, kinds = try_faults(project, "kill", 160)
    assert len(kinds) <= 160
    assert sum(result.returncode == -signal.SIGKILL for result in results) >= len(results) * 15 // 16
    for name in (
        "checkpoint",
        "temperature.h",
        "probes.csv",
        "journal",
        "manifest.json",
        "sweep.csv",
        "report.html",
        "inputs",
    ):
        assert any(name in path for _, path in kinds), name


def many_points(project):
    """Enough of them to share their syncs."""
    project.add_images("mask.png", size=(33, 48))
    job = heat_job(heaters=[{"mask": "mask.png", "temperature": 2}], steps=50)
    return project.write({**job, "sweep": {"heat.initial.noise.seed": list(range(10))}})


@pytest.mark.parametrize("write_jobs", [every_kind_of_job, many_points])
def test_a_file_is_on_the_disk_before_it_gets_its_name_and_the_manifest_comes_last(project, write_jobs):
    """What a power cut needs, and no kill can show."""
    write_jobs(project).run_with_fault("none", 0, *OFTEN, code=0)
    is_synced, named = {}, []
    for change, former in project.logged_changes():
        call, path = change.split(" ", 1)
        if call == "syncfs":
            is_synced = dict.fromkeys(is_synced, True)
        elif call in ("write", "sync"):
            is_synced[path] = call == "sync"
        elif former in is_synced and Path(path).name.startswith(".pending"):
            is_synced[path] = is_synced[former]
        elif former in is_synced:
            assert is_synced[former], change
            is_synced[path] = True
            named.append(Path(path))
    outputs = {path for path in (project / "out").rglob("*") if path.is_file()}
    assert outputs <= set(named)
    manifests = [path for path in outputs if path.name == "manifest.json"]
    assert len(manifests) >= 3
    for manifest in manifests:
        assert [path for path in named if path.is_relative_to(manifest.parent)][-1] == manifest


@pytest.mark.parametrize("fault,code", [("kill", -signal.SIGKILL), (errno.ENOSPC, 1)])
def test_points_that_share_their_syncs_lose_nothing(project, fault, code):
    results, _ = try_faults(project, fault, 5, write_jobs=many_points)
    assert code in {result.returncode for result in results} <= {0, code}


def test_the_points_of_a_batch_share_their_syncs_on_a_local_disk(project):
    unwritten = re.findall(r"^(?:Dirty|Writeback): *(\d+)", Path("/proc/meminfo").read_text(), re.MULTILINE)
    if output_of("stat", "-f", "-c%T", project.folder).strip() not in ("ext2/ext3", "xfs"):
        pytest.skip("the temporary folder is on neither ext4 nor XFS")
    if not unwritten or sum(map(int, unwritten)) > 64 << 10:
        pytest.skip("other programs have much to write")
    project.write({**heat_job(record={}), "sweep": {"heat.initial.noise.seed": list(range(32))}})
    calls = [change.split()[0] for change in project.run_with_fault("none", 0, "--threads=2", code=0)[1]]
    assert calls.count("syncfs") == 8 and calls.count("sync") < 16


def test_a_kill_while_force_clears_loses_nothing(project):
    def run_another_job_first(project):
        project.run("--set=heat.steps=95", "--set=image.save.format=bmp")

    results, _ = try_faults(project, "kill", 30, (*OFTEN, "--force"), run_another_job_first)
    assert sum(result.returncode == -signal.SIGKILL for result in results) >= len(results) * 5 // 6


def test_a_full_disk_is_named_and_does_no_harm(project):
    results, _ = try_faults(project, errno.ENOSPC, 40)
    failed = [result for result in results if result.returncode != 0]
    assert len(failed) >= len(results) * 7 // 8
    assert all(result.returncode == 1 and "No space left on device" in result.stderr for result in failed)


def test_signals_during_the_stop_do_not_spoil_it(project):
    results, _ = try_faults(project, "term", 20)
    assert {result.returncode for result in results} - {0} == {75}


def test_a_read_only_folder_is_named_and_finished_work_needs_no_write(project):
    result, _ = every_kind_of_job(project).run_with_fault(errno.EROFS, 1, code=1)
    assert "Read-only file system" in result.stderr
    project.run()
    assert project.run_with_fault(errno.EROFS, 1, code=0)[1] == []


def test_every_run_under_max_time_makes_progress(project):
    every_kind_of_job(project).run("--out=expected")
    for attempt in range(40):
        result = project.run(
            "--max-time=0s", "--threads=1", f"--device={devices()[attempt % len(devices())]}", code=None
        )
        if result.returncode != 75:
            break
        assert set(project.states()) != {"done"}
    assert result.returncode == 0 and attempt >= 10
    assert contents(project / "out") == contents(project / "expected")


def test_a_stop_wins_over_a_failure_while_work_is_left(project):
    (project / "in/a.png").write_text("bad")
    project.add_images("in/b.png", "in/c.png")
    project.write(image_job()).run("--max-time=0s", "--threads=1", code=75)
    project.run("--max-time=0s", "--threads=1", code=1)
    assert sorted(os.listdir(project.out / "images")) == ["b.png", "c.png"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGUSR2])
def test_each_stop_signal_saves_a_checkpoint(project, number):
    process = project.write(heat_job(steps=1e12, record={})).start(
        "run", "job.yaml", "--checkpoint-every=0.05s", "--log-level=debug"
    )
    assert any("checkpoint at step" in line for line in process.stderr)
    process.send_signal(number)
    saved = re.search(r"saved at step (\d+)", process.stderr.read())
    assert process.wait() == 75
    assert len(list(project.out.glob(".gridkiln/checkpoint-*"))) == 2
    assert f"resuming from step {saved[1]}\n" in project.run("--max-time=0s", code=75).stderr


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("harm", [flip_a_byte, lambda path: os.truncate(path, 100)])
@pytest.mark.parametrize("victim", [".gridkiln/checkpoint-*", ".gridkiln/temperature*", "frames/*"])
def test_damage_falls_back_to_what_is_sound(project, victim, harm):
    project.write(heat_job()).run("--out=expected")
    for _ in range(2):
        project.run("--max-time=0s", code=75)
    older = int(min(project.out.glob(".gridkiln/checkpoint-*")).name.split("-")[1])
    harm(max(project.out.glob(victim)))
    log = project.run().stderr
    assert (f"resuming from step {older}\n" in log) if "checkpoint" in victim else ("resuming" not in log)
    assert contents(project.out) == contents(project / "expected/job")


def test_a_killed_batch_redoes_only_the_file_in_flight(project):
    project.add_images(*(f"in/{number}.png" for number in range(8)))
    _, changes = project.write(image_job()).run_with_fault("none", 0, "--threads=1", code=0)
    shutil.rmtree(project.out.parent)
    project.run_with_fault(
        "kill", changes.index(f"rename {project.out}/images/5.png") + 1, "--threads=1", code=-9
    )
    assert re.search(r"3 filtered in .*, 5 already done", project.run().stderr)
