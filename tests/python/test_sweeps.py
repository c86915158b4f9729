"""The points of a sweep, the shards of a run, and jobs that feed later ones."""

import csv
import os
import shutil

import pytest
from harness import SWEEP, changed_by, contents, heat_job, image_job


def test_sweep_points_equal_single_jobs_and_stay_when_values_are_added(project):
    project.write({**heat_job(), **SWEEP}, {"name": "single", **heat_job()}).run()
    point = "heaters.0.temperature=2,k=0.2"
    assert contents(project.out / point) == contents(project / "out/single")
    rows = list(csv.DictReader((project.out / "sweep.csv").read_text().splitlines()))
    assert len(rows) == 6
    assert (rows[3]["point"], rows[3]["heat.k"], rows[3]["status"]) == (point, "0.2", "done")
    assert float(rows[3]["probes.near"]) == project.manifest("out/single")["results"]["probes"]["near"]
    project.write({**heat_job(), **SWEEP})
    assert all(
        "k=0.15" in name or name in ("sweep.csv", "report.html")
        for name in changed_by(project, "--set=sweep.heat.k=[0.1,0.15,0.2]")
    )
    assert len((project.out / "sweep.csv").read_text().splitlines()) == 10


def test_points_share_the_head_of_their_snapshots_only_if_it_suits(project):
    values = {"precision": ["float32", "float64"], "record.snapshots.every": [40, 45], "grid.width": [48, 49]}
    sweep = {f"heat.{key}": choices for key, choices in {**values, "k": [0.1, 0.2]}.items()}
    project.write({**heat_job(precision="float32"), "sweep": sweep}).run("--threads=1")
    for shard in (1, 3, 5, 9):
        project.run(f"--shard={shard}/16", "--out=alone")
    alone = contents(project / "alone/job")
    assert sum(name.endswith(".h5") for name in alone) == 4 and alone.items() <= contents(project.out).items()


def test_a_failed_point_stops_neither_its_batch_nor_later_jobs(project):
    project.write({**heat_job(), "sweep": {"heat.initial": [1, 3e38, 2]}}, {"name": "later", **heat_job()})
    assert "not finite" in project.run(code=1).stderr
    assert project.states() == ["done", "failed", "done", "done"]
    assert "initial=3e38,failed" in (project.out / "sweep.csv").read_text()


def test_jobs_feed_later_ones_but_not_across_shards(project):
    project.write({"name": "plate", **heat_job(), **SWEEP}, image_job(inputs="out/plate/*/final.png"))
    assert project.states()[-1] == "todo"
    assert "shards cannot wait" in project.run("--shard=0/2", code=2).stderr
    assert (
        "shards cannot wait" in project.call("submit", "job.yaml", "--shards=2", "--dry-run", code=2).stderr
    )
    project.run()
    assert len(list(project.out.glob("images/*/final.png"))) == 6
    assert set(project.states()) == {"done"}


def test_shards_at_once_and_a_final_run_equal_a_plain_run(project):
    project.add_images(*(f"in/{number}.png" for number in range(11)))
    images = {**image_job(), "sweep": {"image.chain.0.box_blur.radius": [1, 2]}}
    project.write({"name": "plate", **heat_job(), **SWEEP}, images).run("--out=plain")
    assert [sum(job["items"] for job in project.plan(f"--shard={i}/3")) for i in range(3)] == [10, 9, 9]
    shards = [project.start("run", "job.yaml", f"--shard={index}/3") for index in range(3)]
    assert [shard.wait() for shard in shards] == [0, 0, 0]
    assert not list((project / "out").rglob("sweep.csv")) and not list(project.out.rglob("manifest.json"))
    assert project.run().stderr.count("0 filtered") == 2
    assert contents(project / "out") == contents(project / "plain")
    sharded, plain = (project.manifest(f"{top}/job/chain.0.box_blur.radius=1") for top in ("out", "plain"))
    assert {**sharded, "run": None} == {**plain, "run": None}


def test_the_sweep_table_is_verified_rebuilt_and_never_outlives_its_results(project):
    project.write({"name": "plate", **heat_job(), **SWEEP}, image_job(inputs="out/plate/*/final.png")).run()
    table = project / "out/plate/sweep.csv"
    text = table.read_text()
    table.write_text(text.rstrip() + "9\n")
    shutil.rmtree(project / "out/plate/heaters.0.temperature=1,k=0.1")
    report = project.call("verify", "out", code=1).stdout
    assert "has no manifest" in report and "other results than sweep.csv" in report
    project.run()
    os.remove(table)
    project.run()
    assert table.read_text() == text
    project.run("--set=heat.steps=1000", "--force", "--max-time=0s", code=75)
    assert not table.exists()


def test_a_sweep_inside_its_inputs_does_not_filter_its_own_results(project):
    project.add_images("in/a.png")
    project.write({"output": "in", **image_job(), "sweep": {"image.chain.0.box_blur.radius": [1, 2]}}).run()
    assert [job["items"] for job in project.plan()] == [1, 1]


def test_a_pipe_named_like_the_sweeps_table_is_in_the_way(project):
    os.mkfifo(project.write({**heat_job(), **SWEEP}) / "out/job/sweep.csv")
    assert "sweep.csv is in the way" in project.run(code=2).stderr


def swept(project):
    rows = csv.DictReader((project.out / "sweep.csv").read_text().splitlines())
    return [(row["heat.initial"], row["heat.k"], row["heat.steps"]) for row in rows]


def test_keys_that_move_together_combine_with_the_others(project):
    pair = {"heat.steps": [4, 2, 4], "heat.initial": {"from": 1, "to": 3, "step": 1}}
    project.write({**heat_job(), "sweep": {"together": [pair], "heat.k": [0.1, 0.2]}}).run()
    assert swept(project) == [
        (start, k, steps) for start, steps in ("14", "22", "34") for k in ("0.1", "0.2")
    ]
    assert project.manifest("out/job/initial=2,k=0.1,steps=2")["results"]["min"] == 2
    assert project.states("--set=heat.initial=7") == ["todo"] * 4


@pytest.mark.parametrize(
    "sweep,cause",
    [
        (
            {"together": [{"heat.k": [0.1], "heat.steps": [1, 2]}]},
            "heat.steps has 2 values, and moves together with heat.k, which has 1",
        ),
        ({"together": [{"heat.k": [0.1, 0.1], "heat.steps": [1, 1]}]}, 'has the value "0.1 with 1" twice'),
        ({"together": [{"heat.k": [0.1]}], "heat.k": [0.2]}, "heat.k is swept twice"),
        ({"together": ["heat.k", "heat.steps"]}, "together is a list of maps"),
        ({"together": [{"k": [0.1]}]}, 'cannot sweep "k"'),
    ],
)
def test_a_wrong_pairing_is_refused(project, sweep, cause):
    assert cause in project.write({**heat_job(), "sweep": sweep}).run(code=2).stderr


def test_points_with_large_files_finish_when_they_outnumber_the_threads(project):
    job = heat_job(grid={"width": 256, "height": 256}, steps=80, record={"snapshots": {"every": 1}})
    project.write({**job, "sweep": {"heat.k": [0.1, 0.15, 0.2, 0.25]}}).run("--threads=2")
    project.call("verify", "out")
