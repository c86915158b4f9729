"""Conduction jobs as users meet them: their files, plans, warnings, stops and failures."""

import csv

import h5py
import numpy as np
import pytest
from harness import Project, contents, devices
from PIL import Image

STEEL = {"conductivity": 50, "density": 8000, "heat_capacity": 500}
IMPLICIT = {"method": "implicit", "time_step": 0.1}
STEADY = {"steady": True, "duration": None}


def job(**changes):
    settings = {
        "size": {"width": 0.06, "height": 0.04},
        "cell": 0.002,
        "material": STEEL,
        "heaters": [{"point": {"x": 0.011, "y": 0.021}, "temperature": {"table": [[0, 20], [2, 80]]}}],
        "boundary": {"right": {"convection": {"h": 900, "ambient": -10}}},
        "initial": 20,
        "duration": 3,
        "probes": {"held": {"x": 0.011, "y": 0.021}, "wall": {"x": 0.06, "y": 0.02}},
        "record": {"snapshots": {"every": 0.1}, "frames": {"every": 1.25}, "probes": {"every": 0.7}},
        **changes,
    }
    return {"conduction": {key: value for key, value in settings.items() if value is not None}}


@pytest.mark.parametrize("method", [{}, {**IMPLICIT, "time_step": 0.07}])
def test_files_are_in_seconds_and_metres_at_the_times_asked_for(project, method):
    project.write(job(temperature_unit="K", **method)).run()
    with h5py.File(project.out / "temperature.h5") as file:
        assert file["time"][:].tolist() == [tenths / 10 for tenths in range(31)]
        assert file["x"][:].tolist() == [(2 * cell + 1) / 1000 for cell in range(30)]
        assert [file[name].attrs["units"] for name in ("time", "y", "x", "temperature")] == [
            "s",
            "m",
            "m",
            "K",
        ]
        assert file["temperature"].dtype == np.float64
        assert file["temperature"][:, 10, 5] == pytest.approx(np.interp(file["time"], [0, 2], [20, 80]))
        assert file["VTKHDF"].attrs["Spacing"][0] == 0.002 and file["VTKHDF"].attrs["Origin"][0] == 0.001
    rows = list(csv.DictReader((project.out / "probes.csv").read_text().splitlines()))
    assert [row["time"] for row in rows] == ["0", "0.7", "1.4", "2.1", "2.8", "3"]
    assert [float(row["held"]) for row in rows] == pytest.approx([20, 41, 62, 80, 80, 80])
    frames = sorted(path.name for path in (project.out / "frames").iterdir())
    assert frames == ["000000.00.png", "000001.25.png", "000002.50.png", "000003.00.png"]


def test_final_png_spans_its_own_values_and_frames_those_given(project):
    project.write(job(record={"frames": {"at": 3, "colormap": "gray"}})).run()
    results = project.manifest()["results"]
    final, frame = (np.array(Image.open(project.out / name)) for name in ("final.png", "frames/000003.png"))
    assert (final.min(), final.max()) == (0, 255)
    assert frame.min() == round((results["min"] + 10) / 90 * 255)


def test_a_steady_frame_spans_the_given_temperatures_alone(project):
    edges = {"left": {"temperature": 293}, "right": {"temperature": 303}}
    project.write(job(**STEADY, boundary=edges, heaters=None, record={"frames": {"colormap": "gray"}})).run()
    frame = np.array(Image.open(project.out / "frames/000000.png"))
    assert (frame.min(), frame.max()) == (4, 251)


def test_heat_that_rounding_hides_gets_a_warning(project):
    faint = job(initial=300, heaters=None, boundary={"top": {"flux": 1e-6}}, record=None)
    assert "heat is conserved only to" in project.write(faint).run().stderr
    assert "heat is conserved only to" in project.manifest()["warnings"][0]["warning"]


@pytest.mark.parametrize("method", [{}, IMPLICIT, STEADY])
def test_stops_devices_and_threads_change_no_byte(project, tmp_path, method):
    settings = job(duration=0.6, record={"snapshots": {"every": 0.25}, "probes": {"every": 0.1}})
    settings = job(**{**settings["conduction"], **method})
    whole = Project(tmp_path / "whole").write(settings)
    whole.run("--device=cpu", "--threads=1")
    project.write(settings)
    codes = [
        project.run("--max-time=0s", f"--device={device}", code=None).returncode for device in devices() * 3
    ]
    assert (75 in codes) != (method is STEADY)
    project.run()
    assert contents(project.out) == contents(whole.out)
    assert project.manifest()["results"] == whole.manifest()["results"]
    project.call("verify", "out", "--rerun")


def test_a_steady_job_has_one_state_and_can_start_another(project):
    later = job(initial={"file": "out/settled/temperature.h5"}, heaters=None, boundary=None)
    log = project.write({"name": "settled", **job(**STEADY)}, later).run().stderr
    assert "a steady job takes the last value of a table" in log
    with h5py.File(project / "out/settled/temperature.h5") as file:
        assert file["time"][:].tolist() == [0] and file["temperature"][0, 10, 5] == 80
    assert (project / "out/settled/probes.csv").read_text().splitlines()[1].startswith("0,80,")
    assert project.manifest()["results"]["mean"] == pytest.approx(
        project.manifest("out/settled")["results"]["mean"]
    )


def test_a_mask_places_a_material_and_a_sweep_lists_the_heat_flows(project):
    Image.fromarray(np.arange(20 * 30).reshape(20, 30) % 30 == 7).save(project / "layer.png")
    regions = [{"mask": "layer.png", "material": {"conductivity": 1}}]
    edges = {"left": {"temperature": 1}, "right": {"temperature": 0}}
    sweep = {"conduction.regions.0.material.conductivity": [0.1, 50]}
    project.write({**job(regions=regions, boundary=edges, heaters=None, **STEADY), "sweep": sweep}).run()
    rows = csv.DictReader((project.out / "sweep.csv").read_text().splitlines())
    expected = [0.04 / (0.058 / 50 + 0.002 / k) for k in (0.1, 50)]
    assert [float(row["heat_flow.left"]) for row in rows] == pytest.approx(expected)


def test_plan_shows_the_stable_step_and_points_to_implicit_when_there_are_too_many(project):
    project.write(job(duration=720, record=None))
    limit = 0.002**2 * 8000 * 500 / (4 * 50)
    assert project.plan()[0]["time_step"] == pytest.approx(0.9 * limit, rel=1e-3)
    shown = project.call("plan", "job.yaml")
    assert f"{project.plan()[0]['steps']} steps of 0.072 s" in shown.stdout and "implicit" not in shown.stderr
    assert "method: implicit" in project.call("plan", "job.yaml", "--set=conduction.duration=1e7").stderr
    often = project.call("plan", "job.yaml", "--set=conduction.record.probes.every=1e-6").stderr
    assert "each time that the probes are recorded" in often and "implicit" not in often


@pytest.mark.parametrize(
    "shape, warning",
    [
        ({"rect": {"x": 0.01, "y": -1, "width": 0.003, "height": 2}}, "its 20 cells have 33 % less area"),
        ({"rect": {"x": 0.011, "y": 0.01, "width": 0.004, "height": 0.01}}, None),
        ({"circle": {"x": 0.02, "y": 0.02, "radius": 0.0016}}, "its 4 cells have 99 % more area"),
        ({"circle": {"x": 0, "y": 0, "radius": 0.03}}, None),
    ],
)
def test_a_shape_whose_area_the_cells_miss_gets_a_warning(project, shape, warning):
    log = project.write(job(regions=[{**shape, "material": STEEL}])).call("plan", "job.yaml").stderr
    assert (warning in log and "job.yaml:1:" in log) if warning else log == ""


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({**STEADY, "solver": {"max_iterations": 2}}, "did not converge: after 2 iterations the residual is"),
        ({**IMPLICIT, "solver": {"max_iterations": 1}}, "did not converge"),
        ({**STEADY, "boundary": {"temperature": 1e308}}, "not finite"),
        ({**IMPLICIT, "boundary": {"temperature": 1e308}}, "the heat flows are not finite at 0 s"),
        ({"initial": {"noise": {"min": 0, "max": 1.7e308}}}, "not finite at 0"),
        (
            {
                **STEADY,
                "boundary": None,
                "record": None,
                "heaters": [{"point": {"x": 0, "y": 0}, key: 1} for key in ("temperature", "power_density")],
            },
            "nothing fixes the temperature",
        ),
    ],
)
def test_a_job_without_an_answer_fails_and_leaves_no_snapshots(project, changes, cause):
    assert cause in project.write(job(**changes)).run(code=1).stderr
    assert project.manifest()["status"] == "failed" and not (project.out / "temperature.h5").exists()


@pytest.mark.parametrize("method", [IMPLICIT, STEADY])
def test_points_that_run_side_by_side_give_the_files_of_single_runs(project, method):
    """Neighbours differ in what the head of temperature.h5 holds, though their texts are equally long."""
    values = {"cell": [0.002, 0.004], "size.width": [0.06, 0.08], "material.conductivity": [50, 70]}
    sweep = {f"conduction.{key}": choices for key, choices in values.items()}
    project.write({**job(**method), "sweep": sweep})
    assert "8 points side by side" in project.run("--device=cpu", "--threads=2", "--log-level=debug").stderr
    for shard in range(8):
        project.run(f"--shard={shard}/8", "--out=alone")
    project.run("--out=alone")
    assert contents(project.out) == contents(project / "alone/job")


def test_points_that_run_side_by_side_all_stop_and_go_on(project):
    settings = job(**IMPLICIT, duration=30, record=None)
    project.write({**settings, "sweep": {"conduction.initial": [1, 2, 3, 4]}}).run("--out=whole")
    project.run("--device=cpu", "--threads=2", "--max-time=0.001s", code=75)
    assert 1 <= project.states().count("partial") <= 2
    project.run("--device=cpu", "--threads=2")
    assert contents(project.out) == contents(project / "whole/job")


def test_a_point_that_would_outlast_the_others_keeps_all_threads(project):
    sweep = {"conduction.cell": [0.002, 0.001, 0.0002]}
    project.write({**job(**STEADY, record=None), "sweep": sweep})
    assert "2 points side by side" in project.run("--device=cpu", "--threads=2", "--log-level=debug").stderr
