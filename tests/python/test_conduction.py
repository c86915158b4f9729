"""Conduction's values, against published cases, analytic solutions and SciPy."""

import re

import numpy as np
import pytest
from bodies import COPPER, MIXED, plate, rect
from conduction_reference import Equations
from harness import ROOT

ROOF = {"A": 7.1, "B": 0.8, "C": 7.9, "D": 6.3, "E": 0.8, "F": 16.4, "G": 16.3, "H": 16.8, "I": 18.3}
PUBLISHED = {
    "nafems_t2": {"B": (926.97, 0.05)},
    "nafems_t3": {"B": (36.60, 0.02)},
    "nafems_t4": {"E": (18.25, 0.02)},
    "iso10211": {name: (value, 0.1) for name, value in {**ROOF, "flow": 9.5}.items()},
    "iso10211_case3": {
        "lower room heat_flow": (46.09, 0.46),
        "upper room heat_flow": (13.89, 0.13),
        "outside heat_flow": (-59.98, 0.59),
        "lower room min": (11.32, 0.1),
        "upper room min": (11.11, 0.1),
    },
    "iso10211_case4": {"inside heat_flow": (0.54, 0.0054), "outside max": (0.805, 0.005)},
}


@pytest.mark.parametrize("case", PUBLISHED)
def test_a_published_case_passes_with_the_values_in_the_manual(project, case):
    project.call("run", ROOT / f"configs/{case}.yaml", "--out=out")
    results = project.manifest(f"out/{case}")["results"]
    computed = {**results["probes"], "flow": results["heat_flow"]["bottom"]}
    for surface, values in results["surfaces"].items():
        computed |= {f"{surface} {key}": value for key, value in values.items()}
    page = (ROOT / "docs/validation.md").read_text().split(f"configs/{case}.yaml")[-1]
    for name, (expected, tolerance) in PUBLISHED[case].items():
        assert computed[name] == pytest.approx(expected, abs=tolerance)
        row = re.search(
            rf"^\| {name}\b.*\| (-?[\d.]+) \| (-?[\d.]+) \|$", page.replace("`", ""), re.MULTILINE
        )
        assert (float(row[1]), row[2]) == (expected, f"{computed[name]:.3f}")


def test_nafems_t3_passes_with_explicit_steps_too(project):
    project.call("run", ROOT / "configs/nafems_t3.yaml", "--out=out", "--set=conduction.method=explicit")
    assert project.manifest("out/nafems_t3")["results"]["probes"]["B"] == pytest.approx(36.60, abs=0.02)


def test_two_slabs_meet_at_the_temperature_of_their_resistances(solve):
    places = {"face": (1, 0.2), "corner": (1, 0), "inside": (0.33, 0.17), "cold": (0, 0.3), "hot": (2, 0.1)}
    results, _ = solve(
        plate(
            2,
            0.3,
            0.1,
            steady=True,
            regions=[rect(1, 0, 1, 1, material={"conductivity": 100})],
            boundary={"left": {"temperature": 0}, "right": {"temperature": 100}},
            probes={name: {"x": x, "y": y} for name, (x, y) in places.items()},
        )
    )
    expected = {"face": 99.0099, "corner": 99.0099, "inside": 0.33 * 99.0099, "cold": 0, "hot": 100}
    assert results["probes"] == pytest.approx(expected, abs=1e-5)
    assert results["heat_flow"] == pytest.approx(
        {"left": -29.70297, "right": 29.70297, "top": 0, "bottom": 0}
    )


def test_surfaces_follow_their_edges(solve):
    probes = {"heated": {"x": 0, "y": 0}, "cooled": {"x": 1, "y": 0.25}}
    edges = {"left": {"flux": 30}, "right": {"convection": {"h": 6, "ambient": 10}}}
    results, _ = solve(plate(1, 0.5, 0.25, {"conductivity": 2}, steady=True, boundary=edges, probes=probes))
    assert results["probes"] == pytest.approx({"cooled": 15, "heated": 30})


@pytest.mark.parametrize(
    "timing", [{"steady": True}, {"duration": 50}, {"duration": 50, "method": "implicit", "time_step": 7}]
)
def test_a_plate_at_its_ambient_temperature_stays_there(solve, timing):
    air = {"convection": {"h": 13, "ambient": 300}}
    probes = {"corner": {"x": 0, "y": 0}, "inside": {"x": 0.123, "y": 0.2}}
    job = {**MIXED, "heaters": [], "boundary": {"left": air, "right": air}, "initial": 300, "probes": probes}
    results, field = solve({**job, **timing})
    assert (field == 300).all() and results["probes"] == {"corner": 300, "inside": 300}


def test_a_steady_state_is_scipys(solve):
    results, field = solve({**MIXED, "steady": True})
    equations = Equations(MIXED)
    assert field == pytest.approx(equations.steady(), abs=1e-6)
    assert results["heat_flow"] == pytest.approx(equations.heat_flow(equations.steady()))
    left = np.linalg.norm(equations.given - equations.matrix @ field.ravel()[equations.is_free])
    assert results["solver"]["residual"] == pytest.approx(left / np.linalg.norm(equations.given), rel=0.1)
    assert 1 < results["solver"]["iterations"] < 30


def test_explicit_steps_are_eulers(solve):
    results, field = solve({**MIXED, "initial": 20, "duration": 600})
    assert results["steps"] * results["time_step"] == pytest.approx(600)
    assert field == pytest.approx(
        Equations(MIXED).euler(20, results["steps"], results["time_step"]), abs=1e-9
    )


@pytest.mark.parametrize("size", [(0.01, 0.01), (0.01, 0.09), (0.02, 0.02), (0.3, 0.2)])
def test_explicit_steps_never_overshoot(solve, size):
    air = {"conductivity": 0.026, "density": 1.2, "heat_capacity": 1000}
    job = plate(*size, 0.01, COPPER, regions=[{"point": {"x": 0, "y": 0}, "material": air}], duration=600)
    _, field = solve({**job, "initial": {"noise": {"seed": 1}}, "boundary": {"temperature": 0}})
    assert field.min() >= 0 and field.max() < 0.1


def test_implicit_steps_are_of_second_order_in_time(solve):
    exact = Equations(MIXED).exact(20, 600)
    job = {**MIXED, "initial": 20, "duration": 600, "method": "implicit"}
    errors = [np.abs(solve({**job, "time_step": step})[1] - exact).max() for step in (40, 20, 10)]
    assert np.log2(np.divide(errors[:-1], errors[1:])) == pytest.approx([2, 2], abs=0.1)


def test_the_order_in_time_holds_for_tables(solve):
    ramp = {"table": [[0, 0], [1, 50]]}
    edges = {"left": {"temperature": ramp}, "right": {"flux": ramp}}
    job = plate(1, 0.05, 0.05, boundary=edges, initial=0, duration=0.4, method="implicit")
    fields = [solve({**job, "time_step": step})[1] for step in (0.04, 0.02, 0.01, 0.005)]
    changes = np.abs(np.diff(fields, axis=0)).max(axis=(1, 2))
    assert np.log2(changes[:-1] / changes[1:]) == pytest.approx([2, 2], abs=0.1)


def test_one_vast_implicit_step_reaches_the_steady_state(solve):
    """That is L-stability; the trapezoid rule alone would mirror the start about it."""
    _, field = solve({**MIXED, "initial": 500, "duration": 1e13, "method": "implicit", "time_step": 1e13})
    assert field == pytest.approx(Equations(MIXED).steady(), abs=1e-4)


QUENCH = plate(0.02, 0.02, 0.002, COPPER, initial=100, method="implicit", boundary={"temperature": 0})


def test_a_quench_to_zero_runs_to_its_end(solve):
    """On the way, the squares of the residuals leave a double's range."""
    results, field = solve({**QUENCH, "duration": 500, "time_step": 1})
    assert np.abs(field).max() < 1e-200
    assert results["energy_balance"]["stored"] == pytest.approx(-100 * 0.02**2 * 8900 * 385)


@pytest.mark.parametrize("step", [1, 3, 10, 3600])
def test_a_long_first_step_neither_overshoots_nor_inflates_the_heat_moved(solve, step):
    results, _ = solve({**QUENCH, "duration": step, "time_step": step})
    assert results["min"] > -1
    assert results["energy_balance"]["moved"] < -1.3 * results["energy_balance"]["stored"]


@pytest.mark.parametrize("conductivity", [1e-200, 1e200])
def test_the_scale_of_the_flows_does_not_matter(solve, conductivity):
    edges = {"left": {"temperature": 0}, "right": {"temperature": 100}}
    _, field = solve(plate(1, 0.5, 0.1, {"conductivity": conductivity}, steady=True, boundary=edges))
    assert field[0] == pytest.approx(np.arange(5, 100, 10))


def test_the_error_in_space_is_of_second_order(solve):
    """A unit square that is heated evenly, with its edges at 0."""

    def analytic(x, y):
        n = np.arange(1, 20001, 2) * np.pi
        fading = (np.exp(-np.multiply.outer(y, n)) + np.exp(-np.multiply.outer(1 - y, n))) / (1 + np.exp(-n))
        return x * (1 - x) / 2 - fading @ (4 / n**3 * np.sin(np.multiply.outer(x, n))).T

    errors = []
    for cells in (20, 40, 80):
        heaters = [rect(0, 0, 1, 1, power_density=1)]
        _, field = solve(plate(1, 1, 1 / cells, steady=True, heaters=heaters, boundary={"temperature": 0}))
        centres = (np.arange(cells) + 0.5) / cells
        errors.append(np.abs(field - analytic(centres, centres)).max())
    assert np.log2(np.divide(errors[:-1], errors[1:])) == pytest.approx([2, 2], abs=0.05)


@pytest.mark.parametrize("timing", [{}, {"method": "implicit", "time_step": 250}])
def test_a_pulse_shorter_than_a_step_brings_its_heat(solve, timing):
    pulse = {"table": [[100.1, 0], [100.11, 1e6], [100.12, 0]]}
    job = plate(0.2, 0.1, 0.05, COPPER, initial=0, duration=1000, boundary={"top": {"flux": pulse}}, **timing)
    results, field = solve({**job, "heaters": [rect(0, 0, 0.1, 0.1, power_density=pulse)]})
    expected = {"edges": 1e4 * 0.2, "heaters": 1e4 * 0.01, "stored": 2100, "moved": 2100}
    assert {key: results["energy_balance"][key] for key in expected} == pytest.approx(expected)
    assert field.mean() == pytest.approx(2100 / (0.02 * 8900 * 385))


def test_heat_is_conserved_where_a_gap_limits_the_flow_between_good_conductors(solve):
    gap = rect(0.101, 0, 0.001, 1, material={"conductivity": 1e-4})
    edges = {"left": {"temperature": 293}, "right": {"temperature": 273}}
    results, _ = solve(plate(0.2, 0.15, 0.001, COPPER, regions=[gap], boundary=edges, steady=True))
    assert results["heat_flow"]["left"] == pytest.approx(20 * 0.15 / (10 + 0.199 / 200), rel=1e-6)
