"""A codec that crashes, aborts or exits costs one file. tests/support/bad_codec.cpp makes PNG's do so."""

import os
import re
import signal
from pathlib import Path

import pytest
from harness import children_of, contents, devices, heat_job, image_job, preloading, wait_until

BAD = preloading("bad_codec")
WIDTHS = dict(segfaults=1, aborts=2, exits=3, vanishes=4, throws=5, spoils=6, hangs=7, unwritable=8, taints=9)
CAUSES = dict(
    segfaults="Segmentation fault", aborts="Aborted", exits="exit", vanishes="exit", unwritable="exit"
)


def add_bad(project, *kinds):
    for kind in kinds:
        project.add_images(f"in/4-{kind}.png", size=(33, WIDTHS[kind]))


def failures(project, folder="out/job"):
    return {Path(entry["path"]).stem[2:]: entry["error"] for entry in project.manifest(folder)["failures"]}


@pytest.fixture
def good(project):
    project.add_images(*(f"in/{number}.png" for number in range(9)), size=(200, 200, 3))
    project.write(image_job()).run("--out=expected")
    return project


def has_the_good_files(project):
    return contents(project / "expected/job").items() <= contents(project.out).items()


@pytest.mark.parametrize("threads", [1, 4])
def test_each_file_that_ends_its_codec_fails_alone(good, threads):
    add_bad(good, *CAUSES, "throws")
    (good / "in/0-text.png").write_text("no image")
    for device in devices():
        log = good.run(f"--threads={threads}", f"--device={device}", env=BAD, code=1).stderr
        found = failures(good)
        assert found.keys() == {*CAUSES, "throws", "text"}
        assert threads > 1 or log.count(" error: ") == len(found)
        assert all(cause in found[kind] for kind, cause in CAUSES.items())
        assert re.search(r"job: (9 filtered .* 0|0 filtered .* 9) already done, 7 failed", log)
        assert contents(good.out) == contents(good / "expected/job")
    os.remove(good / "in/0-text.png")
    good.run()
    good.call("verify", "out")


@pytest.mark.parametrize("threads", [1, 4])
def test_a_file_is_not_blamed_for_damage_that_another_left(good, threads):
    add_bad(good, "spoils")
    log = good.run(f"--threads={threads}", env=BAD, code=None).stderr
    assert "the run crashed" in log and failures(good).keys() <= {"spoils"}
    assert has_the_good_files(good)


@pytest.mark.parametrize("limit", ["1h", "0.8s"])
def test_results_that_were_made_beside_a_crashing_file_are_made_again(good, limit):
    add_bad(good, "taints")
    for _ in range(12):
        if good.run("--threads=2", f"--max-time={limit}", env=BAD, code=None).returncode != 75:
            break
    assert failures(good).keys() == {"taints"} and has_the_good_files(good)


def test_crashes_count_against_the_time_limit(project):
    project.add_images(*(f"in/{number}.png" for number in range(5)), size=(33, WIDTHS["aborts"]))
    project.write(image_job()).plan()  # by its end the files' times have settled
    results = [project.run("--threads=1", "--max-time=0s", env=BAD, code=None) for _ in range(5)]
    assert [result.returncode for result in results] == [75, 75, 75, 75, 1]
    assert all(result.stderr.count("the run crashed") == 2 for result in results)


def test_other_jobs_run_once_and_shards_go_on(good):
    add_bad(good, "aborts")
    overflow = {"name": "first", **heat_job(initial={"noise": {"min": 3e38, "max": 3.4e38}})}
    log = good.write(overflow, image_job(), {"name": "last", **heat_job()}).run(env=BAD, code=1).stderr
    assert log.count("error: first: ") == 1 and good.states() == ["failed", "failed", "done"]
    codes = [
        good.write(image_job()).run(f"--shard={index}/2", "--out=shards", env=BAD, code=None).returncode
        for index in range(2)
    ]
    assert sorted(codes) == [0, 1]
    assert contents(good / "shards/job/images") == contents(good / "expected/job/images")


def test_plan_verify_and_named_files_survive_too(project):
    add_bad(project, "segfaults")
    plan = project.write(image_job()).call("plan", "job.yaml", env=BAD).stdout
    assert "the first input is bad: a codec crashed" in plan
    project.run()
    assert (
        "the rerun failed: a codec crashed"
        in project.call("verify", "out", "--rerun", env=BAD, code=1).stdout
    )
    project.write({"name": "plate", **heat_job(heaters=[{"mask": "in/4-segfaults.png", "temperature": 1}])})
    assert re.search(r"job.yaml:1:\d+: cannot use .* a codec crashed", project.run(env=BAD, code=2).stderr)


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "Z"


@pytest.mark.parametrize(
    "victim,number", [("program", signal.SIGKILL), ("worker", signal.SIGKILL), ("program", signal.SIGHUP)]
)
def test_what_kills_one_process_leaves_none(good, victim, number):
    add_bad(good, "hangs")
    process = good.start(
        "run", "job.yaml", env=BAD, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    )
    wait_until(lambda: [state_of(pid) for pid in children_of(process.pid)] == ["T"])
    (worker,) = children_of(process.pid)
    os.kill(process.pid if victim == "program" else worker, number)
    assert process.wait() == -number
    wait_until(lambda: state_of(worker) == "Z")
    good.run()
    assert has_the_good_files(good)


def test_a_worker_does_not_wait_for_threads_that_a_library_started_before_it(good):
    add_bad(good, "exits")
    good.run(env={**BAD, "CODEC_THREAD": "1"}, code=1)
    assert failures(good).keys() == {"exits"} and has_the_good_files(good)


def test_a_stop_signal_reaches_the_worker_even_after_a_crash(good):
    add_bad(good, "aborts", "hangs")
    process = good.start("run", "job.yaml", "--threads=1", env=BAD)
    wait_until(lambda: [state_of(pid) for pid in children_of(process.pid)] == ["T"])
    (worker,) = children_of(process.pid)
    process.send_signal(signal.SIGUSR1)
    wait_until(lambda: re.search(r"ShdPnd:\s*0*200\n", Path(f"/proc/{worker}/status").read_text()))
    os.kill(worker, signal.SIGCONT)
    assert process.wait() == 75 and "stopped by SIGUSR1" in process.stderr.read()
