"""`verify --rerun`: a folder reproduces itself, and values count where bytes differ."""

import re
import shutil

import numpy as np
import pytest
from harness import SWEEP, Project, contents, heat_job, image_job
from PIL import Image


def test_a_moved_folder_reproduces_itself(project, tmp_path_factory):
    project.add_images("mask.png", "start.png", size=(33, 48))
    project.write(
        heat_job(heaters=[{"mask": "mask.png", "temperature": 2}], initial={"file": "start.png"})
    ).run()
    other = Project(tmp_path_factory.mktemp("other ${machine}"))
    shutil.move(project.out, other / "moved")
    shutil.rmtree(project.folder)
    assert other.call("verify", "moved", "--rerun").stdout == "moved: ok\n"
    other.call("run", "moved/manifest.json", "--out=again")
    assert contents(other / "again/job") == contents(other / "moved")


def test_a_moved_batch_is_told_how_to_find_its_images_again(batch, tmp_path_factory):
    moved = Project(batch.folder.rename(tmp_path_factory.mktemp("moved") / "batch"))
    assert "run the job again" in moved.call("verify", "out", "--rerun", code=1).stdout
    assert "0 filtered" in moved.run().stderr
    moved.call("verify", "out", "--rerun")


def test_a_rerun_sees_through_a_forged_manifest_and_past_another_encoding(batch):
    output = batch.out / "images/a.png"

    def replace(pixels):
        old = contents(batch.out)["images/a.png"]
        Image.fromarray(pixels).save(output, compress_level=0)
        manifest = batch.out / "manifest.json"
        manifest.write_text(manifest.read_text().replace(old, contents(batch.out)["images/a.png"]))
        batch.call("verify", "out")

    pixels = np.array(Image.open(output))
    replace(pixels)
    batch.call("verify", "out", "--rerun")
    pixels[0, 0, 0] ^= 1
    replace(pixels)
    assert "images/a.png has other values" in batch.call("verify", "out", "--rerun", code=1).stdout


def test_a_rerun_passes_over_the_guards_in_a_header_and_over_nothing_else(project):
    project.write(heat_job(probes={"-inf": {"x": 1, "y": 1}})).run()
    table, manifest = project.out / "probes.csv", project.out / "manifest.json"
    for old, new, code in [("'", "", 0), ("-inf", "other", 1), ("other\n0,", "-inf\n1,", 1)]:
        digest = contents(project.out)["probes.csv"]
        table.write_text(table.read_text().replace(old, new))
        manifest.write_text(manifest.read_text().replace(digest, contents(project.out)["probes.csv"]))
        project.call("verify", "out", "--rerun", code=code)


def test_job_folders_behind_links_are_verified_once(project):
    project.write(heat_job(), {"name": "second", **heat_job()}).run("--out=scratch")
    (project / "out/job").symlink_to(project / "scratch/job")
    (project / "out/same").symlink_to("job")
    (project / "out/up").symlink_to(project.folder)
    (project / "out/purged").symlink_to("nowhere")
    result = project.call("verify", "out")
    assert result.stdout == "out/job: ok\n" and "out/purged is a link that leads nowhere" in result.stderr
    (project.out / "final.png").write_text("damaged")
    assert project.call("verify", "out", code=1).stdout == "out/job: final.png differs from the manifest\n"


@pytest.mark.parametrize("lost", [["sweep.csv"], ["report.html"], ["sweep.csv", "report.html"]])
def test_a_sweeps_lost_table_or_page_is_missed_and_written_again(project, lost):
    project.write({**heat_job(), **SWEEP}).run()
    for name in lost:
        (project.out / name).unlink()
    shutil.copytree(project.out, project / "renamed")
    for folder in ("out", "renamed"):
        assert f"{lost[0]} is missing" in project.call("verify", folder, code=1).stdout
    project.run()
    project.call("verify", "out")


def test_a_note_among_a_manifests_results_is_no_damage(project):
    project.write(heat_job()).run()
    manifest = project.out / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"results": {', '"results": {"note": "mine", "": {},'))
    project.call("verify", "out")


def test_a_lost_row_is_missed(project):
    project.write({**heat_job(), **SWEEP}).run()
    table = project.out / "sweep.csv"
    table.write_text("".join(table.read_text().splitlines(True)[:-1]))
    (project.out / "report.html").write_text("mine")
    assert "sweep.csv lists 5 of 6 points" in project.call("verify", "out", code=1).stdout


def test_some_points_of_a_sweep_need_no_table(project):
    project.write({**heat_job(), **SWEEP}).run()
    for point in sorted(project.out.glob("*=*"))[:2]:
        shutil.copytree(point, project / f"chosen/{point.name}")
        project.call("run", point / "manifest.json", "--out=again")
    project.call("verify", "chosen")
    project.call("verify", "again")


def test_a_name_cannot_forge_a_line_or_steer_a_terminal(project):
    name = "a\nout: ok\r\x1b[2K\x85\u2028\u202e"
    (project / f"in/{name}.png").write_text("no image")
    log = project.write({"name": name, **image_job()}).run(code=1).stderr
    assert all(re.match(r"\d{4}-\d\d-\d\d ", line) for line in log.splitlines())
    found = project.call("verify", "out", code=1).stdout
    planned = project.call("plan", "job.yaml").stdout
    assert (len(found.splitlines()), len(planned.splitlines())) == (1, 2)
    for text in (log, found, planned):
        assert "a<U+000A>out: ok" in text and text.replace("\n", "").isprintable()
