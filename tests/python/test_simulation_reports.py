"""What the report of a simulation shows."""

import csv
import os
import re

import numpy as np
import pytest
from harness import heat_job, most_of
from pages import HOSTILE, read_page
from PIL import Image


def labels(axis):
    """Of the ticks, and last the title."""
    return axis.texts("text")


def points(curve):
    return np.array([pair.split(",") for pair in curve.attributes["points"].split()], float)


def value_at(axis, coordinate, places):
    """Reads an axis as a person would: by its labels."""
    ticks = axis.all("text")[:-1]
    line = np.polyfit(
        [float(tick.attributes[coordinate]) for tick in ticks], [float(t.text) for t in ticks], 1
    )
    return np.polyval(line, places)


def pixels_of(path):
    return np.array(Image.open(path)).astype(int)


def test_the_field_has_axes_a_colour_bar_and_its_probes(project):
    project.write(heat_job()).run("--set=heat.record.frames.range=[-1, 3]")
    figure = read_page(project.out).all("svg")[0]
    assert np.array_equal(figure.all("image")[0].pixels(), pixels_of(project.out / "final.png"))
    x, y, bar = figure.all("g")
    assert [labels(axis)[-1] for axis in (x, y, bar)] == ["x (cells)", "y (cells)", "temperature"]
    box = {key: float(figure.all("rect")[1].attributes[key]) for key in ("y", "height")}
    assert value_at(bar, "y", [box["y"] + box["height"], box["y"]]) == pytest.approx([-1, 3], abs=0.01)
    colours = [stop.attributes["stop-color"] for stop in figure.all("stop")]
    assert (colours[0], colours[-1]) == ("rgb(0,0,4)", "rgb(252,255,164)")
    (mark,) = figure.all("circle")
    assert value_at(x, "x", float(mark.attributes["cx"])) == pytest.approx(25, abs=0.05)
    assert value_at(y, "y", float(mark.attributes["cy"])) == pytest.approx(10, abs=0.05)


def test_the_strip_the_curves_and_the_results_are_those_of_the_files(project):
    project.write(heat_job()).run()
    page = read_page(project.out)
    assert page.texts("figcaption") == ["step 0", "step 45", "step 90", "step 100"]
    for image, frame in zip(page.all("img"), sorted((project.out / "frames").iterdir()), strict=True):
        assert np.array_equal(image.pixels(), pixels_of(frame))
    chart = page.all("svg")[1]
    rows = np.loadtxt(project.out / "probes.csv", delimiter=",", skiprows=1)
    drawn = points(chart.all("polyline")[0])
    assert value_at(chart.all("g")[0], "x", drawn[:, 0]) == pytest.approx(rows[:, 0], abs=0.05)
    assert value_at(chart.all("g")[1], "y", drawn[:, 1]) == pytest.approx(rows[:, 1], abs=0.005)
    results = project.manifest()["results"]
    assert ["mean", f"{results['mean']:.6g}"] in page.rows()
    assert ["near", f"{results['probes']['near']:.6g}"] in page.rows()
    assert "  k: 0.2\n" in page.texts("pre")[0]


@pytest.mark.parametrize("colormap", ["viridis", "none"])
def test_a_resumed_run_and_a_mended_page_show_what_a_plain_run_does(project, colormap):
    record = {"frames": {"every": 9, "colormap": colormap}, "probes": {"every": 1}}
    project.write(heat_job(precision="float64", record=record)).run("--out=plain")
    expected = (project / "plain/job/report.html").read_text()
    assert "Showing 6 of 13 frames" in expected
    for _ in range(3):
        project.run("--max-time=0s", code=75)
    assert "resuming" in project.run().stderr
    assert (project.out / "report.html").read_text() == expected
    os.remove(project.out / "report.html")
    project.run()
    assert (project.out / "report.html").read_text() == expected


def test_a_large_noisy_field_is_reduced_in_the_same_colours(project):
    region = {"rect": {"x": 0, "y": 0, "width": 720, "height": 400}, "temperature": 1}
    start = {"noise": {"min": 0, "max": 0.5}, "regions": [region]}
    record = {"frames": {"colormap": "gray"}}
    project.write(
        heat_job(grid={"width": 1440, "height": 800}, steps=0, initial=start, heaters=[], record=record)
    ).run()
    pixels = read_page(project.out).all("image")[0].pixels()
    assert pixels.shape == (400, 720, 3)
    assert pixels[:190, :350].min() > 250 and pixels[210:].mean() == pytest.approx(64, abs=1)


@pytest.mark.parametrize("width,height", [(1, 1), (1, 7), (1025, 33), (100_000, 1)])
@pytest.mark.parametrize(
    "initial", [20, {"noise": {"min": -1e307, "max": 1e307}}, {"noise": {"min": 0, "max": 1e-320}}], ids=str
)
def test_awkward_grids_and_ranges_give_a_whole_page(project, width, height, initial):
    job = heat_job(grid={"width": width, "height": height}, initial=initial, heaters=[], precision="float64")
    log = project.write(job).run("--set=heat.probes={a: {x: 0, y: 0}}").stderr
    page = read_page(project.out)
    assert page.texts("h2") == ["Temperature at step 100", "Frames", "Probes", "Results", "Settings"]
    assert "warn" not in log and "cannot be shown" not in page.text
    assert not re.search(r"\b(nan|inf)\b", page.text)
    assert ("is stretched" in page.text) == (width == 100_000)
    curve = points(page.all("polyline")[0])
    assert np.all((curve >= 0) & (curve <= 1100))
    if initial == 20:
        assert labels(page.all("g")[2]) == ["20", "temperature"]


def test_sections_with_nothing_to_show_are_left_out(project):
    project.write(heat_job(probes={}, record={})).run()
    assert read_page(project.out).texts("h2") == ["Temperature at step 100", "Results", "Settings"]


def test_many_probes_share_charts_up_to_a_limit(project):
    project.write(heat_job(probes={f"p{n}": {"x": n % 48, "y": n // 48} for n in range(300)})).run()
    page = read_page(project.out)
    assert [len(chart.all("polyline")) for chart in page.all("svg")[1:]] == [8] * 8
    assert "the first 64 of 300 probes" in page.text and "the first 104 of 300 values" in page.text


def test_neither_the_page_nor_memory_grows_with_the_rows(project):
    def peak(steps):
        job = heat_job(
            grid={"width": 4, "height": 4}, steps=steps, heaters=[], record={"probes": {"every": 1}}
        )
        job["heat"]["probes"] = {f"p{n}": {"x": n % 4, "y": n // 4} for n in range(8)}
        project.write({"name": str(steps), **job})
        most = most_of(project.start("run", "job.yaml", "--device=cpu"), "VmHWM")
        assert (project / f"out/{steps}/report.html").stat().st_size < 200_000
        return most

    assert peak(1_500_000) < peak(300_000) + 40_000  # kB; the further rows take 86,000 as doubles


BAR = {
    "size": {"width": 0.06, "height": 0.03},
    "cell": 0.002,
    "material": {"conductivity": 50, "density": 8000, "heat_capacity": 500},
    "boundary": {"left": {"flux": 50_000}, "right": {"temperature": 300}},
    "probes": {"edge": {"x": 0, "y": 0.015}, "a": {"x": 0.03, "y": 0.01}, "b": {"x": 0.031, "y": 0.01}},
}


def test_conduction_is_shown_in_metres_seconds_and_its_own_colour_range(project):
    record = {"frames": {"every": 1.25, "colormap": "none"}, "probes": {"every": 0.5}}
    timed = {"initial": 300, "duration": 2.5, "temperature_unit": "K", "record": record}
    project.write({"conduction": {**BAR, **timed}}).run()
    page, results = read_page(project.out), project.manifest()["results"]
    x, y, bar, *_, time, _ = page.all("g")
    assert [labels(axis)[-1] for axis in (x, y, bar, time)] == [
        "x (m)",
        "y (m)",
        "temperature (K)",
        "time (s)",
    ]
    assert (labels(x)[-2], labels(time)[-2]) == ("0.06", "2.5")
    ends = [float(labels(bar)[index]) for index in (0, -2)]
    assert ends == pytest.approx([results["min"], results["max"]], abs=0.01)
    assert page.texts("figcaption")[2].startswith("1.25 s300 to 30")
    assert value_at(time, "x", points(page.all("polyline")[0])[:, 0]) == pytest.approx(
        np.arange(6) / 2, abs=0.01
    )
    assert {"heat flow inward (W/m)", "energy balance (J/m)"} <= set(page.texts("th"))
    assert ["left", "1500"] in page.rows()


def test_a_steady_state_has_no_curves_and_its_page_can_be_mended(project):
    project.write({"conduction": {**BAR, "steady": True}}).run()
    page = read_page(project.out)
    assert page.texts("h2") == [
        "Temperature at the steady state",
        "Materials and surfaces",
        "Results",
        "Settings",
    ]
    named = [text.text for text in page.all("text") if text.attributes.get("class") == "probe"]
    assert named == ["edge"] and len(page.all("circle")) == 3  # the others' names would collide
    os.remove(project.out / "report.html")
    assert "report.html again" in project.run().stderr and read_page(project.out) == page


def test_a_failed_simulation_says_why(project):
    project.write(heat_job(initial=3e38)).run(code=1)
    page = read_page(project.out)
    assert page.texts("p") == ["The simulation failed: " + project.manifest()["failures"][0]["error"]]
    assert page.texts("h2") == ["Settings"]


def test_names_stay_text_in_the_page_and_in_probes_csv(project):
    names = [HOSTILE, "=1+1", "-inf", ' @a,"b"', "-5"]
    probes = {name: {"x": index, "y": 0} for index, name in enumerate(names)}
    project.write({"name": HOSTILE, **heat_job(probes=probes, initial=-3)}).run()
    folder = project / "out" / HOSTILE
    page = read_page(folder)
    assert page.texts("h1") == [HOSTILE] and page.texts("li") == page.all("svg")[0].texts("title") == names
    header, first, *_ = csv.reader((folder / "probes.csv").read_text().splitlines())
    assert header == ["time", HOSTILE, "'=1+1", "'-inf", '\' @a,"b"', "-5"] and first[1:] == ["-3"] * 5
