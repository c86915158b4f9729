"""Work that the disk, the descriptors or the solver's tables have no room for."""

import re
import shutil

import pytest
from harness import capped, contents, heat_job, image_job

ENDLESS = {"steps": 1e15, "grid": {"width": 1024, "height": 1024}}


@pytest.mark.parametrize(
    "record",
    [
        {"snapshots": {"every": 1e6}},
        {"snapshots": {"every": 100, "compression": "gzip"}},
        {"frames": {"every": 100}},
        {"frames": {"every": 100, "colormap": "none"}},
        {"probes": {"every": 1}},
    ],
)
def test_what_certainly_cannot_fit_the_disk_is_refused(project, record):
    project.write(heat_job(**ENDLESS, record=record), {"name": "small", **heat_job()})
    assert re.search(r"No space left on device: at least \d{16,} bytes needed", project.run(code=1).stderr)
    assert project.states() == ["failed", "done"]


def snapshots_for(project, share):
    return int(share * shutil.disk_usage(project.folder).free / (4 << 20))


def test_what_may_not_fit_is_warned_of(project):
    record = {"snapshots": {"every": 1, "compression": "gzip"}}
    project.write(heat_job(grid=ENDLESS["grid"], steps=snapshots_for(project, 20), record=record))
    assert "warning: job: its outputs may take" in project.run("--max-time=0s", code=75).stderr


def test_a_sweep_is_refused_by_what_its_points_need_together(project):
    job = heat_job(
        grid=ENDLESS["grid"], steps=snapshots_for(project, 0.25), record={"snapshots": {"every": 1}}
    )
    project.write({**job, "sweep": {"heat.k": {"from": 0.01, "to": 0.25, "step": 0.01}}})
    assert project.run("--max-time=0s", code=1).stderr.count("No space left on device") == 1
    assert not list(project.out.glob("*=*"))


def plate(materials, heaters):
    """A row for each material."""
    rows = [
        {"rect": {"x": 0, "y": y, "width": 200, "height": 1}, "material": {"conductivity": 1 + y}}
        for y in range(materials)
    ]
    sizes = {"size": {"width": 200, "height": materials}, "cell": 1, "material": {"conductivity": 1}}
    edges = {"boundary": {"left": {"temperature": 0}}, "steady": True}
    return {"conduction": {**sizes, **edges, "regions": rows, "heaters": heaters}}


def test_too_many_materials_are_a_mistake_in_the_job(project):
    def columns(height):
        return [
            {"rect": {"x": x, "y": 0, "width": 1, "height": height}, "power_density": 1} for x in range(200)
        ]

    for fitting, too_many in [((32_764, []), (32_765, [])), ((200, columns(100)), (200, columns(200)))]:
        assert project.write(plate(*fitting)).states() == ["todo"]
        refusal = project.write(plate(*too_many)).call("plan", "job.yaml", code=2).stderr
        assert refusal.startswith("job.yaml:1:") and "more than 32,764 different materials" in refusal


def test_few_descriptors_slow_a_batch_down_and_fail_nothing(project):
    project.add_images(*(f"in/{number}.tif" for number in range(40)), size=(300, 300))
    project.write(image_job()).run("--out=expected")
    project.run("--threads=16", "--device=cpu", preexec_fn=capped(RLIMIT_NOFILE=20))
    assert contents(project.out) == contents(project / "expected/job")


def test_no_shortage_of_descriptors_is_blamed_on_a_file(project):
    project.add_images("in/a.tif", "in/b.png", size=(30, 30))
    project.write(image_job(), {"name": "plate", **heat_job()})
    for limit in range(5, 18):
        shutil.rmtree(project / "out", ignore_errors=True)
        log = project.run("--device=cpu", preexec_fn=capped(RLIMIT_NOFILE=limit), code=None).stderr
        assert all("Too many open files" in line for line in log.splitlines() if "error" in line), log
    assert project.states() == ["done", "done"]
