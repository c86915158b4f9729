"""Conduction in three dimensions, on graded cells, and with air, holes and scans: its values."""

import h5py
import numpy as np
import pytest
import tifffile
from bodies import BUILT, COPPER, FOAM, GRADED, MIXED, UNIT, air, body, box, plate, rect
from conduction_reference import Equations
from harness import ROOT

CELLS = pytest.mark.parametrize("cell", [0.01, {"x": 0.02, "y": 0.005, "z": 0.01}, GRADED], ids=str)


def stored(project, *names):
    with h5py.File(project.out / "temperature.h5") as file:
        return [file[name][:] for name in names]


def equations_of(project, job):
    is_graded = "min" in str(job["cell"])
    return Equations(job, stored(project, "x_faces", "y_faces", "z_faces") if is_graded else None)


@CELLS
def test_a_steady_body_is_scipys(solve, project, cell):
    job = {**BUILT, "cell": cell, "steady": True}
    results, field = solve(job)
    equations = equations_of(project, job)
    expected = equations.steady()
    assert field == pytest.approx(expected, abs=1e-6, nan_ok=True)
    flows = {name: surface["heat_flow"] for name, surface in results["surfaces"].items()}
    assert {**flows, "board": 0} == pytest.approx(equations.heat_flow(expected), abs=1e-7)
    assert results["heat_flow"] == {side: flows[side] for side in results["heat_flow"]}
    solid = ~np.isnan(field)
    assert results["mean"] == pytest.approx(np.average(field[solid], weights=equations.volume[solid]))
    chip = equations.covered(job["heaters"][1]) & solid
    mean = np.average(field[chip], weights=equations.volume[chip])
    assert results["regions"]["chip"] == pytest.approx(
        {"min": field[chip].min(), "max": field[chip].max(), "mean": mean}
    )


@CELLS
def test_explicit_steps_of_a_body_are_eulers(solve, project, cell):
    job = {**BUILT, "cell": cell, "initial": 20, "duration": 30}
    results, field = solve(job)
    expected = equations_of(project, job).euler(20, results["steps"], results["time_step"])
    assert field == pytest.approx(expected, abs=1e-9, nan_ok=True)
    energies = [surface["energy"] for surface in results["surfaces"].values()]
    assert sum(energies) == pytest.approx(results["energy_balance"]["edges"])
    assert results["surfaces"]["top"]["energy"] == pytest.approx(40 * 30 * 0.14 * 0.09)


def test_implicit_steps_of_a_graded_body_are_of_second_order_in_time(solve, project):
    job = {**BUILT, "cell": GRADED, "initial": 20, "duration": 300, "method": "implicit"}
    fields = [solve({**job, "time_step": step})[1] for step in (20, 10, 5)]
    errors = np.nanmax(np.abs(fields - equations_of(project, job).exact(20, 300)), axis=(1, 2, 3))
    assert np.log2(errors[:-1] / errors[1:]) == pytest.approx([2, 2], abs=0.1)


@pytest.mark.parametrize(
    "timing", [{"steady": True}, {"duration": 20}, {"duration": 600, "method": "implicit"}]
)
def test_a_section_given_a_depth_has_its_field_in_every_layer(solve, timing):
    job = {**MIXED, "initial": 20, "time_step": 100 if "method" in timing else 0.01, **timing}
    flat, plane = solve(job)
    deep, volume = solve({**job, "size": {**job["size"], "depth": 0.03}})
    assert volume == pytest.approx(np.stack([plane] * 3), abs=1e-6)
    assert deep["heat_flow"]["left"] == pytest.approx(0.03 * flat["heat_flow"]["left"])


def test_graded_cells_keep_their_limits_and_meet_every_side(solve, project):
    cell = {"min": 0.001, "max": 0.012, "growth": 1.3}
    regions = [rect(0.0123, 0.05, 0.0004, 0.1, material=COPPER), rect(0.2, 0.1, 0.077, 1, material=FOAM)]
    regions.append({"circle": {"x": 0.1, "y": 0.25, "radius": 0.01}, "material": FOAM})
    solve(plate(0.4, 0.3, cell, regions=regions, boundary={"temperature": 1}, steady=True))
    sides = [[0, 0.0123, 0.0127, 0.2, 0.277, 0.4], [0, 0.05, 0.1, 0.15, 0.3]]
    for faces, places, centre in zip(stored(project, "x_faces", "y_faces"), sides, (0.1, 0.25), strict=True):
        widths = np.diff(faces)
        assert set(places) <= set(faces)
        is_fine = np.isin(faces[1:], places) | np.isin(faces[:-1], places) | (abs(faces[1:] - centre) < 0.01)
        assert widths[is_fine].max() <= 0.001 + 1e-12 and 0.008 < widths.max() <= 0.012 + 1e-12
        assert np.abs(np.diff(np.log(widths))).max() <= np.log(1.3) + 1e-6


def test_graded_cells_are_of_second_order(solve):
    """An evenly heated unit square. Halving min, max and the growth halves every cell."""
    errors = []
    for n in (1, 2, 4):
        cell = {"min": 0.01 / n, "max": 0.08 / n, "growth": 1 + 0.3 / n}
        job = plate(1, 1, cell, heaters=[rect(0, 0, 1, 1, power_density=1)], boundary={"temperature": 0})
        errors.append(solve({**job, "steady": True})[0]["mean"] - 0.03514425374)
    assert np.log2(np.divide(errors[:-1], errors[1:])) == pytest.approx([2, 2], abs=0.2)


def test_the_nafems_hollow_cylinder(solve):
    cold = {"temperature": 273.15}
    bore = [rect(0, 0.04, 1, 0.06, name="heated", flux=5e5)]
    job = plate(
        0.08, 0.14, 0.001, {"conductivity": 52}, geometry="axisymmetric", origin={"x": 0.02}, steady=True
    )
    edges = {"left": bore, "right": cold, "top": cold, "bottom": cold}
    results, _ = solve({**job, "boundary": edges, "probes": {"p": {"x": 0.04, "y": 0.04}}})
    assert results["probes"]["p"] == pytest.approx(332.97, abs=0.05)
    assert results["surfaces"]["heated"]["heat_flow"] == pytest.approx(5e5 * 2 * np.pi * 0.02 * 0.06)


def test_a_solid_cylinder_needs_no_condition_on_its_axis(solve):
    job = plate(0.1, 0.01, {"x": 0.001, "y": 0.01}, geometry="axisymmetric", steady=True)
    job |= {"heaters": [rect(0, 0, 1, 1, power=np.pi)], "probes": {"axis": {"x": 0, "y": 0}}}
    results, _ = solve({**job, "boundary": {"right": {"temperature": 0}}})
    assert results["probes"]["axis"] == pytest.approx(1e4 * 0.1**2 / 4, rel=1e-3)


def test_a_round_surface_counts_with_its_true_area(solve):
    regions = [
        rect(-1, -1, 2, 2, name="air", surface=air(10, 20)),
        {"circle": {"x": 0, "y": 0, "radius": 0.05}, "material": UNIT},
        {"circle": {"x": 0, "y": 0, "radius": 0.025}, "name": "pipe", "surface": {"temperature": 120}},
    ]
    results, _ = solve(
        plate(0.12, 0.12, 0.0005, origin={"x": -0.06, "y": -0.06}, regions=regions, steady=True)
    )
    assert results["surfaces"]["pipe"]["heat_flow"] == pytest.approx(233.3, rel=0.01)


@pytest.mark.parametrize(
    "shape,area",
    [
        ({"sphere": {"x": 0.5, "y": 0.5, "z": 0.5, "radius": 0.4}}, 4 * np.pi * 0.16),
        (
            {"cylinder": {"x": 0.2, "y": 0.5, "z": 0.5, "radius": 0.3, "axis": "x", "length": 0.6}},
            np.pi * 0.54,
        ),
        ({"polygon": [[0.1, 0.1], [0.9, 0.1], [0.1, 0.7]]}, 2.4),
    ],
)
def test_a_flux_into_a_curved_or_slanting_surface_brings_its_true_heat(solve, shape, area):
    hole = {**shape, "name": "hole", "surface": {"flux": 1}}
    results, _ = solve(
        body(1, 1, 1, 0.025, regions=[hole], boundary={"left": {"temperature": 0}}, steady=True)
    )
    assert results["surfaces"]["hole"]["heat_flow"] == pytest.approx(area, rel=0.02)


def test_conductivity_by_direction(solve):
    job = plate(
        0.1, 0.02, 0.0002, {"conductivity": {"x": 30, "y": 1}}, boundary={"temperature": 0}, steady=True
    )
    job |= {"heaters": [rect(0, 0, 1, 1, power_density=1e5)], "probes": {"centre": {"x": 0.05, "y": 0.01}}}
    assert solve(job)[0]["probes"]["centre"] == pytest.approx(2.6773, abs=5e-4)


def test_rayleighs_array_of_spheres(solve):
    ball = {
        "sphere": {"x": 0, "y": 0, "z": 0, "radius": (1.8 / np.pi) ** (1 / 3)},
        "material": {"conductivity": 10},
    }
    edges = {"front": {"temperature": 1}, "back": {"temperature": 0}}
    results, _ = solve(body(1, 1, 1, 1 / 32, regions=[ball], boundary=edges, steady=True))
    assert results["heat_flow"]["front"] == pytest.approx(1.887, rel=0.01)


def test_the_chip_gives_its_watts_to_the_sink(project):
    project.call("run", ROOT / "configs/chip.yaml", "--out=out")
    results = project.manifest("out/chip")["results"]
    assert results["surfaces"]["back"]["heat_flow"] == pytest.approx(-40)
    assert results["surfaces"]["back"]["mean"] == pytest.approx(322.15, abs=1e-3)
    assert results["regions"]["core"]["max"] == results["max"] > results["regions"]["sink"]["max"] + 5


@pytest.mark.parametrize("cell", [0.1, 0.05, 0.025])
def test_a_heater_in_watts_gives_them_with_any_cell(solve, cell):
    heater = {"sphere": {"x": 0.33, "y": 0.2, "z": 0.1, "radius": 0.17}, "power": 5}
    results, _ = solve(body(0.6, 0.4, 0.3, cell, heaters=[heater], boundary=air(3, 0), steady=True))
    assert sum(results["heat_flow"].values()) == pytest.approx(-5)


def test_parts_of_an_edge_win_in_order_and_the_rest_is_insulated(solve):
    parts = [
        box(0, 0, 0, 1, 0.4, 0.2, name="wide", flux=10),
        box(0, 0.2, 0, 1, 0.4, 0.1, name="late", flux=100),
    ]
    results, _ = solve(
        body(0.3, 1, 0.5, 0.1, boundary={"right": parts, "left": {"temperature": 0}}, steady=True)
    )
    flows = {name: results["surfaces"][name]["heat_flow"] for name in ("wide", "late", "right")}
    assert flows == pytest.approx({"wide": 0.6, "late": 4, "right": 4.6})


def test_probes_and_fluxes_in_a_wall_beside_a_room(solve, project):
    room = rect(0.2, 0, 1, 1, name="room", surface=air(5, 20))
    probes = {name: {"x": x, "y": 0.13, "z": 0.1} for name, x in {"face": 0.2, "in": 0.07}.items()}
    job = body(0.3, 0.2, 0.1, GRADED, regions=[room], boundary={"left": {"temperature": 0}}, probes=probes)
    results, field = solve({**job, "steady": True, "record": {"snapshots": {"fields": ["heat_flux"]}}})
    assert results["probes"] == pytest.approx({"face": 10, "in": 3.5})
    assert results["surfaces"]["room"] == pytest.approx({"heat_flow": 1, "min": 10, "max": 10, "mean": 10})
    fluxes = stored(project, "heat_flux_x", "heat_flux_y", "heat_flux_z")
    for flux, expected in zip(fluxes, (-50, 0, 0), strict=True):
        assert flux[0] == pytest.approx(0 * field + expected, abs=1e-5, nan_ok=True)


def test_a_scan_picks_materials_and_its_loose_grains_are_left_out(solve, project):
    labels = np.full((6, 5, 4), 300, np.uint16)
    labels[3:] = 7  # not listed
    labels[:, 2:] = 0
    labels[2:4, 4, 1] = 300
    tifffile.imwrite(project / "scan.tif", labels, photometric="minisblack")
    scan = {"labels": "scan.tif", "materials": {"0": "void", "300": {"conductivity": 3}}}
    edges = {"front": {"temperature": 4}, "back": {"temperature": 0}}
    results, field = solve(body(4, 5, 6, 1, regions=[scan], boundary=edges, steady=True))
    assert results["heat_flow"]["front"] == pytest.approx(8)
    assert np.isnan(field[:, 2:]).all() and np.isfinite(field[:, :2]).all()
    assert "2 cells" in str(project.manifest()["warnings"])


def test_a_result_with_holes_starts_the_next_job(solve, project):
    _, steady = solve({**BUILT, "steady": True})
    (project.out / "temperature.h5").rename(project / "start.h5")
    _, later = solve({**BUILT, "initial": {"file": "start.h5"}, "duration": 10})
    assert later == pytest.approx(steady, abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("radius", [5.25, 7.5, 7.75, 9.5, 12.5])
def test_a_circles_area_does_not_depend_on_where_its_rim_falls(solve, radius):
    hole = {"circle": {"x": 15, "y": 15, "radius": radius}, "name": "hole", "surface": {"flux": 1}}
    results, _ = solve(plate(30, 30, 1, regions=[hole], boundary={"temperature": 0}, steady=True))
    assert results["surfaces"]["hole"]["heat_flow"] == pytest.approx(
        2 * np.pi * radius, rel=0.4 / radius**1.5
    )


@pytest.mark.parametrize("condition", [{"temperature": 100}, air(1e9, 100)], ids=str)
@pytest.mark.parametrize(
    "shape", [rect(0.3, 0.3, 0.4, 0.4), {"circle": {"x": 0.5, "y": 0.5, "radius": 0.25}}]
)
def test_a_held_surface_has_its_temperature_in_its_inner_corners_too(solve, shape, condition):
    job = plate(1, 1, 0.05, regions=[{**shape, "name": "duct", "surface": condition}], steady=True)
    results, _ = solve({**job, "boundary": {"temperature": 0}, "probes": {"p": {"x": 0.3, "y": 0.35}}})
    duct = results["surfaces"]["duct"]
    assert [duct["min"], duct["max"], results["probes"]["p"]] == pytest.approx([100] * 3, abs=1e-4)


def test_a_pulse_of_flux_beside_convection_brings_its_heat(solve):
    edge = air(1e-6, 0, flux={"table": [[100.1, 0], [100.11, 1e6], [100.12, 0]]})
    job = plate(0.2, 0.1, 0.05, COPPER, initial=0, duration=1000, method="implicit", time_step=250)
    assert solve({**job, "boundary": {"top": edge}})[0]["surfaces"]["top"]["energy"] == pytest.approx(
        2000, rel=1e-5
    )


def test_the_corners_of_a_round_polygon_make_no_slivers(solve, project):
    turns = np.linspace(0, 2 * np.pi, 359, endpoint=False)
    corners = np.transpose([0.5 + 0.2 * np.cos(turns), 0.5 + 0.2 * np.sin(turns)]).tolist()
    regions = [{"polygon": corners, "material": FOAM}]
    solve(plate(1, 1, GRADED, regions=regions, boundary={"temperature": 0}, steady=True))
    assert np.diff(stored(project, "y_faces")).min() > 0.005


def test_hundreds_of_round_surfaces_may_have_names(solve):
    places = np.mgrid[:25, :25].reshape(2, -1).T * 40 + 20 + np.random.default_rng(1).random((625, 2))
    pipes = [
        {"circle": {"x": x, "y": y, "radius": 17}, "name": f"p{n}", "surface": {"flux": 1}}
        for n, (x, y) in enumerate(places.tolist())
    ]
    results, _ = solve(plate(1000, 1000, 1, regions=pipes, boundary={"temperature": 0}, steady=True))
    assert results["surfaces"]["p624"]["heat_flow"] == pytest.approx(34 * np.pi, rel=0.01)
