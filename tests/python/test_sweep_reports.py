"""What the report of a sweep shows, and when it is written."""

import csv
import os

import numpy as np
import pytest
from harness import heat_job, image_job, stamps
from pages import HOSTILE, read_page

GRAY = {"frames": {"colormap": "gray", "range": [-4, 0]}}
SWEEP = {**heat_job(heaters=[], steps=2, record=GRAY), "sweep": {"heat.initial": [-3, 3e38, -1]}}


def test_each_point_has_a_row_with_its_picture_values_and_results(project):
    project.write(SWEEP).run(code=1)
    page = read_page(project.out)
    header, first, failed, last = page.rows()
    assert header == ["point", "heat.initial", "min", "max", "mean", "probes.near", "status"]
    assert first == ["", *["-3"] * 5, "done"] and last == ["", *["-1"] * 5, "done"]
    assert failed[-1].startswith("failed: the temperatures are not finite")
    assert [np.unique(image.pixels()).tolist() for image in page.all("img")] == [[64], [191]]
    assert page.all("a")[0].attributes["href"] == "./initial=-3/report.html"
    assert (project.out / "sweep.csv").read_text().splitlines()[1] == "initial=-3,done,-3,-3,-3,-3,-3"


def test_a_large_sweep_shows_a_part_with_both_ends_and_its_few_failures(project):
    job = {"grid": {"width": 2, "height": 2}, "k": 0.1, "steps": 1}
    project.write({"heat": job, "sweep": {"heat.initial": [0, 3e38, 2e38, *range(1, 1200)]}}).run(code=1)
    page = read_page(project.out)
    values = [row[1] for row in page.rows()[1:]]
    assert (len(values), values[:3], values[-1]) == (1000, ["0", "3e38", "2e38"], "1199")
    assert "Showing 1,000 points of the 1,202 points" in page.text


def test_values_and_names_stay_text_in_the_page_and_in_sweep_csv(project):
    folders = [HOSTILE, "=1+1", "-1"]
    project.add_images(*(f"{folder}/a.png" for folder in folders))
    project.write({**image_job(), "sweep": {"image.inputs": folders}}).run()
    page = read_page(project.out)
    assert [row[1] for row in page.rows()[1:]] == folders and len(page.all("img")) == 3
    rows = csv.DictReader((project.out / "sweep.csv").read_text().splitlines())
    assert [row["image.inputs"] for row in rows] == [HOSTILE, "'=1+1", "-1"]


@pytest.mark.parametrize("length", [0, 20, 3000, None])
def test_a_damaged_or_missing_page_is_written_again(project, length):
    project.write({**SWEEP, "sweep": {"heat.k": [0.1, 0.2]}}).run()
    page = project.out / "report.html"
    expected, before = page.read_text(), stamps(project.out)
    if length is None:
        os.remove(page)
    else:
        os.truncate(page, length)
        assert "report.html is damaged" in project.call("verify", "out", code=1).stdout
    project.run()
    assert page.read_text() == expected
    assert {path for path, stamp in stamps(project.out).items() if stamp != before[path]} == {page}


def test_the_page_never_outlives_its_results_and_no_shard_writes_it(project):
    project.write({**heat_job(), "sweep": {"heat.k": [0.1, 0.2]}}).run()
    project.run("--set=sweep.heat.k=[0.1,0.15]", "--shard=0/1")
    assert not (project.out / "report.html").exists() and (project.out / "k=0.15/report.html").exists()


@pytest.mark.parametrize("sweep_first", [False, True])
def test_a_job_and_its_sweep_share_a_folder(project, sweep_first):
    single, swept = heat_job(), {**heat_job(), "sweep": {"heat.k": [0.1, 0.2]}}
    for job in [swept] * sweep_first + [single, swept]:
        project.write(job).run()
        project.call("verify", "out")
    assert "Frames" in read_page(project.out).texts("h2")
    assert len(read_page(project.out, "sweep.html").rows()) == 3


def test_trying_one_value_keeps_the_sweeps_page(project):
    project.write({**heat_job(), "sweep": {"heat.k": [0.1, 0.2]}}).run()
    page = (project.out / "report.html").read_text()
    project.run("--set=heat.k=0.15")
    assert (project.out / "sweep.html").read_text() == page != (project.out / "report.html").read_text()
    project.call("verify", "out")


def test_charts_show_each_result_that_moves_and_a_cell_sweep_its_convergence(project):
    """With one end at 0, a heated bar's mean is q L² / (3 k). The error falls with the cell's square."""
    bar = {
        "size": {"width": 1, "height": 0.6},
        "cell": 0.1,
        "materials": {"a": {"conductivity": 1}, HOSTILE: {"conductivity": 2}},
        "material": "a",
        "heaters": [{"rect": {"x": 0, "y": 0, "width": 1, "height": 0.6}, "power_density": 6}],
        "boundary": {"left": {"temperature": 0}},
        "steady": True,
    }
    sweep = {"conduction.cell": [0.2, 0.025, 0.1, 0.04], "conduction.material": ["a", HOSTILE]}
    project.write({"conduction": bar, "sweep": sweep}).run()
    page = read_page(project.out)
    charts = {chart.attributes["aria-label"]: chart for chart in page.all("svg")}
    assert {"mean against cell", "mean against material"} <= charts.keys()
    assert not any("heat_flow" in name for name in charts)
    for line in charts["mean against cell"].all("polyline"):
        x, y = np.array([point.split(",") for point in line.attributes["points"].split()], float).T
        cells = np.array([0.025, 0.04, 0.1, 0.2])
        assert np.corrcoef(x, cells)[0, 1] > 0.9999 and np.corrcoef(-y, cells**2)[0, 1] > 0.99
    assert len(charts["mean against cell"].all("polyline")) == 2
    rows = {row[0]: row[2:] for row in page.all("table")[0].rows()}
    for material, exact in (("a", 2), (HOSTILE, 1)):
        assert [float(text) for text in rows[f"mean at material {material}"]] == pytest.approx([2, exact])


def test_keys_that_move_together_are_both_named_and_are_not_taken_for_the_cell(project):
    bar = {"size": {"width": 1, "height": 1}, "cell": 0.1, "material": {"conductivity": 1}, "steady": True}
    bar["boundary"] = {"left": {"temperature": 0}, "right": {"flux": 1}}
    materials = [{"conductivity": value} for value in (1, 2, 4, 8)]
    pair = {"conduction.cell": [0.5, 0.25, 0.1, 0.1], "conduction.material": materials}
    project.write({"conduction": bar, "sweep": {"together": [pair]}}).run()
    page = read_page(project.out)
    assert "Convergence" not in page.texts("h2")
    (chart,) = [
        one for one in page.all("svg") if one.attributes["aria-label"] == "mean against material with cell"
    ]
    assert chart.texts("text")[:4] == ["1", "2", "3", "4"]
