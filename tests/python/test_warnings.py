"""Job files that hardly say what their writers meant, and how warnings are kept."""

import json
import shutil

import numpy as np
import pytest
from harness import HEAT, changed_by, image_job
from pages import read_page
from PIL import Image


@pytest.mark.parametrize(
    "text,warning",
    [
        (HEAT.replace("steps: 1", "steps: 2.000"), "1:53: steps: 2.000 is read as 2;"),
        (HEAT + "output: “a b”", '2:9: "“a b”" is taken as it stands, but holds a curly quote'),
        (HEAT + "output: \u202a/tmp", '2:9: "<U+202A>/tmp" is taken as it stands, but holds an invisible'),
        (HEAT + "name: a\xa0", '2:7: "a<U+00A0>" is taken as it stands, but holds a no-break space'),
        (HEAT + "name: r\udce9sultat", '2:7: "r<0xE9>sultat" is taken as it stands, but holds a byte'),
        (HEAT + 'output: "C:\\new"', '2:9: "C:<U+000A>ew" is taken as it stands, but holds a control'),
        (HEAT + "output: out\\a", '2:9: "out\\a" is taken as it stands, but folders are separated by /'),
        (HEAT + "name: !include other", '2:7: the tag "!include" is ignored'),
        (HEAT + "sweep: {heat.initial: [0,5, 1,25]}", '2:24: "0,5" is read as two items'),
        (HEAT + "sweep: {heat.steps: [1,000]}", '2:22: "1,000" is read as two items'),
        (HEAT + "sweep: {heat.initial: [1,0,-1,10], heat.k: [0.1,0.2, 0.25]}", None),
        (HEAT + "name: !!str Jo’s – été\xa01", None),
        (HEAT.replace("steps: 1", "steps: 2.0, initial: 20.000"), None),
    ],
)
def test_what_is_legal_but_hardly_meant_gets_one_warning(project, text, warning):
    (project / "job.yaml").write_bytes(text.encode("utf-8", "surrogateescape"))
    lines = project.call("plan", "job.yaml").stderr.splitlines()
    assert len(lines) == (1 if warning else 0), lines
    assert all(f"warning: job.yaml:{warning}" in line for line in lines), lines


def test_levels_counted_to_255_get_a_warning_unless_the_values_may_reach_them(project):
    project.add_images("in/a.png", "in/b.png")
    Image.fromarray(np.float32([[0, 200]])).save(project / "float.tif")
    doubted = {
        "threshold has level 128": {"threshold": {"level": 128}},
        "clamp has max 255": {"clamp": {"max": 255}},
        "bilateral has sigma_range 25": {"bilateral": {"sigma": 1, "sigma_range": 25}},
        "flatten has background [0,0,255]": {"flatten": {"background": [0, 0, 255]}},
        "colormap has range [0,255]": {"colormap": {"range": [0, 255]}},
    }
    chain = ["grayscale", *doubted.values()]
    log = project.write(image_job(chain=chain)).run().stderr
    assert [log.count(f"{text}, but white is 1") for text in doubted] == [1] * len(doubted)
    project.write(
        {"name": "float", **image_job(inputs="float.tif", chain=chain)},
        {"name": "scaled", **image_job(chain=[{"linear": {"gain": 255}}, *chain])},
        {"name": "meant", **image_job(chain=[{"threshold": {"level": level}} for level in (0.5, "otsu")])},
    )
    assert "white is 1" not in project.run().stderr


NO_ALPHA = "jpeg cannot hold alpha; it is dropped"


def kept(project, folder="out/job"):
    return [
        (entry.get("item", entry["path"]), entry["warning"]) for entry in project.manifest(folder)["warnings"]
    ]


def listed(folder):
    return [item.text for item in read_page(folder).all("li")]


def test_the_warnings_of_files_outlast_shards_and_reruns(project):
    names = ["<b>.png", "c.png", "d.png", "e.png"]
    project.add_images(*(f"in/{name}" for name in names), size=(8, 8, 4))
    project.add_images("in/plain.png")
    project.write(image_job(save={"format": "jpeg"}))
    assert f".png: {NO_ALPHA}" in project.run("--shard=0/2").stderr
    project.run("--shard=1/2")
    assert "0 filtered" in project.run().stderr
    assert kept(project) == [(name, NO_ALPHA) for name in names]
    assert listed(project.out) == [NO_ALPHA + "4 files: <b>.png, c.png, d.png, …"]
    assert not changed_by(project)

    project.add_images("in/c.png")
    assert "1 filtered" in project.run().stderr
    assert [item for item, _ in kept(project)] == ["<b>.png", "d.png", "e.png"]


def test_each_job_keeps_the_warnings_of_its_own_settings(project):
    odd = HEAT.replace("steps: 1", "steps: 2.000")
    jobs = [
        HEAT + "name: a",
        odd + "name: !x b",
        HEAT + "name: c\nsweep: {heat.steps: [1, 3.000], heat.k: [0.1, 0.2]}",
    ]
    (project / "job.yaml").write_text("\n---\n".join(jobs))
    assert "leave it out (at points k=0.1,steps=3; k=0.2,steps=3)" in project.run().stderr
    assert kept(project, "out/a") == []
    texts = [text for _, text in kept(project, "out/b")]
    assert [text[:12] for text in texts] == ["job.yaml:4:5", "job.yaml:5:7"]
    assert [len(kept(project, point)) for point in sorted((project / "out/c").glob("k=*"))] == [0, 1, 0, 1]
    assert "2 points: k=0.1,steps=3" in listed(project / "out/c")[0]

    (project / "out/b/report.html").unlink()
    project.run()
    assert listed(project / "out/b") == texts


def test_a_submitted_job_keeps_its_warnings(project):
    (project / "job.yaml").write_text(HEAT.replace("steps: 1", "steps: 2.000"))
    (project / "bin/sbatch").write_text("#!/bin/sh\necho 1\n")
    (project / "bin/sbatch").chmod(0o755)
    project.call("submit", "job.yaml", "--shards=1", env={"PATH": str(project / "bin")})
    (frozen,) = project.folder.rglob("jobs.json")
    project.call("run", frozen)
    assert kept(project)[0][1].startswith("job.yaml:1:53: steps: 2.000")


def test_a_finished_folder_is_not_rewritten_for_its_warnings(project):
    project.add_images("in/a.png", size=(8, 8, 4))
    (project / "job.yaml").write_text("image: !x {inputs: in, save: {format: jpeg}}")
    project.run()
    manifest = project.manifest()
    assert len(manifest.pop("warnings")) == 2
    (project.out / "manifest.json").write_text(json.dumps(manifest))
    assert project.states() == ["done"]
    assert not changed_by(project)


@pytest.mark.parametrize("is_finished", [True, False])
def test_going_on_from_the_first_release_warns_once(project, is_finished):
    project.add_images("in/a.png", "in/b.png")
    project.write(image_job()).run(*([] if is_finished else ["--shard=0/2"]))
    if is_finished:
        manifest = project.manifest()
        del manifest["warnings"], manifest["run"]["stamps"]
        (project.out / "manifest.json").write_text(json.dumps(manifest))
        assert "0.1.0" not in project.run().stderr
    for journal in project.out.glob(".gridkiln/journal-*"):
        lines = [json.loads(line) for line in journal.read_text().splitlines()]
        journal.write_text(
            "".join(json.dumps({k: line[k] for k in line if k != "stamps"}) + "\n" for line in lines)
        )

    project.add_images("in/c.png")
    assert project.run("--shard=0/2").stderr.count("verify --rerun") == 1
    assert "0.1.0" not in project.run().stderr
    project.add_images("in/d.png")
    assert "0.1.0" not in project.run().stderr
    ((path, warning),) = kept(project)
    assert path == "." and "0.1.0 began" in warning and listed(project.out) == [warning]

    shutil.rmtree(project.out / "images")
    project.run()
    assert kept(project) == []
