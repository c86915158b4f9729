"""Jobs in three dimensions as users meet them: their files, pictures, stops and mistakes."""

import csv

import h5py
import numpy as np
import pytest
import tifffile
import xarray
from bodies import BUILT, FOAM, GRADED, UNIT, air, body, box, plate, rect
from harness import Project, contents, devices, most_of
from pages import HOSTILE, read_page
from PIL import Image
from test_heat_outputs import splitmix


def cube(width=21, height=14, depth=11, **changes):
    return {
        "heat": {"grid": {"width": width, "height": height, "depth": depth}, "k": 0.15, "steps": 0, **changes}
    }


def series(folder, name="temperature"):
    with h5py.File(folder / "temperature.h5") as file:
        return file[name][:]


@pytest.mark.parametrize("device", devices())
@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_a_heat_volume_follows_numpy(project, device, compression):
    heaters = [
        box(1, 2, 3, 4, 2, 2, temperature=1),
        {"sphere": {"x": 14, "y": 7, "z": 5, "radius": 3}, "temperature": 0.5},
        {"cylinder": {"x": 2, "y": 11, "z": 8, "radius": 1, "axis": "x", "length": 9}, "temperature": -1},
        rect(18, 0, 1, 2, temperature=2),
    ]
    faces = {"front": {"temperature": 3}, "left": "periodic", "right": "periodic"}
    record = {"snapshots": {"every": 9, "compression": compression}, "probes": {"every": 1}}
    record["frames"] = {"slice": {"x": 4}, "colormap": "none"}
    job = cube(steps=18, heaters=heaters, boundary=faces, precision="float64", record=record)
    job["heat"] |= {"initial": {"noise": {"seed": 3}}, "probes": {"p": {"x": 20, "y": 3, "z": 0}}}
    project.write(job).run(f"--device={device}")

    z, y, x = np.mgrid[:11, :14, :21]
    field, states = ((splitmix(3, z.size) >> np.uint64(11)) * 2.0**-53).reshape(z.shape), []
    for _ in range(19):
        field[3:5, 2:4, 1:5] = 1
        field[(x - 14) ** 2 + (y - 7) ** 2 + (z - 5) ** 2 <= 9] = 0.5
        field[((y - 11) ** 2 + (z - 8) ** 2 <= 1) & (x >= 2) & (x < 11)] = -1
        field[:, :2, 18] = 2
        states.append(field)
        p = np.pad(field, [(1, 1), (1, 1), (0, 0)], mode="edge")
        p[0] = 3
        near = (
            p[:-2, 1:-1]
            + p[2:, 1:-1]
            + p[1:-1, :-2]
            + p[1:-1, 2:]
            + np.roll(field, 1, 2)
            + np.roll(field, -1, 2)
        )
        field = field + 0.15 * (near - 6 * field)
    assert series(project.out) == pytest.approx(np.array(states[::9]), abs=1e-14)
    rows = np.loadtxt(project.out / "probes.csv", delimiter=",", skiprows=1)
    assert rows[:, 1] == pytest.approx(np.array(states)[:, 0, 3, 20], abs=1e-14)
    assert tifffile.imread(project.out / "frames/000018.tif") == pytest.approx(states[-1][:, :, 4], abs=1e-6)
    assert [title[:4] for title in read_page(project.out).texts("h3")] == ["At x", "At z", "At y"]


def test_masks_and_starts_may_be_stacks_or_volumes(project):
    start = np.random.default_rng(1).random((11, 14, 21), np.float32)
    tifffile.imwrite(project / "start.tif", start, photometric="minisblack")
    tifffile.imwrite(project / "mask.tif", np.uint8(255) * (start > 0.9), photometric="minisblack")
    Image.fromarray(start[0] < 0.1).save(project / "page.png")
    turned = xarray.DataArray(start, name="temperature", dims=("z", "y", "x")).transpose("x", "z", "y")
    turned.to_netcdf(project / "start.nc", engine="h5netcdf")
    heaters = [{"mask": "mask.tif", "temperature": 2}, {"mask": "page.png", "temperature": 3}]
    files = {"a": "start.tif", "b": "start.nc", "c": "out/a/temperature.h5"}
    project.write(
        *({"name": name, **cube(initial={"file": file}, heaters=heaters)} for name, file in files.items())
    )
    project.run()
    for name in files:
        assert np.array_equal(
            series(project / f"out/{name}")[0], np.where(start[0] < 0.1, 3, np.where(start > 0.9, 2, start))
        )


FIELDS = {"snapshots": {"every": 2, "fields": ["heat_flux", "material"]}, "probes": {"every": 1}}
TIMED = {**BUILT, "cell": GRADED, "initial": 20, "duration": 6, "record": FIELDS}
TIMED["probes"] = {"duct": {"x": 0.04, "y": 0.35, "z": 0.04}}


@pytest.mark.parametrize(
    "job",
    [
        cube(steps=30, initial={"noise": {}}, record={"snapshots": {"every": 7}, "frames": {"every": 9}}),
        {"conduction": TIMED},
        {"conduction": {**TIMED, "method": "implicit", "time_step": 1}},
    ],
    ids=["heat", "explicit", "implicit"],
)
def test_stops_devices_and_threads_change_no_byte_of_a_volume(project, tmp_path, job):
    whole = Project(tmp_path / "whole").write(job)
    whole.run("--device=cpu", "--threads=1")
    project.write(job)
    for device in (devices() * 2)[:2]:
        project.run("--max-time=0s", f"--device={device}", code=75)
    assert "resuming" in project.run().stderr
    assert contents(project.out) == contents(whole.out)
    assert project.manifest()["results"] == whole.manifest()["results"]
    assert read_page(project.out) == read_page(whole.out)
    project.call("verify", "out", "--rerun")


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_a_large_volume_passes_through_the_host_in_slabs(project, compression):
    """Its field has 67 MB, and lies twice in the stepper."""
    record = {"snapshots": {"every": 2, "compression": compression}}
    project.write(
        cube(256, 255, 257, steps=4, heaters=[box(9, 9, 0, 1, 1, 257, temperature=1)], record=record)
    )
    project.run("--max-time=0s", code=75)
    assert "resuming" in project.run().stderr
    fields = series(project.out)
    assert (fields == fields[:, :1]).all() and fields[:, 0, 9, 11] == pytest.approx([0, 0.15**2, 0.057375])
    assert project.manifest()["results"]["mean"] == pytest.approx(fields[-1, 0].mean(dtype=float))


def test_the_host_holds_no_copy_of_a_large_volume(project):
    def peak(depth):
        project.write({"name": str(depth), **cube(400, 400, depth, steps=1, initial={"noise": {}})})
        return most_of(project.start("run", "job.yaml", "--device=cpu"), "VmHWM") * 1024

    assert peak(500) - peak(200) < 2.4 * 4 * 400 * 400 * 300


def test_xarray_sees_graded_cells_where_they_are(project):
    project.write({"conduction": TIMED}).run()
    with xarray.open_dataset(project.out / "temperature.h5", engine="h5netcdf") as data:
        assert data.temperature.dims == data.heat_flux_z.dims == ("time", "z", "y", "x")
        assert data.y.values == pytest.approx((data.y_faces.values[1:] + data.y_faces.values[:-1]) / 2)
        assert data.y_faces.values[[0, -1]].tolist() == [0.3, 0.4] and data.heat_flux_x.units == "W m-2"
        duct, board = (
            {"x": x, "y": y, "z": 0.045, "method": "nearest"} for x, y in ((0.07, 0.36), (0, 0.33))
        )
        assert [data.material.names[int(data.material.sel(**at))] for at in (duct, board)] == [
            "duct",
            "board",
        ]
        assert data.temperature.sel(**duct).isnull().all() and data.temperature.sel(**board)[0] == 20


def test_the_report_names_materials_and_surfaces(project):
    regions = [*BUILT["regions"], box(0.08, 0.3, 0.07, 1, 0.02, 1, name=HOSTILE, surface=air(1, 0))]
    project.write({"conduction": {**BUILT, "regions": regions, "steady": True}}).run()
    page, duct = read_page(project.out), project.manifest()["results"]["surfaces"]["duct"]
    assert "cannot be shown" not in page.text
    legend = "\n".join(page.texts("li"))
    assert all(name in legend for name in ("foam", "board", "duct", HOSTILE))
    assert ["duct", *(f"{duct[key]:.6g}" for key in ("heat_flow", "min", "max", "mean"))] in page.rows()
    assert sum(path.attributes.get("class") == "isotherm" for path in page.all("path")) >= 3


def test_a_sweep_lists_surfaces_and_regions(project):
    project.write(
        {"conduction": {**BUILT, "steady": True}, "sweep": {"conduction.heaters.1.power": [0, 3, 6]}}
    ).run()
    rows = list(csv.DictReader((project.out / "sweep.csv").read_text().splitlines()))
    for column in ("surfaces.duct.heat_flow", "regions.chip.mean"):
        first, second = np.diff([float(row[column]) for row in rows])
        assert first == pytest.approx(second) and abs(first) > 0.1


def test_a_preview_draws_the_geometry_and_solves_nothing(project):
    flat = plate(0.4, 0.2, GRADED, regions=[rect(0.2, 0, 1, 1, name="room", surface=air(8, 20))], steady=True)
    project.write({"name": "body", "conduction": TIMED}, {"name": "flat", "conduction": flat})
    assert "cells" in project.call("plan", "job.yaml", "--preview=look").stdout
    assert not (project.folder / "out").exists()
    names = ["body.preview-x.png", "body.preview-y.png", "body.preview-z.png", "body.preview.html"]
    assert sorted(path.name for path in (project / "look").iterdir()) == [
        *names,
        "flat.preview.html",
        "flat.preview.png",
    ]
    assert "room" in "".join(read_page(project / "look", "flat.preview.html").texts("li"))
    picture = np.array(Image.open(project / "look/flat.preview.png").convert("RGB"))
    halves = [np.median(half, axis=(0, 1)).tolist() for half in np.array_split(picture, 2, axis=1)]
    assert halves[0] != halves[1]


def steady(**changes):
    return {
        "conduction": {**body(1, 1, 1, 0.25, steady=True, boundary={"left": {"temperature": 0}}), **changes}
    }


HOLE = box(0.5, 0, 0, 0.25, 1, 1, material="void")
BALL = {"sphere": {"x": 0.125, "y": 0.125, "z": 0.125, "radius": 0.1}}
FLAT = {"width": 1, "height": 1}
MISTAKES = [
    (cube(k=0.17), "1/6"),
    (cube(probes={"p": {"x": 0, "y": 0}}), "needs a z"),
    (cube(probes={"p": {"x": 0, "y": 0, "z": 11}}), "lies outside"),
    (cube(boundary={"front": "periodic"}), "periodic"),
    (cube(record={"frames": {"slice": {"y": 14}}}), "outside"),
    (cube(heaters=[{"mask": "short.tif", "temperature": 1}]), "3 pages"),
    (steady(size=FLAT, regions=[box(0, 0, 0, 1, 1, 1, material=UNIT)]), "needs three dimensions"),
    (steady(size=FLAT, boundary={"back": {"temperature": 1}}), "needs three dimensions"),
    (steady(size=FLAT, geometry="axisymmetric"), "lies on the axis"),
    (steady(geometry="axisymmetric"), "has no depth"),
    (steady(material="brik", materials={"brick": UNIT}), 'did you mean "brick"'),
    (steady(material={"conductivity": {"x": 1, "y": 1}}), "needs a z"),
    (steady(material="void"), "no cell is solid"),
    (steady(cell={"min": 0.1, "max": 0.01}), "may not be below"),
    (steady(cell={"min": 1e-7, "max": 1e-7}), "more than a million graded cells"),
    (steady(cell=0.001), "bytes"),
    (steady(regions=[box(2, 0, 0, 1, 1, 1, material=UNIT)]), "covers no cell"),
    (steady(regions=[box(0, 0, 0, 1, 1, 1)]), "a region needs one of"),
    (steady(regions=[HOLE], probes={"p": {"x": 0.6, "y": 0.5, "z": 0.5}}), "in air or in a hole"),
    (steady(regions=[HOLE], heaters=[{"box": HOLE["box"], "power": 1}]), "no solid"),
    (steady(regions=[HOLE], heaters=[box(0.75, 0, 0, 1, 1, 1, power=1)]), "fixes"),
    (steady(boundary={"left": [box(0.5, 0, 0, 1, 1, 1, temperature=1)]}), "covers no"),
    (steady(boundary={"left": [rect(0, 0, 0.1, 1, temperature=1)]}), "as far as the cells' centres"),
    (steady(boundary={"left": [rect(0, 0, 1, 1, temperature=1), {"flux": 0}]}), "nothing fixes"),
    (steady(boundary={"left": [rect(0, 0, 1, 1, temperature=1), rect(0, 0, 1, 1, flux=0)]}), "nothing fixes"),
    (steady(regions=[{**HOLE, "name": "left"}]), "a side named"),
    (
        steady(regions=[HOLE, {**BALL, "material": FOAM}], probes={"p": {"x": 0.6, "y": 0.9, "z": 0.9}}),
        "in air",
    ),
    (steady(size=FLAT, cell={"x": 1e-9, "y": 1e-3}), "bytes"),
    (steady(boundary={"left": {"temperature": 1, "flux": 1}}), "takes no flux, convection or radiation"),
    (steady(regions=[{"labels": "short.tif", "materials": {"1": UNIT}}]), "the grid's depth is 4"),
    (steady(regions=[{"labels": "short.tif", "materials": {"a": UNIT}}]), "a label is a whole number"),
]


@pytest.mark.parametrize("job,cause", MISTAKES, ids=range(len(MISTAKES)))
def test_bad_geometry_is_a_located_error_before_anything_runs(project, job, cause):
    tifffile.imwrite(project / "short.tif", np.ones((3, 14, 21), np.uint8), photometric="minisblack")
    errors = project.write(job).run(code=2).stderr
    assert any("job.yaml:1:" in line and cause in line for line in errors.splitlines()), errors
    assert not (project.folder / "out").exists()


def test_a_volume_that_cannot_fit_says_where_and_how_many_bytes(project):
    errors = project.write(cube(20000, 20000, 20000)).run(code=1).stderr
    assert "job.yaml:1:" in errors and "bytes needed" in errors and not (project.folder / "out").exists()


def disc(radius, **more):
    return {"circle": {"x": 0.5, "y": 0.5, "radius": radius}, **more}


STRIP = [[0, 0.2], [1, 0.7], [1, 0.71], [0, 0.21]]
SPOT = {"cylinder": {"x": 0, "y": 0.5, "z": 0.02, "radius": 0.031, "axis": "x", "length": 1}, "flux": 1}
DOUBTS = [
    ({"regions": [disc(0.31, material=FOAM), disc(0.3, material=UNIT)]}, "use smaller cells: regions.0"),
    ({"regions": [{"polygon": STRIP, "material": FOAM}]}, "use smaller cells: regions.0"),
    ({"regions": [disc(0.2, material=FOAM), disc(0.3, material=UNIT)]}, "every cell of a region: regions.0"),
    (
        {"regions": [{"labels": "scan.png", "materials": {"1": FOAM, "2": FOAM}}]},
        "no pixel has it: 2 in regions.0",
    ),
    (
        {
            "regions": [rect(0.8, 0, 1, 1, material="void")],
            "boundary": {"left": air(1, 0), "right": {"flux": 7}},
        },
        'no solid touches it: "right" (flux 7)',
    ),
    ({"boundary": {"left": [rect(0, 0, 1, 1, flux=1), {"temperature": 0}]}}, "hides those before it"),
    ({"boundary": {"left": [SPOT], "right": {"temperature": 0}}}, "% less area"),
    ({"regions": [disc(0.36, material=FOAM), disc(0.3, material="void")]}, None),
    ({"regions": [rect(0.8, 0, 1, 1, material="void")], "boundary": air(1, 0)}, None),
]


@pytest.mark.parametrize("changes,warning", DOUBTS, ids=range(len(DOUBTS)))
def test_doubtful_geometry_is_said_by_a_preview_and_kept_by_a_run(project, changes, warning):
    Image.fromarray(np.ones((50, 50), np.uint8)).save(project / "scan.png")
    project.write(steady(size={**FLAT, "depth": 0.04}, cell=0.02, **changes))
    logs = [project.call("plan", "job.yaml", "--preview=look").stderr, project.run().stderr]
    kept = [entry["warning"] for entry in project.manifest()["warnings"]]
    assert all(text.count(warning) == 1 for text in (*logs, "".join(kept))) if warning else not kept, logs


def test_a_start_on_other_graded_cells_is_refused(project):
    def job(x, **more):
        return {
            "conduction": plate(
                1, 1, GRADED, regions=[rect(x, 0, 0.2, 1, material=FOAM)], duration=1e-3, **more
            )
        }

    project.write({"name": "first", **job(0.1, initial=0)}).run()
    start = {"file": "out/first/temperature.h5"}
    assert "its cells are not the job's" in project.write(job(0.7, initial=start)).run(code=2).stderr
    project.write(job(0.1, initial=start)).run()


def test_conductances_that_overflow_fail_a_volume(project):
    job = body(40, 40, 40, 2, {"conductivity": 1e308}, boundary={"left": air(1, 0), "right": {"flux": 1}})
    assert "not finite" in project.write({"conduction": {**job, "steady": True}}).run(code=1).stderr
