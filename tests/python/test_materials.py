"""Properties by temperature, melting, radiation and Gaussian heaters, against known answers and SciPy."""

import math
import re

import h5py
import numpy as np
import pytest
from bodies import BUILT, GRADED, UNIT, air, body, box, plate, rect
from harness import ROOT, Project, contents, devices, most_of
from scipy import integrate, optimize, special

SIGMA = 5.670374419e-8
METHODS = {"explicit": {}, "implicit": {"method": "implicit"}}


def by_temperature(*rows):
    return {"by_temperature": [list(row) for row in rows]}


def sky(emissivity, ambient, **more):
    return {"radiation": {"emissivity": emissivity, "ambient": ambient}, **more}


def stepped(duration, steps, initial):
    return {"duration": duration, "method": "implicit", "time_step": duration / steps, "initial": initial}


def beam(sigma, power, **place):
    return {"gaussian": {"sigma": sigma}, "power": power, **place}


def water(width):
    return {
        "conductivity": by_temperature((-width, 2.2), (0, 0.6)),
        "density": 1000,
        "heat_capacity": by_temperature((-width, 2100), (0, 4200)),
        "melting": {"from": -width, "to": 0, "latent_heat": 334e3},
    }


STEEL = {
    "conductivity": by_temperature((20, 53), (800, 27)),
    "density": 7850,
    "heat_capacity": by_temperature((20, 440), (600, 760), (735, 5000), (760, 1160), (900, 650)),
}
WOOL = {
    "conductivity": by_temperature((20, 0.035), (400, 0.1), (1000, 0.4)),
    "density": 50,
    "heat_capacity": 900,
}


def run_config(project, name, *changes):
    log = project.call(
        "run",
        ROOT / f"configs/{name}.yaml",
        "--out=out",
        "--force",
        *(f"--set=conduction.{one}" for one in changes),
    ).stderr
    results = project.manifest(f"out/{name}")["results"]
    assert "warning" not in log and results["energy_balance"]["error"] < 1e-6
    return results


def assert_in_the_manual(heading, rows):
    """Each row is a name, the expected value and the text of the computed one."""
    page = (ROOT / "docs/validation.md").read_text().split(f"## {heading}")[1]
    for name, expected, computed in rows:
        row = re.search(rf"^\| {name}\b.*\| ([\d.]+) \| ([\d.]+) \|$", page, re.MULTILINE)
        assert (float(row[1]), row[2]) == (expected, computed)


@pytest.mark.parametrize("cell", [0.01, 0.0005])
def test_nafems_t2_passes_with_any_cell_and_in_celsius(project, cell):
    kelvins = run_config(project, "nafems_t2", f"cell={cell}")["probes"]["B"]
    assert kelvins == pytest.approx(926.97, abs=0.005)
    celsius = [
        "temperature_unit=degC",
        "boundary.left.temperature=726.85",
        "boundary.right.radiation.ambient=26.85",
    ]
    assert run_config(project, "nafems_t2", f"cell={cell}", *celsius)["probes"]["B"] == pytest.approx(
        kelvins - 273.15, abs=1e-6
    )


@pytest.mark.parametrize("method", METHODS)
def test_wilsons_bar_passes_and_is_of_second_order(solve, method):
    def face_after(duration, cells):
        both = by_temperature((0, 1), (2, 2))
        material = {"conductivity": both, "density": 1, "heat_capacity": both}
        step = duration / cells * 6 if method == "implicit" else (3 / cells) ** 2 / 40
        job = plate(3, 3 / cells, 3 / cells, material, initial=0, duration=duration, time_step=step)
        return solve({**job, **METHODS[method], "boundary": {"left": {"flux": 1}}})[0]["surfaces"]["left"][
            "mean"
        ]

    exact = 2 * (math.sqrt(1 + 2 * math.sqrt(0.25 / math.pi)) - 1)
    coarse, fine = face_after(0.25, 60), face_after(0.25, 120)
    assert 3.6 < (coarse - exact) / (fine - exact) < 4.4
    early = face_after(0.1, 120)
    assert (early, fine) == pytest.approx((0.3297, 0.5014), abs=0.001)
    if method == "implicit":
        assert_in_the_manual("Wilson", [("early", 0.3297, f"{early:.4f}"), ("late", 0.5014, f"{fine:.4f}")])


@pytest.mark.parametrize("changes", [[], ["method=explicit", "cell=0.00025", "size.height=0.00025"]])
def test_neumanns_front_is_where_it_should_be(project, changes):
    results = run_config(project, "freezing", *changes)
    with h5py.File(project / "out/freezing/temperature.h5") as file:
        frozen = np.clip((660.05 - file["temperature"][-1, 0]) / 0.1, 0, 1)
    front = 100 * frozen.mean()
    expected = {"A": 616.46, "B": 651.86, "C": 676.02, "D": 694.07}
    assert front == pytest.approx(11.19, rel=0.01)
    assert results["probes"] == pytest.approx(expected, abs=1)
    if not changes:
        rows = [(name, expected[name], f"{value:.2f}") for name, value in results["probes"].items()]
        assert_in_the_manual("Neumann", [("front", 11.19, f"{front:.3f}"), *rows])


def test_a_published_case_passes_behind_eagar_and_tsais_beam(solve):
    """Half of it, beside the plane of symmetry."""
    material = {"conductivity": 20, "density": 4000, "heat_capacity": 1000}
    places = {"behind": (0.0019, 0), "below": (0.0019, 5e-5), "far": (0.0011, 0)}
    job = body(0.0024, 0.00048, 0.00048, {"x": 2e-5, "y": 2e-5, "z": 1.6e-5}, material)
    results, _ = solve(
        {
            **job,
            "heaters": [
                beam({"x": 5e-5, "y": 5e-5, "z": 0}, 50, path=[[0, 2e-4, 0, 0], [0.0038, 0.0021, 0, 0]])
            ],
            "probes": {name: {"x": x, "y": 0, "z": z} for name, (x, z) in places.items()},
            "initial": 0,
            "duration": 0.0038,
        }
    )
    expected = {"behind": 3227, "below": 2213, "far": 751}
    assert results["probes"] == pytest.approx(expected, rel=0.02)
    assert_in_the_manual(
        "Eagar", [(name, expected[name], f"{results['probes'][name]:.0f}") for name in places]
    )


@pytest.mark.parametrize("cell", [0.01, GRADED])
@pytest.mark.parametrize("timing", [{"steady": True}, {"duration": 2, "initial": 7}, stepped(900, 3, 7)])
def test_level_tables_give_the_linear_bodys_results(solve, cell, timing):
    linear = {**BUILT, "cell": cell, "probes": {"duct": {"x": 0.04, "y": 0.34, "z": 0.03}}, **timing}
    level = {
        name: {**own, "heat_capacity": by_temperature((9, own["heat_capacity"]), (30, own["heat_capacity"]))}
        for name, own in BUILT["materials"].items()
    }
    level["foam"]["conductivity"] = by_temperature((0, 0.02), (12, 0.02))
    (expected, field), (results, ours) = solve(linear), solve({**linear, "materials": level})
    np.testing.assert_allclose(ours, field, rtol=1e-6, atol=1e-6)
    assert results["probes"] == pytest.approx(expected["probes"], rel=1e-6)
    for name, surface in expected["surfaces"].items():
        assert results["surfaces"][name] == pytest.approx(surface, rel=1e-5, abs=1e-7)


def test_a_wall_in_a_fire_is_scipys_with_any_cell(solve, project):
    def conducted(material, cold, hot):
        temperatures, values = zip(*material["conductivity"]["by_temperature"], strict=True)
        return integrate.quad(np.interp, cold, hot, (temperatures, values), points=temperatures)[0]

    def imbalance(faces):
        hot, joint, cold = faces
        flux = conducted(WOOL, joint, hot) / 0.02
        return [
            300 + 25 * (1000 - hot) + 0.8 * SIGMA * (1300**4 - (hot + 273.15) ** 4) - flux,
            conducted(STEEL, cold, joint) / 0.01 - flux,
            0.5 * SIGMA * ((cold + 273.15) ** 4 - 293.15**4) - flux,
        ]

    faces = optimize.fsolve(imbalance, [1000, 450, 440], xtol=1e-12)
    results, _ = solve(
        plate(
            0.03,
            0.01,
            0.005,
            WOOL,
            regions=[rect(0.02, 0, 1, 1, material=STEEL)],
            boundary={"left": sky(0.8, 1026.85, **air(25, 1000), flux=300), "right": sky(0.5, 20)},
            probes={"hot": {"x": 0, "y": 0}, "cold": {"x": 0.03, "y": 0.004}},
            record={"snapshots": {"fields": ["heat_flux", "peak"]}},
            steady=True,
        )
    )
    assert list(results["probes"].values()) == pytest.approx(faces[::2], abs=1e-6)
    with h5py.File(project.out / "temperature.h5") as file:
        assert file["heat_flux_x"][:] == pytest.approx(conducted(WOOL, faces[1], faces[0]) / 0.02, rel=1e-7)
        assert (file["peak"][:] == file["temperature"][:]).all()


def test_a_radiating_rod_on_graded_rings_is_of_second_order(solve):
    surface = (2e7 * 0.05 / 2 / (0.9 * SIGMA) + 300**4) ** 0.25

    def at(radius):
        potential = 10 * surface + surface**2 / 200 + 2e7 * (0.05**2 - radius**2) / 4
        return 100 * (math.sqrt(100 + potential / 50) - 10)

    exact = integrate.quad(lambda radius: 2 * radius * at(radius), 0, 0.05)[0] / 0.05**2

    def error(parts):
        cell = {"min": 0.002 / parts, "max": 0.006 / parts, "growth": 1 + 0.2 / parts}
        job = plate(0.05, 0.002, cell, {"conductivity": by_temperature((0, 10), (4000, 50))}, steady=True)
        job |= {"geometry": "axisymmetric", "temperature_unit": "K", "boundary": {"right": sky(0.9, 300)}}
        results, _ = solve({**job, "heaters": [rect(0, 0, 1, 1, power_density=2e7)]})
        assert results["surfaces"]["right"]["mean"] == pytest.approx(surface, rel=1e-9)
        return results["mean"] - exact

    assert 3.3 < error(2) / error(4) < 4.7


def test_tables_of_h_and_emissivity_are_of_second_order_in_time(solve):
    def cooling(time, temperature):
        return -(20 * time * (temperature - 300) + (1 - time / 20) * SIGMA * (temperature**4 - 250**4)) / 5000

    exact = integrate.solve_ivp(cooling, (0, 10), [1300], rtol=1e-12, atol=1e-12).y[0, -1]
    edge = sky({"table": [[0, 1], [10, 0.5]]}, 250, **air({"table": [[0, 0], [10, 200]]}, 300))
    lump = plate(
        1, 1, 1, {**UNIT, "conductivity": 1e12, "density": 5000}, boundary={"top": edge}, temperature_unit="K"
    )
    coarse, fine = (solve({**lump, **stepped(10, steps, 1300)})[0]["mean"] - exact for steps in (20, 40))
    assert 3.7 < coarse / fine < 4.3 and abs(fine) < 0.01
    thin = {**lump, "material": {**lump["material"], "conductivity": 1e6}}
    assert solve({**thin, "duration": 10, "initial": 1300})[0]["mean"] == pytest.approx(exact, abs=0.2)


@pytest.mark.parametrize("timing", [{"duration": 1, "initial": -10}, stepped(1, 1, -10)])
def test_no_step_jumps_over_a_melting_range(solve, timing):
    heat = 1000 * (2100 * 9.999 + 3150 * 0.001 + 334e3 + 4200 * 5000)
    _, field = solve(plate(2, 1, 1, water(0.001), heaters=[rect(0, 0, 2, 1, power_density=heat)], **timing))
    assert field == pytest.approx(5000, rel=1e-9)


def test_explicit_steps_stay_within_their_bounds_where_the_properties_are_worst(solve):
    material = {
        "conductivity": by_temperature((100, 1), (500, 300), (900, 1)),
        "density": 1000,
        "heat_capacity": by_temperature((100, 900), (500, 10), (900, 900)),
    }
    job = plate(0.012, 0.009, 0.001, material, regions=[rect(0.004, 0.003, 0.002, 1, material=STEEL)])
    noise = {"noise": {"min": 480, "max": 520}}
    results, _ = solve({**job, "boundary": sky(1, 520), "initial": noise, "duration": 0.02})
    assert results["steps"] > 2000 and 480 < results["min"] < results["max"] < 520


def test_explicit_steps_settle_where_a_face_conducts_far_worse_than_its_centre(solve):
    material = {"conductivity": by_temperature((60, 10), (100, 100)), "density": 1000, "heat_capacity": 1000}
    job = plate(
        0.02,
        0.001,
        {"x": 0.01, "y": 0.001},
        material,
        heaters=[rect(0, 0, 0.02, 0.001, power_density=1.2e10)],
        boundary={"top": air(1e5, 0), "bottom": air(1e5, 0)},
    )
    # The faces are at 60 degrees. Half a cell takes a potential of 3000 W/m, which is 2200 at 100 degrees.
    assert solve({**job, "initial": 0, "duration": 2})[1] == pytest.approx(108, abs=1e-6)


FIRE = plate(
    0.032,
    0.032,
    0.001,
    WOOL,
    regions=[rect(0.01, 0, 0.004, 0.025, material=STEEL), rect(0, 0.01, 0.03, 0.002, material=STEEL)],
    boundary={"left": sky(0.9, 1027, **air(25, 1027)), "right": sky(0.9, 20, **air(4, 20))},
)
COLD_WALLS = {"left": {"temperature": -20}, "top": air(500, -10)}
HARD = {
    "a sharp melting range": plate(
        0.032, 0.032, 0.001, water(1e-6), boundary=COLD_WALLS, **stepped(1800, 5, 0)
    ),
    "a fire": {**FIRE, **stepped(3600, 4, 20)},
    "a steady fire": {**FIRE, "steady": True},
    "a hundredfold jump": {
        **FIRE,
        "material": {"conductivity": by_temperature((500, 100), (500.01, 1))},
        "steady": True,
    },
    "a table that throws Newton's method far off": plate(
        0.04,
        0.04,
        0.001,
        {"conductivity": by_temperature((100, 1), (101, 100), (200, 100), (201, 0.1))},
        regions=[{"circle": {"x": 0.02, "y": 0.02, "radius": 0.01}, "material": {"conductivity": 10}}],
        boundary={"left": {"temperature": 400}, "right": air(2000, 0)},
        steady=True,
    ),
    "a faint heater in space": plate(
        0.03,
        0.03,
        0.001,
        heaters=[rect(0, 0, 0.01, 0.01, power=0.01)],
        boundary=sky(0.8, -273.15),
        steady=True,
    ),
}


@pytest.mark.parametrize("case", HARD)
def test_the_solver_copes_with(solve, case):
    solver = solve(HARD[case])[0]["solver"]
    assert solver["residual"] < 1e-9 and solver.get("cut_steps", 0) == 0


def test_a_plate_in_radiative_equilibrium_gets_no_warning(project):
    job = plate(0.1, 0.1, 0.01, boundary={"top": sky(0.8, 0, flux=1361)}, temperature_unit="K", steady=True)
    assert "warning" not in project.write({"conduction": job}).run().stderr
    assert project.manifest()["results"]["mean"] == pytest.approx((1361 / 0.8 / SIGMA) ** 0.25, rel=1e-12)


FROST = plate(
    0.2, 0.0002, 0.0002, water(0.01), boundary={"left": {"temperature": -20}}, **stepped(86400, 2, 0)
)


def test_a_step_that_does_not_converge_is_cut(solve):
    results, field = solve({**FROST, "initial": 0.2})  # which hardly delays the front
    assert results["solver"]["cut_steps"] > 0 and results["steps"] == 2
    stefan = 2100 * 20 / 334e3 / math.sqrt(math.pi)
    rate = optimize.brentq(lambda root: root * math.exp(root**2) * math.erf(root) - stefan, 0.01, 1)
    assert 0.2 * (field < -0.005).mean() == pytest.approx(2 * rate * math.sqrt(2.2 / 2.1e6 * 86400), rel=0.02)


def test_a_step_that_cutting_cannot_save_says_when_and_where(project):
    later = {"left": {"temperature": {"table": [[43300, 0], [43301, -20]]}}}
    job = {**FROST, "boundary": later, "start_time": 100, "origin": {"x": 1}, "solver": {"max_iterations": 1}}
    log = project.write({"conduction": job}).run(code=1).stderr
    assert "did not converge at 43300 s, even with the step cut to 10.5 s" in log
    assert "balances worst at x 1.0001, y 0.0001 m" in log


SPOT = beam(0.1, 5, at={"x": 0.4, "y": 0.5})


def heat_by_cell(solve, job):
    """Of a body that hardly conducts."""
    results, field = solve({**stepped(1, 1, 0), **job, "material": {**UNIT, "conductivity": 1e-20}})
    assert results["energy_balance"]["stored"] == pytest.approx(5, rel=1e-9)
    return field


@pytest.mark.parametrize("cell", [0.25, 0.125, 0.0625])
def test_a_gaussian_gives_each_cell_its_integral(solve, cell):
    faces = np.arange(0, 1.01, cell)
    shares = np.outer(*(np.diff(special.ndtr((faces - centre) / 0.1)) for centre in (0.5, 0.4)))
    field = heat_by_cell(solve, plate(1, 1, cell, heaters=[SPOT]))
    np.testing.assert_allclose(field * cell**2, 5 * shares / shares.sum(), atol=1e-8)


def test_a_named_gaussian_gives_the_temperatures_around_its_last_place(solve):
    spot = beam(0.06, 5, name="spot", path=[[0, 0.1, 0.1], [1, 0.55, 0.75]])
    results, field = solve(plate(1, 1, 0.1, heaters=[spot], **stepped(1, 4, 0)))
    core = field[6:9, 4:7]
    assert results["regions"]["spot"] == pytest.approx(
        {"min": core.min(), "max": core.max(), "mean": core.mean()}
    )


def test_a_gaussian_that_the_cells_cannot_show_gets_a_warning(project):
    job = plate(1, 1, 0.25, heaters=[SPOT], **stepped(1, 1, 0))
    assert "under half a cell along x" in project.write({"conduction": job}).call("plan", "job.yaml").stderr


@pytest.mark.parametrize(
    "sigma,warns", [(50, True), ({"x": 50, "y": 0}, True), ({"x": 0.2, "y": 50}, False), (1.5, False)]
)
def test_a_gaussian_far_larger_than_the_body_gets_a_warning(project, sigma, warns):
    job = plate(1, 1, 0.25, heaters=[beam(sigma, 5, at={"x": 0.5, "y": 0.5})], **stepped(1, 1, 0))
    log = project.write({"conduction": job}).call("plan", "job.yaml").stderr
    assert ("50 m, is far larger than the body, whose longest side is 1 m" in log) == warns
    assert ("warning" in log) == warns


def test_a_gaussian_that_outruns_the_steps_gets_a_warning(project):
    across = [[0, 0.1, 0.5], [1, 0.9, 0.5]]
    (project / "scan.csv").write_text(
        "time,x,y\n" + "".join(f"{row / 100},{0.1 + row * 0.008},0.5\n" for row in range(101))
    )
    cases = {
        "fast": (beam(0.1, 5, path=across), 0.5),
        "filed": (beam(0.1, 5, path={"file": "scan.csv"}), 0.5),
        "slow": (beam(0.1, 5, path=across), 0.25),
        "within_a_cell": (beam(0, 5, path=across), 0.125),
        "dark": (beam(0.1, {"table": [[0.1, 0], [0.2, 5]]}, path=[[0, 0.1, 0.5], [0.1, 0.9, 0.5]]), 0.5),
        "hop": (beam(0.1, 5, path=[[0.5, 0.1, 0.5], [0.501, 0.9, 0.5]]), 0.5),
    }
    project.write(
        *(
            {
                "name": name,
                "conduction": plate(1, 1, 0.1, heaters=[heater], **stepped(1, 1 / step, 0)),
            }
            for name, (heater, step) in cases.items()
        )
    ).run()
    warning = (
        "the gaussian of heaters.0 moves by its own width in 0.25 s, so steps of 0.5 s smear its heat "
        "along the path; write time_step: 0.12 or less"
    )
    for name in cases:
        found = [entry["warning"] for entry in project.manifest(f"out/{name}")["warnings"]]
        assert [text.replace("0.13", "0.12") for text in found] == [warning] * (name in ("fast", "filed")), (
            name
        )


def test_a_gaussian_on_rings_heats_them_by_their_volume(solve):
    spot = beam({"x": 0.1, "y": 0}, 5, at={"x": 0, "y": 1})
    field = heat_by_cell(solve, plate(1, 1, 0.05, heaters=[spot], geometry="axisymmetric"))
    radii = np.linspace(0, 1, 21)
    watts = field[-1] * 0.05 * np.diff(np.pi * radii**2)
    np.testing.assert_allclose(watts, -5 * np.diff(np.exp(-(radii**2) / 0.02)), atol=1e-6)


def test_a_gaussian_finds_the_solid_under_air_and_beside_a_hole(solve):
    spot = beam({"x": 0.2, "y": 0.2, "z": 0}, 5, at={"x": 0.5, "y": 0.5, "z": 1.6})
    holes = [box(0, 0, 1.6, 1, 1, 1, material="void"), rect(0.5, 0, 0.2, 1, material="void")]
    cell = {"min": 0.05, "max": 0.2}
    field = heat_by_cell(solve, body(1, 1, 1, cell, origin={"z": 1}, regions=holes, heaters=[spot]))
    layers = np.nan_to_num(field, nan=-1).max(axis=(1, 2))
    assert (layers > 1e-6).sum() == 1 and layers[layers.argmax() + 1] == -1


def test_a_long_step_heats_the_whole_path_and_only_while_the_power_is_on(solve):
    power = {"table": [[0.5, 10], [0.5 + 1e-12, 0]]}
    track = beam(0.01, power, path=[[0, 0.1, 0.05], [0.5, 0.9, 0.05], [0.6, 50, 50]])
    along = heat_by_cell(solve, plate(1, 0.1, 0.01, heaters=[track])).sum(axis=0) * 1e-4
    assert along[15:85] == pytest.approx(5 / 80, rel=1e-3)


def test_the_laser_example_melts_a_track_that_its_peaks_show(project):
    run_config(project, "laser", "cell={x: 4e-5, y: 4e-5, z: 2e-5}", "record.snapshots.every=0.0002")
    with h5py.File(project / "out/laser/temperature.h5") as file:
        temperatures, peaks = file["temperature"][:], file["peak"][:]
        assert file["peak"].attrs["units"] == "degC"
    assert (peaks >= np.maximum.accumulate(temperatures)).all() and (peaks[0] == 20).all()
    assert temperatures[-1, 0, 0, 15] < 1400 and peaks[-1, 0, 0, 8:33].min() > 1450 > peaks[-1, 8].max()


@pytest.mark.parametrize("method", METHODS)
def test_peaks_are_the_highest_of_every_step_and_change_no_temperature(solve, project, method):
    pulse = {"table": [[0, 0], [0.2, 9], [0.4, 0]]}
    job = plate(1, 0.5, 0.25, heaters=[rect(0, 0, 0.25, 0.25, temperature=pulse)], initial=1, duration=1)
    job |= {"regions": [rect(0.75, 0, 1, 0.25, material="void")], "time_step": 0.001, **METHODS[method]}
    _, plain = solve({**job, "record": {"snapshots": {"every": 0.001}}})
    _, last = solve({**job, "record": {"snapshots": {"every": 0.001, "fields": "peak"}}})
    np.testing.assert_array_equal(last, plain)
    with h5py.File(project.out / "temperature.h5") as file:
        np.testing.assert_allclose(file["peak"], np.maximum.accumulate(file["temperature"]), rtol=1e-14)


def melting_block(**changes):
    track = beam({"x": 0.002, "y": 0.002, "z": 0}, 20, path=[[0, 0.002, 0.004, 0], [4, 0.01, 0.004, 0]])
    job = body(0.012, 0.008, 0.004, 0.001, water(0.01), heaters=[track], boundary={"front": sky(0.9, -30)})
    job |= {"regions": [rect(0.008, 0, 0.002, 1, material=STEEL)], "initial": -2, "duration": 4}
    record = {"snapshots": {"every": 1, "fields": ["peak"]}, "probes": {"every": 0.5}}
    return {
        "conduction": {
            **job,
            "probes": {"top": {"x": 0.006, "y": 0.004, "z": 0}},
            "record": record,
            **changes,
        }
    }


@pytest.mark.parametrize("changes", [{}, {**stepped(4, 8, -2), "solver": {"max_iterations": 14}}])
def test_kills_stops_devices_and_threads_change_no_byte(project, tmp_path, changes):
    whole = Project(tmp_path / "whole").write(melting_block(**changes))
    whole.run("--device=cpu", "--threads=1")
    results = whole.manifest()["results"]
    assert not changes or results["solver"]["cut_steps"] > 0
    project.write(melting_block(**changes))
    logs = ""
    for device in devices() * 3:
        killed, _ = project.run_with_fault("kill", 45, "--checkpoint-every=0s", f"--device={device}")
        logs += killed.stderr + project.run("--max-time=0s", f"--device={device}", code=None).stderr
    assert "resuming from" in logs and "warning" not in logs
    project.run()
    assert contents(project.out) == contents(whole.out) and project.manifest()["results"] == results
    project.call("verify", "out", "--rerun")


def test_files_give_the_typed_tables_results_and_their_step(project):
    (project / "ice.csv").write_text("T;k;cp\n-0,01;2,2;2100\n0;0,6;4200\n")
    (project / "scan.csv").write_text("minutes,X,Y,Z\n0,0.002,0.004,0\n1,0.01,0.004,0\n")
    typed, filed = (melting_block(duration=40, record={})["conduction"] for _ in range(2))
    typed["heaters"][0] |= {"power": 0.5, "path": [[0, 0.002, 0.004, 0], [60, 0.01, 0.004, 0]]}
    filed["heaters"][0] |= {"power": 0.5, "path": {"file": "scan.csv", "time": "minutes", "time_unit": "min"}}
    for key, column in (("conductivity", "k"), ("heat_capacity", "cp")):
        filed["material"][key] = {"by_temperature": {"file": "ice.csv", "temperature": "T", "value": column}}
    project.write({"name": "typed", "conduction": typed}, {"conduction": filed})
    steps = [job["steps"] for job in project.plan()]
    assert steps[0] == steps[1] > 1000
    project.run()
    assert project.manifest()["results"] == project.manifest("out/typed")["results"]
    (project / "ice.csv").unlink()
    project.call("verify", "out/job", "--rerun")


def test_a_sweeps_points_share_a_table(project):
    def kilobytes(rows):
        (project / "long.csv").write_text("t,h\n" + "".join(f"{row},{1 + row % 7}\n" for row in range(rows)))
        edge = air({"table": {"file": "long.csv", "time": "t", "value": "h"}}, 0)
        job = plate(1, 1, 1, boundary={"left": edge}, duration=1, start_time=1)
        project.write({"conduction": job, "sweep": {"conduction.initial": {"from": 1, "to": 40, "step": 1}}})
        return most_of(project.start("plan", "job.yaml"), "VmHWM")

    assert kilobytes(100_000) - kilobytes(2) < 10 * 100_000 * 16 / 1024


def heated(**heater):
    return {"heaters": [rect(0, 0, 1, 1, power=1), heater]}


@pytest.mark.parametrize(
    "changes,cause",
    [
        (
            {"material": {**UNIT, "conductivity": by_temperature((5, 1), (2, 3))}},
            "temperatures of a table must ascend",
        ),
        (
            {"material": {**UNIT, "heat_capacity": by_temperature((5, 1), (7, 0))}},
            "heat_capacity must be above 0, but its table has 0 at 7",
        ),
        (
            {"material": {**water(0.1), "melting": {"from": 0, "to": 0, "latent_heat": 1}}},
            'needs a "to" at least',
        ),
        (
            {"boundary": air({"table": [[0, 1], [9, -2]]}, 0)},
            "h must be at least 0, but its table has -2 at 9 s",
        ),
        ({"boundary": sky(90, 0)}, "emissivity must be a number of at least 0 and at most 1"),
        ({"boundary": sky({"table": [[0, 90]]}, 0)}, "emissivity must be from 0 to 1"),
        ({"boundary": sky(1, -10), "temperature_unit": "K"}, "must be at least absolute zero, not -10"),
        ({"boundary": sky(1, 0, temperature=3)}, "takes no flux, convection or radiation"),
        (heated(**beam(0.1, 1)), "a gaussian needs one of at, path"),
        (heated(gaussian={"sigma": 1}, power_density=1), 'a gaussian needs "power"'),
        (heated(**rect(0, 0, 1, 1, power=1, at={"x": 0, "y": 0})), 'only a gaussian takes "at"'),
        (heated(**beam(0.1, 1, path=[[0, 0, 0, 0]])), "a point of a path is [seconds, x, y]"),
        (heated(**beam(0.1, 1, path=[[1, 0, 0], [0, 1, 1]])), "the times of a path must ascend"),
        (heated(**beam({"x": 1, "y": 1, "z": 0}, 1, at={"x": 0, "y": 0})), "a z needs three dimensions"),
        (
            heated(**beam(0.1, 1, path=[[0, 0, 0], [0.5, 30, 0]])),
            "the gaussian of heaters.1 is at x 30, y 0 m at 0.5 s, and has no solid to warm",
        ),
    ],
)
def test_a_mistake_is_named_with_its_place(project, changes, cause):
    job = plate(1, 1, 0.5, initial=0, duration=1) | changes
    log = project.write({"conduction": job}).run(code=2).stderr
    assert cause in log and "job.yaml:1:" in log and not project.out.exists()
