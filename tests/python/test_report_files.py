"""A report as a file of its folder: whose it is, and when it is redone."""

import json
import os

import pytest
from harness import heat_job, image_job, stamps
from pages import read_page

SWEEP = {**heat_job(), "sweep": {"heat.k": [0.1, 0.2]}}
each_job = pytest.mark.parametrize("job", [heat_job(), image_job()], ids=["heat", "image"])


def as_before_reports(project):
    """Makes the results what a version that wrote no reports left."""
    for page in project.out.rglob("report.html"):
        page.unlink()
    for path in project.out.rglob("manifest.json"):
        manifest = json.loads(path.read_text())
        manifest["outputs"] = [entry for entry in manifest["outputs"] if entry["path"] != "report.html"]
        path.write_text(json.dumps(manifest))


@each_job
@pytest.mark.parametrize("harm", [os.remove, lambda path: path.write_bytes(b"\0" * 100)])
def test_a_missing_or_damaged_report_is_found_and_nothing_else_is_redone(project, job, harm):
    project.add_images("in/a.png")
    project.write(job).run()
    expected, before = (project.out / "report.html").read_text(), stamps(project.out)
    harm(project.out / "report.html")
    assert project.states() == ["partial"] and "report.html" in project.call("verify", "out", code=1).stdout
    project.run()
    assert (project.out / "report.html").read_text() == expected
    changed = {path.name for path, stamp in stamps(project.out).items() if stamp != before[path]}
    assert changed <= {"report.html", "manifest.json"}
    project.call("verify", "out", "--rerun")


def test_a_report_that_comes_out_otherwise_changes_only_its_entry_even_after_a_kill(project):
    project.write(heat_job()).run()
    before, snapshots = project.manifest(), (project.out / "temperature.h5").stat().st_ino
    project.write({"name": "renamed", "output": "out/job", **heat_job()})
    os.remove(project.out / "report.html")
    _, changes = project.run_with_fault("none", 0, code=0)
    after = project.manifest()
    assert read_page(project.out).texts("h1") == ["renamed"]
    assert [entry["path"] for entry in after["outputs"] if entry not in before["outputs"]] == ["report.html"]
    assert {**after, "outputs": None} == {**before, "outputs": None}
    for number in range(1, len(changes)):
        (project.out / "manifest.json").write_text(json.dumps(before))
        os.remove(project.out / "report.html")
        project.run_with_fault("kill", number, code=-9)
        project.run()
        assert project.manifest() == after and (project.out / "temperature.h5").stat().st_ino == snapshots


@pytest.mark.parametrize("job", [heat_job(), image_job(), SWEEP], ids=["heat", "image", "sweep"])
@pytest.mark.parametrize("has_own_page", [False, True])
def test_work_that_was_finished_without_reports_is_left_as_it_is(project, job, has_own_page):
    project.add_images("in/a.png")
    project.write(job).run()
    as_before_reports(project)
    if has_own_page:
        (project.out / "report.html").write_text("mine")
    assert set(project.states()) == {"done"}
    result, changes = project.run_with_fault("none", 0, code=0)
    assert [change for change in changes if ".gridkiln" not in change] == [] and "warn" not in result.stderr
    project.call("verify", "out", "--rerun")


@pytest.mark.parametrize(
    "job,more_work",
    [
        (heat_job(), ["--set=heat.k=0.1", "--force"]),
        (image_job(), ["--set=image.inputs=[in, more]"]),
        (SWEEP, ["--set=sweep.heat.k=[0.05,0.1]"]),
    ],
)
def test_a_users_page_among_earlier_results_is_kept_and_fails_nothing(project, job, more_work):
    project.add_images("in/a.png", "more/b.png")
    project.write(job).run()
    as_before_reports(project)
    (project.out / "report.html").write_text("mine")
    assert "gridkiln did not write it" in project.run(*more_work).stderr
    assert (project.out / "report.html").read_text() == "mine"
    assert set(project.states(more_work[0])) == {"done"}
    project.call("verify", "out")


def test_points_without_reports_still_have_pictures_in_a_grown_sweep(project):
    project.write(SWEEP).run()
    as_before_reports(project)
    project.run("--set=sweep.heat.k=[0.1,0.15,0.2]")
    page = read_page(project.out)
    assert (len(page.all("img")), len(page.all("a"))) == (3, 1)


@each_job
def test_the_report_goes_when_its_results_do(project, job):
    project.add_images("in/a.png", "in/b.png")
    project.write(job).run()
    change = "--set=heat.k=0.1" if "heat" in job else "--set=image.chain=[]"
    project.run(change, "--force", "--max-time=0s", "--threads=1", code=75)
    assert not (project.out / "report.html").exists()
