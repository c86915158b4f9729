"""What heat jobs write, as h5py, xarray and Pillow read it, against NumPy in float64."""

import colorsys
import csv
import hashlib
import json
import os
import shutil

import h5py
import numpy as np
import pytest
from harness import contents, heat_job, most_of
from PIL import Image


def snapshots(folder):
    with h5py.File(folder / "temperature.h5") as file:
        return file["time"][:].tolist(), file["temperature"][:]


def splitmix(seed, count):
    with np.errstate(over="ignore"):
        z = np.uint64(seed) + np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def reference_states():
    """Every state of heat_job()."""
    assert splitmix(0, 1)[0] == 0xE220A8397B1DCDAF  # the generator's published first output
    field = ((splitmix(3, 48 * 33) >> np.uint64(11)) * 2.0**-53).reshape(33, 48)
    y, x = np.mgrid[:33, :48]
    for state in range(101):
        if state < 70:
            field[(x - 20) ** 2 + (y - 10) ** 2 <= 16] = 2
        yield field
        p = np.pad(field, 1, mode="edge")
        field = field + 0.2 * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * field)


@pytest.mark.parametrize("precision,tolerance", [("float32", 2e-6), ("float64", 1e-14)])
@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_snapshots_probes_and_results_follow_the_reference(project, precision, tolerance, compression):
    project.write(heat_job(precision=precision)).run(f"--set=heat.record.snapshots.compression={compression}")
    states = np.array(list(reference_states()))
    times, fields = snapshots(project.out)
    assert times == [0, 40, 80, 100]
    assert fields.dtype == precision
    np.testing.assert_allclose(fields, states[times], atol=tolerance, rtol=0)
    header, *rows = csv.reader((project.out / "probes.csv").read_text().splitlines())
    assert header == ["time", "near"]
    assert [int(row[0]) for row in rows] == [*range(0, 100, 7), 100]
    for time, value in rows:
        assert float(value) == pytest.approx(states[int(time), 10, 25], abs=tolerance)
    last = fields[-1].astype(np.float64)
    assert project.manifest()["results"] == {
        "min": last.min(),
        "max": last.max(),
        "mean": pytest.approx(last.mean(), rel=1e-13),
        "probes": {"near": last[10, 25]},
    }
    assert sorted(os.listdir(project.out / "frames")) == [f"{t:06}.png" for t in (0, 45, 90, 100)]


def test_compression_changes_no_value_across_several_chunks(project):
    job = heat_job(grid={"width": 1031, "height": 601}, steps=3)
    project.write(
        {"name": "plain", **job},
        {
            "name": "packed",
            **heat_job(**{**job["heat"], "record": {"snapshots": {"every": 40, "compression": "gzip"}}}),
        },
    ).run()
    assert np.array_equal(snapshots(project / "out/plain")[1], snapshots(project / "out/packed")[1])
    with h5py.File(project / "out/packed/temperature.h5") as file:
        assert file["temperature"].compression == "gzip"
        assert file["temperature"].id.get_num_chunks() == 6


def test_the_hdf5_file_describes_itself(project):
    project.write(heat_job()).run()
    with h5py.File(project.out / "temperature.h5") as file:
        assert [dimension[0].name for dimension in file["temperature"].dims] == ["/time", "/y", "/x"]
        assert file.attrs["format"] == 1
        assert json.loads(file.attrs["job"]) == {"heat": project.manifest()["job"]["heat"]}
        view = file["VTKHDF"]
        assert view["PointData/temperature"] == file["temperature"]
        assert view.attrs["Type"] == b"ImageData"
        assert view.attrs["WholeExtent"].tolist() == [0, 47, 0, 32, 0, 0]
        assert view["Steps"].attrs["NSteps"] == 4


@pytest.mark.parametrize("compression", ["none", "gzip"])
@pytest.mark.parametrize(
    "width,height,steps,shape", [(6, 5, 0, (5, 6)), (6, 1, 2, (3, 6)), (6, 1, 0, (6,)), (1, 1, 0, (1,))]
)
def test_a_view_of_fewer_axes_is_no_copy_and_survives_a_move(
    project, width, height, steps, shape, compression
):
    import xarray

    record = {"snapshots": {"every": 1, "compression": compression}}
    grid = {"width": width, "height": height}
    project.write(heat_job(grid=grid, steps=steps, heaters=[], probes={}, record=record)).run()
    moved = (project.out / "temperature.h5").rename(project / "elsewhere/renamed.h5")
    with h5py.File(moved) as file:
        fields, view = file["temperature"][:], file["VTKHDF/PointData/temperature"]
        assert fields.shape == (steps + 1, height, width) and fields.all()
        assert view.is_virtual and np.array_equal(view[:], fields.reshape(shape))
    with xarray.open_dataset(moved, engine="h5netcdf") as data:
        assert data.temperature.dims == ("time", "y", "x") and np.array_equal(data.temperature, fields)


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_a_file_with_such_a_view_has_the_same_bytes_after_a_resume(project, compression):
    record = {"snapshots": {"every": 1, "compression": compression}}
    project.write(heat_job(grid={"width": 9, "height": 1}, steps=20, heaters=[], probes={}, record=record))
    _, changes = project.run_with_fault("kill", 0, "--checkpoint-every=0s", code=0)
    whole = contents(project.out)
    shutil.rmtree(project / "out")
    project.run_with_fault("kill", len(changes) // 2, "--checkpoint-every=0s", code=-9)
    assert "resuming from" in project.run().stderr
    assert contents(project.out) == whole


def test_xarray_opens_it(project):
    import xarray

    project.write(heat_job()).run()
    with xarray.open_dataset(project.out / "temperature.h5", engine="h5netcdf") as data:
        assert data.temperature.dims == ("time", "y", "x")
        assert data.temperature.sel(time=40, x=20, y=10) == 2


def test_the_manifest_lists_every_file_and_every_default(project):
    project.write({"heat": {"grid": {"width": 3, "height": 2}, "k": 0.1, "steps": 0}}).run("--device=cpu")
    manifest = project.manifest()
    listed = {entry["path"]: entry["sha256"] for entry in manifest["outputs"]}
    assert {**listed, "manifest.json": None, "report.html": None} == contents(project.out)
    assert sorted(listed) == ["final.png", "identity.json", "report.html", "temperature.h5"]
    assert (manifest["format"], manifest["status"], manifest["run"]["device"]) == (1, "done", "cpu")
    assert manifest["job"]["heat"]["precision"] == "float32"
    assert manifest["job"]["heat"]["boundary"]["left"] == "insulated"
    assert snapshots(project.out)[0] == [0]


def test_masks_and_starts_come_from_images_and_earlier_runs(project):
    Image.fromarray(np.array([[0, 127, 128, 255]], np.uint8)).save(project / "mask.png")
    Image.fromarray(np.array([[0, 13107, 0, 0]], np.uint16)).save(project / "start.png")
    base = {"grid": {"width": 4, "height": 1}, "k": 0.25, "steps": 0}
    first = {**base, "initial": {"file": "start.png"}, "heaters": [{"mask": "mask.png", "temperature": -3}]}
    second = {**base, "initial": {"file": "out/first/temperature.h5"}}
    project.write({"name": "first", "heat": first}, {"heat": second}).run()
    assert snapshots(project.out)[1].tolist() == [[[0, np.float32(0.2), -3, -3]]]
    digest = hashlib.sha256((project / "mask.png").read_bytes()).hexdigest()
    assert digest in contents(project / "out/first/inputs").values()


def ramp_frame(project, name, **frames):
    Image.fromarray(np.tile(np.linspace(0, 1, 64, dtype=np.float32), (8, 1))).save(project / "ramp.tif")
    job = {"grid": {"width": 64, "height": 8}, "k": 0.1, "steps": 0, "initial": {"file": "ramp.tif"}}
    project.write({"name": name, "heat": {**job, "record": {"frames": frames}}}).run()
    (frame,) = (project / f"out/{name}/frames").iterdir()
    return np.array(Image.open(frame))


def test_frames_have_their_colours_range_and_size(project):
    ramp = np.linspace(0, 1, 64)
    assert ramp_frame(project, "a")[0, [0, -1]].tolist() == [[0, 0, 4], [252, 255, 164]]
    assert ramp_frame(project, "b", colormap="viridis")[0, [0, -1]].tolist() == [[68, 1, 84], [253, 231, 37]]
    classic = np.array([colorsys.hls_to_rgb((0.5 + t) % 1, t, 1) for t in ramp]) * 255
    assert np.abs(ramp_frame(project, "c", colormap="classic")[0] - classic).max() <= 0.501
    small = ramp_frame(project, "d", colormap="gray", range=[0, 0.5], max_size=16)
    assert small.shape == (2, 16, 3)
    assert np.abs(small[0, :, 0] - np.minimum(ramp.reshape(16, 4).mean(1) * 510, 255)).max() <= 0.501
    assert np.array_equal(ramp_frame(project, "e", colormap="none", max_size=16)[0], ramp.astype(np.float32))


def test_memory_does_not_grow_with_the_snapshots(project):
    def peak(every):
        project.write(
            {
                "name": f"every{every}",
                **heat_job(
                    grid={"width": 256, "height": 256}, steps=600, record={"snapshots": {"every": every}}
                ),
            }
        )
        process = project.start("run", "job.yaml", "--device=cpu")
        return most_of(process, "VmHWM")

    assert peak(1) < peak(300) + 30_000  # kB; the snapshots take 157,000


@pytest.mark.parametrize("threads", [1, 8])
def test_an_overflow_is_named_at_its_first_frame(project, threads):
    job = heat_job(
        grid={"width": 512, "height": 512},
        initial={"noise": {"min": 1e38, "max": 3e38}},
        probes={"middle": {"x": 9, "y": 9}},
        record={"frames": {"every": 1}, "probes": {"every": 3}},
    )
    assert "not finite at step 1:" in project.write(job).run(f"--threads={threads}", code=1).stderr
