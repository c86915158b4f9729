"""Folders of inputs that grow and change while scheduled runs go through them."""

import contextlib
import ctypes
import os
import re
import shutil
import struct
import subprocess

import numpy as np
import pytest
from harness import changed_by, contents, heat_job, image_job, preloading
from PIL import Image

OLD = [f"in/old{number}.png" for number in range(6)]


@contextlib.contextmanager
def opened_in(*folders):
    """Gives a set that afterwards holds the names of the files that were opened there."""
    libc, in_open, names = ctypes.CDLL(None), 0x20, set()
    watcher = libc.inotify_init1(os.O_NONBLOCK)
    assert all(libc.inotify_add_watch(watcher, os.fsencode(folder), in_open) >= 0 for folder in folders)
    yield names
    events = os.read(watcher, 1 << 20)
    os.close(watcher)
    while events:
        end = 16 + struct.unpack_from("iIII", events)[3]
        names.add(events[16:end].rstrip(b"\0").decode())
        events = events[end:]
    names.discard("")


def overwrite_unseen(path, data):
    """Keeps all that a program can keep: the size, the inode and the modification time."""
    before = path.stat()
    assert len(data) == before.st_size
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def files_read(project, *arguments):
    with opened_in(project / "in", project.out / "images") as names:
        project.run(*arguments)
    return names


@pytest.fixture
def archive(project):
    project.add_images(*OLD)
    project.write(image_job()).plan()  # by its end the files' times have settled
    project.run()
    return project


def run_slowly(project, *arguments):
    slow = preloading("faults", FAULT_SLOW=project / "in/old")
    return project.run("--threads=1", *arguments, env=slow, code=None)


def test_trusting_times_reads_the_new_files_alone(archive):
    archive.add_images("in/new.png")
    archive.plan()
    assert files_read(archive, "--trust-times") == {"new.png"}
    assert files_read(archive, "--trust-times") == set() == changed_by(archive, "--trust-times")
    assert len(files_read(archive)) == 7
    archive.call("verify", "out", "--rerun")


@pytest.mark.parametrize("name", ["in/old2.png", "out/job/images/old2.png"])
def test_trusting_times_sees_a_change_whose_date_was_set_back(archive, name):
    overwrite_unseen(archive / name, (archive / name).read_bytes()[:-1] + b"x")
    assert archive.states("--trust-times") == ["partial"]
    assert "images/old2.png" in changed_by(archive, "--trust-times")


def test_a_copied_archive_is_read_once_more(archive):
    for name in ("in", "out"):
        shutil.copytree(archive / name, archive / "copy")
        shutil.rmtree(archive / name)
        os.rename(archive / "copy", archive / name)
    assert changed_by(archive) == set()
    assert changed_by(archive, "--trust-times") == {"manifest.json", "report.html"}
    assert files_read(archive, "--trust-times") == set()


def test_the_final_pass_trusts_what_shards_did(archive):
    archive.add_images(*(f"in/{number}.png" for number in range(20)))
    archive.plan()
    for index in range(2):
        archive.run(f"--shard={index}/2", "--trust-times")
    assert len(files_read(archive, "--trust-times")) == 4  # for the report


def test_trusting_times_holds_for_simulations_and_fed_jobs(archive):
    fed = {"name": "fed", **image_job(inputs="out/job/images")}
    archive.write({"name": "plate", **heat_job()}, image_job(), fed).run()
    archive.run("--trust-times")
    with opened_in(archive / "in", archive / "out/plate", archive / "out/plate/frames") as names:
        archive.run("--trust-times")
    assert names <= {"manifest.json", "identity.json", "report.html"}
    os.truncate(archive / "out/plate/temperature.h5", 9)
    assert archive.states("--trust-times") == ["partial", "done", "done"]


def test_new_files_come_first_and_checking_counts_as_time(archive):
    archive.add_images("in/z.png")
    result = run_slowly(archive, "--max-time=0s")
    assert result.returncode == 75 and re.search(r"1 filtered .* [45] not checked yet", result.stderr)
    assert (archive.out / "images/z.png").exists()


def test_a_later_batch_gets_its_new_files_before_an_earlier_one_is_checked(archive):
    archive.add_images("more/a.png")
    archive.write(image_job(), {"name": "more", **image_job(inputs="more")})
    for name in ("b.png", "c.png"):
        assert run_slowly(archive, "--max-time=0s").returncode == 75
        archive.add_images(f"more/{name}")
    assert sorted(os.listdir(archive / "out/more/images")) == ["a.png", "b.png"]


def test_short_runs_check_an_archive_between_them_and_miss_no_change(archive):
    codes = [run_slowly(archive, "--max-time=0s").returncode]
    archive.call("verify", "out")  # checking alone leaves the manifest in place
    archive.add_images("other.png")
    shutil.copy(archive / "other.png", archive / OLD[0])
    while codes[-1] == 75 and len(codes) < 12:
        codes.append(run_slowly(archive, "--max-time=0s").returncode)
    assert codes[-1] == 0 and len(codes) >= 3
    archive.run("--out=expected")
    assert contents(archive.out) == contents(archive / "expected/job")


def test_checking_one_batch_does_not_start_over_while_a_later_job_is_unfinished(archive):
    archive.write(image_job(), {"name": "later", **image_job()}).run()
    codes = [75]
    while codes[-1] == 75 and len(codes) < 15:
        codes.append(run_slowly(archive, "--max-time=0s").returncode)
    assert codes[-1] == 0 and not list((archive / "out").rglob(".gridkiln*"))


def test_changed_files_are_filtered_while_there_is_time(project):
    names = [f"in/old{number}.png" for number in range(40)]
    project.add_images(*names)
    project.write(image_job()).run()
    project.add_images(*names, size=(9, 9, 3))
    log = run_slowly(project, "--trust-times", "--max-time=3s", "--device=cpu").stderr
    assert int(re.search(r"(\d+) filtered", log)[1]) > 1


def flattened_by(flat):
    return {"name": "fed", **image_job(chain=[{"flat_field": {"flat": f"out/job/images/{flat}"}}])}


def test_a_new_job_waits_for_a_named_file_that_is_to_be_redone(archive):
    archive.add_images("other.png")
    shutil.copy(archive / "other.png", archive / OLD[0])
    archive.write(image_job(), flattened_by("old0.png")).run("--max-time=1h")
    assert archive.states() == ["done", "done"]


def test_a_stop_removes_nothing_of_a_job_that_could_not_run(archive):
    archive.write(image_job(), flattened_by("old0.png")).run()
    before = contents(archive / "out/fed")
    (archive / OLD[0]).write_text("no image")
    endless = {"name": "endless", **heat_job(steps=1e12, record={})}
    archive.write(image_job(), flattened_by("old0.png"), endless)
    archive.run("--force", "--max-time=2s", "--device=cpu", "--set=image.save.format=png", code=75)
    assert contents(archive / "out/fed") == before


def test_a_batch_with_new_times_is_read_once_while_a_later_job_is_unfinished(archive):
    for name in OLD:
        os.utime(archive / name)
    archive.write(image_job(), {"name": "endless", **heat_job(steps=1e12, record={})}).plan()
    archive.run("--max-time=2s", "--device=cpu", code=75)
    with opened_in(archive / "in", archive.out / "images") as names:
        archive.run("--max-time=0s", code=75)
    assert not names


def test_a_mistake_in_a_fed_job_is_found_before_any_work(archive):
    masked = heat_job(heaters=[{"mask": "out/job/images/old0.png", "temperature": 1}])
    archive.write(image_job(), {"name": "plate", **masked}).run("--max-time=1h", code=2)


@pytest.mark.parametrize("intruder", ["other.png", "job.yaml"])
def test_an_input_that_is_overwritten_and_restored_in_mid_read_is_not_done(project, intruder):
    project.add_images("in/a.png", "other.png", size=(400, 400, 3))
    project.write(image_job()).run("--out=expected")
    shutil.copy2(project / "in/a.png", project / "original.png")
    meddling = preloading(
        "bad_codec", CODEC_BEFORE=f"cp {intruder} in/a.png", CODEC_AFTER="cp -p original.png in/a.png"
    )
    assert "in/a.png: it changed while it was read" in project.run(env=meddling, code=1).stderr
    assert not (project.out / "images/a.png").exists()
    project.run()
    assert contents(project.out) == contents(project / "expected/job")


@pytest.mark.parametrize("is_held", [True, False])
def test_a_change_through_a_memory_map_is_seen_or_does_no_harm(project, is_held):
    pixels = np.random.default_rng(1).integers(0, 256, (2, 400, 400), dtype=np.uint8)
    for name, picture in zip(("in/a.tif", "other.tif"), pixels, strict=True):
        Image.fromarray(picture).save(project / name)
        os.truncate(project / name, (32 << 20) + (0 if is_held else 1))
    original, other = (np.fromfile(project / name, np.uint8) for name in ("in/a.tif", "other.tif"))
    mapped = np.memmap(project / "in/a.tif", mode="r+")
    mapped[:] = original  # only the first write to a page sets the times
    project.write(image_job()).run("--out=expected")
    pausing = preloading("bad_codec", CODEC_BEFORE="echo; read _", CODEC_AFTER="echo; read _")
    process = project.start("run", "job.yaml", env=pausing, stdin=subprocess.PIPE, bufsize=1)
    for turn, _ in enumerate(process.stdout):
        mapped[:] = original if turn % 2 else other
        process.stdin.write("\n")
    if is_held:
        assert process.wait() == 0 and contents(project.out) == contents(project / "expected/job")
        return
    assert process.wait() == 1 and "it changed while it was read" in process.stderr.read()


def test_an_input_that_changes_once_is_recorded_as_what_was_filtered(project):
    project.add_images("in/a.png", "other.png", size=(400, 400, 3))
    once = preloading("bad_codec", CODEC_BEFORE="cmp -s other.png in/a.png || cp other.png in/a.png")
    project.write(image_job()).run(env=once)
    assert project.call("verify", "out", "--rerun").stdout == "out/job: ok\n"
