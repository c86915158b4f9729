"""VTK's reader, which ParaView uses, opens temperature.h5. It comes from tools/install-vtk."""

import importlib.util
import os
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import ROOT

TOOLCHAINS = Path(os.environ.get("GRIDKILN_TOOLCHAINS") or ROOT / ".toolchain")
CELL = 0.03125
MATERIAL = {"conductivity": 1, "density": 1, "heat_capacity": 1}


@pytest.fixture
def reader(monkeypatch):
    monkeypatch.syspath_prepend(TOOLCHAINS / f"vtk-{sys.implementation.cache_tag}")
    if importlib.util.find_spec("vtkmodules") is None:
        missing = pytest.fail if "GRIDKILN_REQUIRE_VTK" in os.environ else pytest.skip
        missing("VTK is not installed for this Python; see tools/install-vtk")
    from vtkmodules.vtkIOHDF import vtkHDFReader

    return vtkHDFReader()


def job_of(kind, width, height, precision, snapshots):
    common = {"initial": {"noise": {}}, "record": {"snapshots": snapshots}}
    if kind == "heat":
        grid = {"width": width, "height": height}
        return {"heat": {"grid": grid, "k": 0.2, "steps": 3, "precision": precision, **common}}
    plate = {"size": {"width": width * CELL, "height": height * CELL}, "cell": CELL, "material": MATERIAL}
    if kind == "transient":
        return {"conduction": {**plate, "duration": 0.03, **common}}
    edges = {"left": {"temperature": 1}, "top": {"temperature": 5}}
    return {"conduction": {**plate, "steady": True, "boundary": edges, "record": common["record"]}}


@pytest.mark.parametrize("compression", ["none", "gzip"])
@pytest.mark.parametrize("width,height", [(7, 5), (7, 1), (1, 5), (1, 1)])
@pytest.mark.parametrize(
    "kind,precision,every",
    [
        ("heat", "float32", None),
        ("heat", "float32", 1),
        ("heat", "float64", None),
        ("heat", "float64", 1),
        ("transient", "float64", None),
        ("transient", "float64", 0.01),
        ("steady", "float64", None),
    ],
)
def test_vtk_sees_every_snapshot_at_its_time_and_place(
    project, reader, kind, precision, every, width, height, compression
):
    from vtkmodules.util.numpy_support import vtk_to_numpy

    snapshots = {"compression": compression, **({"every": every} if every else {})}
    project.write(job_of(kind, width, height, precision, snapshots)).run()
    moved = (project.out / "temperature.h5").rename(project / "elsewhere/renamed.h5")
    with h5py.File(moved) as file:
        times, ys, xs, fields = (file[name][:] for name in ("time", "y", "x", "temperature"))
    assert fields.shape == (4 if every else 1, height, width) and fields.all()
    reader.SetFileName(str(moved))
    reader.UpdateInformation()
    assert reader.GetNumberOfSteps() == len(times)
    for step, field in enumerate(fields):
        reader.SetStep(step)
        reader.Update()
        image = reader.GetOutput()
        assert reader.GetTimeValue() == (times[step] if every else 0)  # to VTK, one snapshot has no time
        assert image.GetDimensions() == (width, height, 1)
        assert image.GetBounds() == (xs[0], xs[-1], ys[0], ys[-1], 0, 0)
        values = vtk_to_numpy(image.GetPointData().GetArray("temperature"))
        assert values.dtype == precision and np.array_equal(values, field.ravel())


@pytest.mark.parametrize("cell", [0.25, {"min": 0.1, "max": 0.5, "growth": 2}], ids=["equal", "graded"])
@pytest.mark.parametrize("every", [1, 0.01])
@pytest.mark.parametrize(
    "size", [(1.5, 1, 0.75), (1, 0.1, 0.75), (1, 1, 0.1), (0.1, 0.1, 1), (1.5, 1)], ids=str
)
def test_vtk_sees_volumes_and_graded_cells_with_all_their_fields(project, reader, size, cell, every):
    from vtkmodules.util.numpy_support import vtk_to_numpy

    lengths = [max(length, 0.25) if cell == 0.25 else length for length in size]
    job = {
        "size": dict(zip(("width", "height", "depth"), lengths, strict=False)),
        "origin": {"x": -1},
        "cell": cell,
    }
    job["regions"] = [
        {"rect": {"x": -0.5, "y": 0, "width": 9, "height": 9}, "material": {**MATERIAL, "density": 2}}
    ] * (size[0] >= 1)
    job |= {"material": MATERIAL, "duration": 0.03, "initial": {"noise": {}}}
    job["record"] = {
        "snapshots": {"fields": ["heat_flux", "material"], **({"every": every} if every < 1 else {})}
    }
    project.write({"conduction": job}).run()
    with h5py.File(project.out / "temperature.h5") as file:
        stored = {name: file[name][:] for name in ("temperature", "heat_flux_y", "material")}
        places = np.meshgrid(file.get("z", [0]), file["y"], file["x"], indexing="ij")
    reader.SetFileName(str(project.out / "temperature.h5"))
    reader.UpdateInformation()
    assert reader.GetNumberOfSteps() == len(stored["temperature"])
    for step in range(len(stored["temperature"])):
        reader.SetStep(step)
        reader.Update()
        grid = reader.GetOutput()
        points = np.array([grid.GetPoint(number) for number in range(grid.GetNumberOfPoints())])
        assert points[:, : len(size)] == pytest.approx(np.reshape(places[::-1], (3, -1)).T[:, : len(size)])
        for name, values in stored.items():
            expected = values if name == "material" else values[step]
            assert np.array_equal(vtk_to_numpy(grid.GetPointData().GetArray(name)), expected.ravel())
