"""What is skipped, what is redone, and what is refused."""

import json
import os
import shutil

import numpy as np
import pytest
from harness import SWEEP, capped, changed_by, contents, heat_job, image_job, stamps
from PIL import Image

CLOSING = {"manifest.json", "report.html"}


def test_done_work_is_left_alone_even_under_force(batch):
    batch.write(image_job(), {"name": "plate", **heat_job(), **SWEEP}).run()
    before = stamps(batch / "out")
    batch.run("--force")
    assert stamps(batch / "out") == before
    assert set(batch.states()) == {"done"}


def test_a_changed_job_is_stale_until_forced_and_force_spares_other_files(project):
    project.write(heat_job()).run()
    (project.out / "notes.txt").write_text("mine")
    (project.out / "frames/movie.png").write_text("mine")
    before = stamps(project.out)
    project.write(heat_job(k=0.1, record={}, probes={}))
    assert "heat.k was 0.2 and is now 0.1" in project.run(code=2).stderr
    assert "heat.k was 0.2" in project.plan()[0]["reason"]
    assert project.states() == ["stale"] and stamps(project.out) == before
    project.run("--force")
    assert set(contents(project.out)) == {
        "final.png",
        "identity.json",
        "manifest.json",
        "report.html",
        "temperature.h5",
        "notes.txt",
        "frames",
        "frames/movie.png",
    }


def test_the_contents_of_a_named_file_matter_and_its_place_does_not(project):
    project.add_images("a.png", "b.png", size=(33, 48))
    shutil.copy(project / "a.png", project / "moved/same.png")
    project.write(heat_job(heaters=[{"mask": "a.png", "temperature": 2}])).run()
    assert project.states("--set=heat.heaters.0.mask=moved/same.png") == ["done"]
    shutil.copy(project / "b.png", project / "a.png")
    assert "the contents of heat.heaters.0.mask have changed" in project.run(code=2).stderr


@pytest.mark.parametrize("name", ["temperature.h5", "frames/000045.png", "identity.json", "manifest.json"])
@pytest.mark.parametrize("harm", [os.remove, lambda path: os.truncate(path, 20)])
def test_a_missing_or_damaged_output_is_found_and_redone(project, name, harm):
    project.write(heat_job()).run()
    expected = contents(project.out)
    harm(project.out / name)
    assert project.states() == ["partial"]
    assert name in project.call("verify", "out", code=1).stdout
    project.run()
    assert contents(project.out) == expected


@pytest.mark.parametrize(
    "job,name",
    [
        (heat_job(), "final.png"),
        (heat_job(), "manifest.json"),
        (image_job(), "images/a.png"),
        ({**heat_job(), **SWEEP}, "sweep.csv"),
        (heat_job(), "report.html"),
        (image_job(), "report.html"),
        ({**heat_job(), **SWEEP}, "report.html"),
    ],
)
def test_a_strangers_file_is_never_overwritten(project, job, name):
    project.add_images("in/a.png")
    (project / f"out/job/{name}").write_text("mine")
    assert name in project.write(job).run("--force", code=2).stderr
    assert [path.read_text() for path in project.out.rglob("*") if path.is_file()] == ["mine"]


def test_only_new_changed_or_damaged_images_are_filtered(batch):
    source = batch / "in/b.bmp"
    old = source.stat()
    Image.fromarray(np.zeros((24, 32, 3), np.uint8)).save(source)
    os.utime(source, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert source.stat().st_size == old.st_size
    assert changed_by(batch) == {"images/b.bmp", *CLOSING}
    batch.add_images("in/new.png")
    os.truncate(batch.out / "images/a.png", 9)
    assert (batch.states(), batch.plan()[0]["items_done"]) == (["partial"], 2)
    assert changed_by(batch) == {"images/new.png", "images/a.png", *CLOSING}
    os.rename(batch / "in", batch / "elsewhere")
    assert changed_by(batch, "--set=image.inputs=elsewhere") == CLOSING


def test_a_partial_batch_says_what_is_left(batch):
    os.remove(batch.out / "report.html")
    assert "only its report or manifest" in batch.plan()[0]["reason"]
    batch.add_images("in/new.png")
    assert "an input is new or changed" in batch.plan()[0]["reason"]


def test_a_vanished_input_keeps_its_output_and_loses_its_failure(batch):
    (batch / "in/a.png").write_text("no longer an image")
    batch.run(code=1)
    assert batch.states() == ["failed"] and not (batch.out / "images/a.png").exists()
    assert "failed: in/a.png" in batch.call("verify", "out", code=1).stdout
    os.remove(batch / "in/a.png")
    os.remove(batch / "in/b.bmp")
    batch.run()
    manifest = batch.manifest()
    assert (manifest["status"], manifest["failures"]) == ("done", [])
    assert "images/b.bmp" in [entry["path"] for entry in manifest["outputs"]]
    assert manifest["results"] == {"files": 1, "failed": 0}
    assert changed_by(batch) == set()
    missing, verdict = batch.call("verify", "out", "--rerun").stdout.splitlines()
    assert "not comparable: b.bmp" in missing and "only partly verified: 1 file could not" in verdict


def test_the_count_of_files_follows_an_input_that_leaves_and_comes_back(batch):
    for source, target, files in (("in/a.png", "a.png", 2), ("a.png", "in/a.png", 3)):
        (batch / source).rename(batch / target)
        assert changed_by(batch) == {"manifest.json", "report.html"}
        assert batch.manifest()["results"]["files"] == files and (batch.out / "images/a.png").exists()
    assert batch.call("verify", "out", "--rerun").stdout == "out/job: ok\n"


def test_a_newer_format_and_paths_that_lead_out_are_not_acted_on(batch):
    manifest = batch.manifest()
    (batch.out / "manifest.json").write_text(json.dumps({**manifest, "format": 2}))
    assert "newer version" in batch.run("--force", code=2).stderr
    manifest["outputs"][1]["path"] = "../../in/a.png"
    (batch.out / "manifest.json").write_text(json.dumps(manifest))
    batch.run("--force", "--set=image.chain=[]", code=2)
    assert (batch / "in/a.png").exists()


def test_force_never_removes_what_the_job_reads(batch):
    batch.add_images("mask.png", size=(33, 48))
    batch.write(
        {"name": "plate", **heat_job(heaters=[{"mask": "mask.png", "temperature": 2}])}, image_job()
    ).run()
    before = stamps(batch / "out")
    for arguments in (
        ["job.yaml", "--set=heat.initial={file: out/plate/temperature.h5}"],
        ["out/plate/manifest.json", "--set=heat.steps=300"],
        ["job.yaml", "--set=image.inputs=out/job/images", "--set=image.chain=sobel"],
    ):
        assert (
            "results that this job would replace" in batch.call("run", *arguments, "--force", code=2).stderr
        )
    assert stamps(batch / "out") == before


def test_force_spares_a_strangers_file_in_an_unfinished_folder(project):
    project.write(heat_job()).run("--max-time=0s", code=75)
    (project.out / "final.png").write_text("mine")
    assert "final.png is in the way" in project.run("--force", "--set=heat.k=0.1", code=2).stderr


def test_an_input_that_cannot_be_read_for_now_keeps_its_output(batch):
    expected = contents(batch.out)
    os.rename(batch / "in/a.png", batch / "aside.png")
    os.mkfifo(batch / "in/a.png")
    assert "special file" in batch.run(code=1).stderr
    assert contents(batch.out) == expected
    os.replace(batch / "aside.png", batch / "in/a.png")
    batch.run()
    batch.call("verify", "out")


def test_a_rerun_that_fails_still_owns_the_earlier_files(project):
    project.write(heat_job()).run()
    (project.out / "final.png").write_bytes(b"damaged")
    assert "temperature.h5" in project.run(code=1, preexec_fn=capped(RLIMIT_FSIZE=9000)).stderr
    assert project.manifest()["status"] == "failed"
    project.run("--force", "--set=heat.k=0.1")
    project.call("verify", "out")
