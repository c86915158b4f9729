"""Tables from CSV files, start_time, and the warnings about loads that hardly mean what they say."""

import shutil

import h5py
import numpy as np
import pytest
from harness import contents, preloading
from pages import read_page

ROWS = [[0, 1.5], [0.5, 12.25], [2, -3]]  # hours
IN_FILE = {"file": "weather.csv", "time": "hour", "value": "air", "time_unit": "h"}
CLEAN = "hour,wind,air\n0,3,1.5\n0.5,4,12.25\n2,5,-3\n"


def bar(**changes):
    settings = {
        "size": {"width": 0.1, "height": 0.01},
        "cell": 0.01,
        "material": {"conductivity": 35, "density": 7200, "heat_capacity": 440.5},
        "initial": 0,
        "duration": 100,
        "probes": {"B": {"x": 0.08, "y": 0.005}},
        **changes,
    }
    return {"conduction": {key: value for key, value in settings.items() if value is not None}}


def weathered(table, **changes):
    wind = {"convection": {"h": 25, "ambient": {"table": table}}}
    return bar(
        **{"boundary": {"left": wind}, "duration": 7200, "method": "implicit", "time_step": 600, **changes}
    )


def results(project, name="job"):
    return project.manifest(f"out/{name}")["results"]


def test_a_csv_file_gives_the_typed_tables_result_however_it_is_saved(project):
    saved = {
        "clean": CLEAN.encode(),
        "german": CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("utf-8-sig"),
        "tabs": CLEAN.replace(",", "\t").encode("utf-16"),
        "quoted": b'"Hour"," AIR "\n"0","1,5"\n,\n\n"0,5","+12,25"\n2 , -3\n,\n',
        "titled": ("Weather, by the hour\nstation;7\n\n" + CLEAN).encode(),
        "echoed": ("Export,hour,air\nstation,7\n" + CLEAN).encode(),
        "listed": ("Air;Hour\n" + CLEAN).encode(),
        "named": ("sep=|\n" + CLEAN.replace(",", "|")).encode(),
        "trailing": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1).encode(),
        "cases": CLEAN.replace("wind", "AIR").encode(),
    }
    frames = {"record": {"frames": {"every": 3600}}}
    jobs = [{"name": "typed", **weathered([[3600 * hour, air] for hour, air in ROWS], **frames)}]
    for name, data in saved.items():
        (project / f"{name}.csv").write_bytes(data)
        jobs.append({"name": name, **weathered({**IN_FILE, "file": f"{name}.csv"}, **frames)})
    assert "warning" not in project.write(*jobs).run().stderr
    for name in saved:
        assert results(project, name) == results(project, "typed"), name
        assert contents(project / f"out/{name}/frames") == contents(project / "out/typed/frames")


@pytest.mark.parametrize(
    "text,cause",
    [
        ("", "it is empty"),
        ("hour,air\n", "no row below its header"),
        (
            "a title\nhour,temp\n0,1\n",
            'line 2: the header lacks a column "air"; it has "hour", "temp"',
        ),
        ("hour,air,air\n0,1,2\n", 'line 1: the header has more than one column "air"'),
        ("hour,air\n0,1\n1,\n", 'line 3: "air" has no value'),
        ("hour,air\nh,degC\n0,1\n", 'line 2: "hour" is "h", and must be a plain number'),
        ("hour,air\n0,\nhour,air\n1,2\n", 'line 2: "air" has no value'),
        ("hour,x,air,y\n0,9,1,7\n2,2,7\n", "line 3: this row has 3 fields, and the header 4"),
        ("hour,air,note\n0,1,5,\n", "line 2: this row has 4 fields, and the header 3; put quotes"),
        ("hour,air\n0,nan\n", 'line 2: "air" is "nan"'),
        ("hour,air\n0,1,5\n", "line 2: this row has 3 fields"),
        ("hour,air\n0,1\n\n0,2\n", 'line 4: "hour" must ascend, but "0" follows "0"'),
        ("hour;air\n0;1,5\n1.200;2\n", 'line 3: "1.200" has another decimal mark than "1,5" in line 2'),
        ("hour;air\n0;1\n1.200;2\n", 'line 3: the mark in "1.200" may part decimals or thousands'),
        ('hour,air\n0,1\n"1,200",2\n', 'line 3: the mark in "1,200" may part decimals or thousands'),
        ("PK\3\4\0\0\0\0", "it is not text"),
    ],
)
def test_a_table_that_is_wrong_or_ambiguous_is_refused_before_anything_runs(project, text, cause):
    (project / "weather.csv").write_text(text)
    error = project.write(weathered(IN_FILE)).run(code=2).stderr
    assert "job.yaml:1:" in error and "cannot use weather.csv as a table: " in error and cause in error
    assert not project.out.exists()


def test_a_name_in_a_windows_code_page_is_found_to_be_the_cause(project):
    (project / "weather.csv").write_text("A title;;\nZeit (µs);T (°C);\n0;1;\n", encoding="cp1252")
    error = project.write(weathered({**IN_FILE, "time": "Zeit (µs)", "value": "T (°C)"})).run(code=2).stderr
    assert "line 2: the header lacks" in error and "save the file as CSV UTF-8" in error


def test_a_table_may_count_its_times_in_any_unit(project):
    jobs = []
    for unit, end in (("us", 6e7), ("ms", 6e4), ("s", 60), ("min", 1)):
        (project / f"{unit}.csv").write_text(f"hour,air\n0,0\n{end},500\n")
        jobs.append({"name": unit, **weathered({**IN_FILE, "file": f"{unit}.csv", "time_unit": unit})})
    project.write(*jobs).run()
    first, *others = (project.manifest(f"out/{job['name']}")["results"] for job in jobs)
    assert others == [first] * 3 and first["probes"]["B"] != 0


def test_the_points_of_a_sweep_share_one_copy_of_a_table_and_each_stands_alone(project):
    table = project / "weather.csv"
    table.write_text(CLEAN + "\n" * 100_000)
    project.write({**weathered(IN_FILE), "sweep": {"conduction.initial": [0, 1, 2]}})
    first, *others = (job["disk_bytes"] for job in project.plan())
    assert others == [first - table.stat().st_size] * 2
    project.run()
    copies = sorted(project.out.glob("*/inputs/*.csv"))
    assert [path.stat().st_nlink for path in (table, *copies)] == [1, 3, 3, 3]
    expected = contents(project.out)
    copies[0].write_text("edited in place")
    assert project.call("verify", "out", code=1).stdout.count(".csv differs") == 3
    project.run(env=preloading("faults", FAULT_NO_LINKS=project.out))
    assert contents(project.out) == expected and [path.stat().st_nlink for path in copies] == [1, 1, 1]
    shutil.rmtree(project.out)
    project.run()
    copies[1].parents[1].rename(project / "kept")
    shutil.rmtree(project.out)
    table.unlink()
    assert project.call("verify", "kept", "--rerun").stdout == "kept: ok\n"


def test_a_mistake_brings_no_warning_about_a_geometry_that_was_never_meant(project):
    def regions(conductivity):
        return [
            {
                "rect": {"x": 0.13, "y": 0.13, "width": 0.33, "height": 0.33},
                "material": {"conductivity": conductivity},
            },
            {"circle": {"x": 0.5, "y": 0.5, "radius": 0.1}, "material": {"conductivity": 2}},
        ]

    job = {
        "size": {"width": 1, "height": 1},
        "cell": {"min": 0.05, "max": 0.3},
        "material": {"conductivity": 1},
        "steady": True,
        "regions": regions("2W"),
        "boundary": {"left": [{"temperature": 1}, "5mm"]},
    }
    log = project.write({"conduction": job}).call("plan", "job.yaml", code=2).stderr
    assert '"2W"' in log and '"5mm"' in log and "warning" not in log


def test_a_tables_file_is_part_of_the_job_and_travels_with_it(project):
    (project / "weather.csv").write_text(CLEAN)
    project.write(weathered(IN_FILE)).run("--out=whole")
    project.run("--max-time=0.001s", code=75)
    (project / "weather.csv").write_text(CLEAN.replace("-3", "-4"))
    assert project.states() == ["stale"]
    (project / "weather.csv").unlink()
    project.call("verify", "whole", "--rerun")
    (project / "weather.csv").write_text(CLEAN)
    project.run()
    assert contents(project.out) == contents(project / "whole/job")


def test_a_steady_job_takes_the_last_row_and_a_sweep_each_column(project):
    (project / "weather.csv").write_text(CLEAN)
    sweep = {"conduction.boundary.left.convection.ambient.table.value": ["air", "wind"]}
    project.write({**weathered(IN_FILE, steady=True, duration=None), "sweep": sweep}).run()
    means = [
        project.manifest(path.parent)["results"]["mean"]
        for path in sorted(project.out.glob("*/manifest.json"))
    ]
    assert means == pytest.approx([-3, 5])


def test_regions_with_equal_files_give_the_same_results_from_their_copies(project):
    regions = []
    for x, name in ((0, "a.csv"), (0.09, "b.csv")):
        (project / name).write_text(CLEAN)
        air = {"convection": {"h": 25, "ambient": {"table": {**IN_FILE, "file": name}}}}
        regions.append(
            {"name": "air", "rect": {"x": x, "y": 0, "width": 0.01, "height": 0.01}, "surface": air}
        )
    project.write(weathered(ROWS, boundary=None, regions=regions, initial={"noise": {"seed": 1}})).run()
    project.call("verify", "out", "--rerun")


@pytest.mark.parametrize(
    "changes,unit,warning",
    [
        ({}, "s", "ends at 2 s, and is level from there to 7200 s"),
        ({"start_time": 9000}, "h", "ends at 7200 s"),
    ],
)
def test_a_file_on_another_clock_gets_a_warning(project, changes, unit, warning):
    (project / "weather.csv").write_text(CLEAN)
    (project / "unix.csv").write_text("hour,air\n1700000000,1\n1700003600,2\n")
    late = {"name": "late", **weathered({**IN_FILE, "file": "unix.csv", "time_unit": "s"})}
    log = project.write(weathered({**IN_FILE, "time_unit": unit}, **changes), late).run().stderr
    assert f"a table of ambient in weather.csv {warning}" in log and "write start_time: 1700000000," in log


RAMP = {
    "boundary": {"left": {"temperature": 0}, "right": {"temperature": {"table": [[0, 0], [100, 100]]}}},
    "cell": 0.001,
}
GOES_ON = {**RAMP, "initial": {"file": "out/first/temperature.h5"}, "duration": 50}


def test_with_start_time_a_job_goes_on_in_its_tables_and_records_by_that_clock(project):
    record = {"snapshots": {"at": [50, 60.5, 100]}, "frames": {"every": 20}, "probes": {"every": 25}}
    project.write(
        {"name": "whole", **bar(**RAMP)},
        {"name": "first", **bar(**RAMP, duration=50)},
        bar(**GOES_ON, start_time=50, record=record),
    )
    assert "warning" not in project.run().stderr
    for name in ("whole", "job"):
        assert results(project, name)["probes"]["B"] == pytest.approx(48.16, abs=0.005)
    with h5py.File(project.out / "temperature.h5") as file:
        assert file["time"][:].tolist() == [50, 60.5, 100]
    assert np.loadtxt(project.out / "probes.csv", delimiter=",", skiprows=1)[:, 0].tolist() == [50, 75, 100]
    assert sorted(path.stem for path in project.out.glob("frames/*")) == [
        "000050",
        "000070",
        "000090",
        "000100",
    ]
    assert "from 50 s to 100 s" in read_page(project.out).text


def test_start_time_is_counted_in_its_decimals_and_survives_a_stop(project):
    record = {"snapshots": {"at": 0.3}, "frames": {"every": 0.1}}
    project.write(bar(**RAMP, start_time=0.15, duration=0.15, record=record)).run("--out=whole")
    project.run("--max-time=0.001s", code=75)
    project.run()
    assert contents(project.out) == contents(project / "whole/job")
    assert sorted(path.stem for path in project.out.glob("frames/*")) == [
        "000000.15",
        "000000.25",
        "000000.30",
    ]


@pytest.mark.parametrize(
    "changes,cause",
    [
        ({"record": {"snapshots": {"at": 49}}}, "time 49 comes before the first one, 50"),
        ({"record": {"snapshots": {"at": 151}}}, "time 151 comes after the last one, 150"),
        ({"steady": True, "duration": None}, "a steady job has no start_time"),
        ({"duration": 1e-20}, "at most 1e12 times the duration"),
    ],
)
def test_a_start_time_must_suit_the_job(project, changes, cause):
    assert cause in project.write(bar(**{**RAMP, "start_time": 50, **changes})).run(code=2).stderr


STEADY = {"steady": True, "duration": None, "boundary": {"left": {"temperature": 0}}}
HALF = {"rect": {"x": 0.05, "y": 0, "width": 0.05, "height": 0.01}}
ALL = {"rect": {"x": 0, "y": 0, "width": 0.1, "height": 0.01}}
HELD = {**STEADY, "heaters": [{**HALF, "temperature": 20}]}
PEAK = [[41, 20], [42, 1000], [43, 20]]
LONG_STEPS = {"method": "implicit", "time_step": 10}
DAY = [[0, 0], [12, 30], [24, 0]]


def left(**condition):
    return {"boundary": {"left": condition}}


@pytest.mark.parametrize(
    "doubtful,sound,warning",
    [
        (GOES_ON, {**GOES_ON, "start_time": 0}, "write start_time: 50 "),
        (
            {**GOES_ON, "boundary": None, "temperature_unit": "K"},
            {**GOES_ON, "boundary": None},
            'the start file is in "degC"',
        ),
        (
            {
                **GOES_ON,
                "boundary": None,
                "size": {"width": 0.2, "height": 0.01},
                "cell": {"x": 0.002, "y": 0.001},
            },
            {**GOES_ON, "boundary": None, "origin": {"x": 0.01}},
            "body is 0.1 m along x, and is stretched to 0.2 m",
        ),
        (
            {**HELD, "regions": [{**HALF, "material": {"conductivity": 1}}]},
            {**HELD, "regions": [{**HALF, "material": {"conductivity": 20}}]},
            "make it a region whose surface",
        ),
        (
            {**STEADY, "heaters": [{**HALF, "power_density": 1e6}, {**ALL, "power_density": 10}]},
            {
                **STEADY,
                "heaters": [
                    {**ALL, "power_density": 10},
                    {**HALF, "power_density": 1e6},
                    {**HALF, "power_density": 0},
                ],
            },
            "put the stronger last, or give power, which adds: heaters.1",
        ),
        (
            {**STEADY, "heaters": [{"point": {"x": 0.05, "y": 0}, "power_density": 1}]},
            {**STEADY, "heaters": [{"point": {"x": 0.05, "y": 0}, "power": 1}]},
            "write power, in watts",
        ),
        ({**left(flux=-50), "temperature_unit": "K"}, left(flux=-50), "is below absolute zero"),
        (
            left(flux=-1e6),
            {**left(temperature=100), **LONG_STEPS, "duration": 0.01, "temperature_unit": "K"},
            "absolute zero",
        ),
        (
            {**LONG_STEPS, **left(temperature={"table": [*PEAK, [101, 20], [200, 9000]]})},
            {**LONG_STEPS, **left(temperature={"table": [[41, 20], [42, 20.1], [43, 20]]})},
            "has a peak at 42 s",
        ),
        (
            {**LONG_STEPS, **left(temperature={"table": PEAK})},
            {**LONG_STEPS, **left(temperature={"table": PEAK}), "time_step": 0.5},
            "has a peak at 42 s that steps of 10 s can jump over",
        ),
        (
            {
                **LONG_STEPS,
                **left(convection={"h": 9, "ambient": {"table": [[40, 0], [40.1, -9], [41, -9], [41.1, 0]]}}),
            },
            {**LONG_STEPS, **left(flux={"table": PEAK})},
            "a table of ambient has a peak at 40.1 s",
        ),
        (
            {**left(flux={"table": DAY}), **LONG_STEPS, "duration": 86400, "time_step": 8640},
            {**left(flux={"table": DAY[:2]}), **LONG_STEPS, "duration": 86400, "time_step": 8640},
            "ends at 24 s, within the first thousandth of the run; write its times in seconds",
        ),
    ],
)
def test_a_misleading_job_gets_a_warning_and_its_sound_twin_none(project, doubtful, sound, warning):
    project.write(
        {"name": "first", **bar(**RAMP, duration=50)}, bar(**doubtful), {"name": "sound", **bar(**sound)}
    )
    assert warning in project.run().stderr
    assert len(project.manifest()["warnings"]) == 1 and warning in str(
        project.manifest()["warnings"][0]
    ).replace("\\", "")
    assert not project.manifest("out/sound").get("warnings")
