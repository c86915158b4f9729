"""Starts from HDF5 files, as h5py, xarray and MATLAB write them."""

import h5py
import numpy as np
import pytest
import tifffile
import xarray as xr
from PIL import Image

FIELD = 280 + 0.25 * np.arange(24.0).reshape(4, 6)
SERIES = np.stack([FIELD - 2, FIELD - 1, FIELD])
NAMED = xr.DataArray(
    SERIES,
    name="temperature",
    dims=("time", "y", "x"),
    coords={"time": [0, 5, 9], "y": np.arange(4) / 2, "x": np.arange(6) / 2},
)


def plain(data=FIELD, labels=(), attrs=None, **options):
    def write(path):
        with h5py.File(path, "w") as file:
            dataset = file.create_dataset("temperature", data=data, **options)
            dataset.attrs.update(attrs or {})
            for axis, label in enumerate(labels):
                dataset.dims[axis].label = label

    return write


def netcdf(array, **encoding):
    return lambda path: array.to_netcdf(path, engine="h5netcdf", encoding={array.name: encoding})


def matlab(array, kind="double", **attrs):
    def write(path):
        with h5py.File(path, "w", userblock_size=512) as file:
            file["temperature"] = array.T
            file["temperature"].attrs.update(MATLAB_class=np.bytes_(kind), **attrs)
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file, Platform: GLNXA64".ljust(124) + b"\0\2IM")

    return write


def built(build, **options):
    def write(path):
        with h5py.File(path, "w", **options) as file:
            build(file)

    return write


def with_holes(value, data=FIELD):
    data = data.copy()
    data[1, 4] = data[3, 0] = value
    return data


def heat(name, start, shape=FIELD.shape):
    grid = {"width": shape[1], "height": shape[0]}
    settings = {"grid": grid, "k": 0.25, "steps": 0, "precision": "float64", "initial": {"file": start}}
    return {"name": name, "heat": settings}


def last_snapshot(project, name):
    with h5py.File(project / f"out/{name}/temperature.h5") as file:
        return file["temperature"][-1]


def assert_read(project, cases, expected=FIELD):
    for name, write in cases.items():
        write(project / f"{name}.h5")
    project.write(*(heat(name, f"{name}.h5", expected.shape) for name in cases)).run("--device", "cpu")
    for name in cases:
        np.testing.assert_array_equal(last_snapshot(project, name), expected, err_msg=name)


def assert_refused(project, *cases):
    """By `plan`, each on a line with its file's name and its cause."""
    for index, (write, _) in enumerate(cases):
        write(project / f"bad{index}.h5")
    project.write(*(heat(f"job{index}", f"bad{index}.h5") for index in range(len(cases))))
    lines = project.call("plan", "job.yaml", code=2).stderr.splitlines()
    for index, (_, cause) in enumerate(cases):
        said = [line for line in lines if f"cannot use bad{index}.h5 as the start" in line]
        assert said and cause in said[0], (cause, said)


def test_packed_values_are_unpacked(project):
    steps = np.arange(24).reshape(4, 6)
    packed = {"scale_factor": 0.25, "add_offset": 280.0}
    high = {"scale_factor": 0.25, "add_offset": 250.0, "_Unsigned": "true", "valid_range": np.int8([0, -2])}
    low = {"scale_factor": 0.25, "add_offset": 283.0, "_Unsigned": "false"}
    cases = {
        "xarray": netcdf(NAMED, dtype="int16", _FillValue=-1, **packed),
        "scaled": plain((FIELD * 4).astype(">i2"), attrs={"scale_factor": np.float32([0.25])}),
        "shifted": plain(FIELD - 256, attrs={"add_offset": 256}),
        "unsigned": plain((steps + 120).astype("i1"), attrs=high),
        "signed": plain((steps - 12).astype("u1"), attrs=low),
        "real_limits": plain(steps, attrs={**packed, "valid_range": [280.1, 285.7]}),
        "unused_marks": plain(attrs={"_FillValue": np.nan, "missing_value": -1, "valid_min": 280}),
        "plain_fill": plain(fillvalue=280),
        "half": plain(FIELD.astype("f2")),
    }
    assert_read(project, cases)


def test_missing_values_are_counted_and_the_first_is_named(project):
    holes = "has no value for 2 cells: the first, at x 4, y 1, "
    masked = NAMED[-1].copy(data=with_holes(np.nan))
    whole = FIELD.astype("i2")
    assert_refused(
        project,
        (netcdf(masked), holes + "is NaN"),
        (
            netcdf(masked.T[::-1], dtype="i2", scale_factor=0.25, _FillValue=-1),
            holes + "equals its _FillValue",
        ),
        (
            plain(with_holes(-999.9).astype("f4"), attrs={"missing_value": [0, -999.9]}),
            holes + "equals its miss",
        ),
        (plain(with_holes(-1, whole), attrs={"_Unsigned": "true", "_FillValue": np.int16(-1)}), holes),
        (plain(with_holes(9.969209968386869e36).astype("f4")), holes + "equals netCDF's default fill"),
        (plain(with_holes(-32767, whole), fillvalue=-32767), holes + "equals netCDF's default fill"),
        (plain(with_holes(401), attrs={"valid_range": [200, 400]}), holes + "is above its valid_range"),
        (plain(with_holes(1), attrs={"valid_min": 280}), holes + "is below its valid_min"),
        (plain(attrs={"valid_max": 285.5}), "1 cell: the first, at x 5, y 3, is above its valid_max"),
        (plain(attrs={"scale_factor": [1, 2]}), "scale_factor has a length of 2, not 1"),
        (plain(attrs={"add_offset": "warm"}), "add_offset holds text, not a number"),
    )


def test_axes_go_by_their_names_and_coordinates(project):
    backwards = slice(None, None, -1)
    by_axis = NAMED.rename(x="a", y="b", time="c").transpose("a", "c", "b")
    by_axis = by_axis.assign_coords(a=by_axis.a.assign_attrs(axis="X"), b=by_axis.b.assign_attrs(axis="Y"))

    def copied_alone(file):
        with h5py.File(project / "in_order.h5") as source:
            source.copy("temperature", file)

    cases = {
        "in_order": netcdf(NAMED),
        "copied_alone": built(copied_alone),
        "x_first": netcdf(NAMED.transpose("x", "y", "time")),
        "time_between": netcdf(NAMED.transpose("y", "time", "x")),
        "no_coordinates": netcdf(NAMED.drop_vars(["time", "y", "x"]).T),
        "descending": netcdf(NAMED.isel(time=backwards, y=backwards, x=backwards)),
        "map": netcdf(NAMED.isel(y=backwards).rename(y="lat", x="lon").T.expand_dims("level")),
        "section": netcdf(NAMED[-1].rename(y="depth").T),
        "joined_runs": netcdf(NAMED.assign_coords(time=[0, 9, 5])),
        "earlier_holes": netcdf(NAMED.where(NAMED.time > 0)),
        "by_axis": netcdf(by_axis),
        "labels": plain(FIELD.T, labels=["x (m)", "y (m)"]),
        "unnamed": plain(SERIES),
        "matlab": matlab(FIELD),
        "matlab_series": matlab(SERIES.transpose(1, 2, 0).astype("f4"), "single"),
        "user_block": built(lambda file: file.update(temperature=FIELD), userblock_size=2048),
    }
    assert_read(project, cases)


def test_a_plane_of_two_slabs_goes_from_its_file_to_a_float_frame(project):
    field = np.arange(2100 * 2048.0).reshape(2100, 2048)
    plain(field.astype(np.float32))(project / "start.h5")
    job = heat("large", "start.h5", field.shape)
    job["heat"]["record"] = {"frames": {"every": 1, "colormap": "none"}}
    project.write(job).run("--device", "cpu")
    (frame,) = (project / "out/large/frames").iterdir()
    assert np.array_equal(tifffile.imread(frame), field)


def test_axes_that_make_no_plane_are_refused(project):
    assert_refused(
        project,
        (netcdf(NAMED.rename(time="z")), "(z: 3, y: 4, x: 6), and only time, y and x may be longer than 1"),
        (netcdf(NAMED.expand_dims(member=2)), "(member: 2, time: 3, y: 4, x: 6), and only time"),
        (netcdf(NAMED[:, 0]), "(time: 3, x: 6), and both a y and an x axis are needed"),
        (netcdf(NAMED.isel(x=[1, 0, 2, 3, 4, 5])), "the coordinates of x are out of order"),
        (plain(labels="xx"), "more than one x axis"),
        (plain(20.0), "the shape ()"),
        (plain(SERIES[:0]), "(0, 4, 6), which holds no values"),
        (plain(FIELD.T), "it is 4 by 6, and the grid is 6 by 4; its x and y may be swapped"),
    )


def test_coordinates_that_are_not_their_axis_own_count_too(project):
    indexed = NAMED[-1, ::-1].rename(y="j", x="i")
    indexed = indexed.assign_coords(y=("j", indexed.j.values), x=("i", indexed.i.values)).drop_vars(
        ["i", "j"]
    )
    assert_read(project, {"auxiliary": netcdf(indexed)})


def test_a_time_that_was_never_written_is_refused(project):
    import h5netcdf

    def cut_off(path):
        with h5netcdf.File(path, "w") as file:
            file.dimensions = {"time": None, "y": 4, "x": 6}
            values = file.create_variable("temperature", ("time", "y", "x"), "f8")
            file.resize_dimension("time", 2)
            values[0] = FIELD
        with h5py.File(path, "r+") as file:
            file["temperature"].resize(1, axis=0)  # as netCDF's own library leaves it

    assert_refused(project, (cut_off, "only 1 of the 2 values of time"))


def test_an_image_is_a_start_if_it_is_gray_and_has_every_value(project):
    Image.fromarray(np.full((4, 6), 51, np.uint8)).save(project / "gray.gif")
    project.write(heat("gray", "gray.gif")).run()
    assert last_snapshot(project, "gray") == pytest.approx(np.full((4, 6), 0.2))
    tifffile.imwrite(
        project / "map.tif", with_holes(-9999).astype("f4"), extratags=[(42113, "s", 0, "-9999")]
    )
    assert ", is NaN or its no-data value" in project.write(heat("map", "map.tif")).run(code=2).stderr


@pytest.mark.parametrize("name", ["start.tif", "start.h5"])
def test_an_infinite_start_is_refused_by_plan_with_its_place(project, name):
    field = FIELD.copy()
    field[2, 5] = field[3, 1] = np.inf
    tifffile.imwrite(project / "start.tif", field)
    plain(field)(project / "start.h5")
    log = project.write(heat("job", name)).call("plan", "job.yaml", code=2).stderr
    assert "no value for 2 cells: the first, at x 5, y 2, is infinite" in log


def test_common_compression_is_read(project):
    # Runs, far repeats and noise, in more cells than are read at once.
    rng = np.random.default_rng(1)
    field = np.tile(rng.integers(0, 900, (520, 130)), 4).astype("f8")
    field[100:200] = 20
    field[:40] = rng.integers(0, 1 << 40, (40, 520))
    cases = {
        "lzf": plain(field, compression="lzf"),
        "lzf_turned": plain(field.T, "xy", compression="lzf", shuffle=True, fletcher32=True, chunks=(7, 520)),
        "gzip": plain(field, compression="gzip", compression_opts=1, shuffle=True, fletcher32=True),
        "scale_offset": plain(field.astype("i8"), scaleoffset=0, compression="lzf"),
        "latest": built(lambda f: f.create_dataset("temperature", data=field, chunks=True), libver="latest"),
    }
    if "szip" in h5py.filters.encode:
        cases["szip"] = plain(field, compression="szip")
    assert_read(project, cases, field)


def test_other_files_are_refused_for_what_they_are(project):
    def chunk(compression, stored):
        def build(file):
            options = {"chunks": FIELD.shape, "compression": compression, "allow_unknown_filter": True}
            file.create_dataset("temperature", FIELD.shape, "f8", **options).id.write_direct_chunk(
                (0, 0), stored
            )

        return built(build)

    def virtual(file):
        layout = h5py.VirtualLayout(FIELD.shape, "f8")
        layout[:] = h5py.VirtualSource("part.h5", "data", FIELD.shape)
        file.create_virtual_dataset("temperature", layout)

    def cut_short(path):
        plain()(path)
        path.write_bytes(path.read_bytes()[:-8])

    assert_refused(
        project,
        (chunk(32015, b"(\xb5/\xfd"), "compressed with Zstandard (HDF5 filter 32015)"),
        (chunk(40000, b"?"), "compressed with HDF5 filter 40000"),
        (chunk("lzf", b"\x00a\x20\x05"), "HDF5 cannot read it"),
        (chunk("lzf", b"\x1fabc"), "HDF5 cannot read it"),
        (cut_short, "truncated file"),
        (lambda path: path.write_bytes(b"CDF\x01" + bytes(28)), "classic netCDF-3"),
        (lambda path: path.write_bytes(b"MATLAB 5.0 MAT-file".ljust(128)), "save it with -v7.3"),
        (built(lambda file: file.update({"T": FIELD, "run/u": FIELD})), "/temperature; it holds /T, /run/u"),
        (
            built(lambda file: file.update({"temperature/a": 1})),
            "a group, not a dataset; it holds /temperature/a",
        ),
        (
            built(lambda file: file.update(temperature=h5py.ExternalLink("far.h5", "T"))),
            "another file, far.h5",
        ),
        (built(virtual), "another file, part.h5"),
        (plain(FIELD.astype("S6")), "holds text, not real numbers"),
        (plain(FIELD.astype(complex)), "holds complex numbers"),
        (matlab(FIELD.astype("u2"), "char"), "is a MATLAB char"),
        (matlab(np.uint64([0, 0]), MATLAB_empty=np.uint8(1)), "is empty"),
    )


@pytest.mark.parametrize("rewritten", [False, True])
def test_a_result_is_a_start_in_any_arrangement(project, rewritten):
    plain(FIELD[:, :4])(project / "square.h5")
    first = heat("first", "square.h5", (4, 4))
    first["heat"].update(steps=3, record={"snapshots": {"every": 1}})
    project.write(first).run("--device", "cpu")
    start = "out/first/temperature.h5"
    if rewritten:
        with xr.open_dataset(project / start, engine="h5netcdf") as result:
            for variable in result.variables.values():
                variable.encoding = {}
            netcdf(result.temperature.sortby("y", ascending=False).T)(project / "turned.nc")
        start = "turned.nc"
    project.write(heat("second", start, (4, 4))).run("--device", "cpu")
    np.testing.assert_array_equal(last_snapshot(project, "second"), last_snapshot(project, "first"))
