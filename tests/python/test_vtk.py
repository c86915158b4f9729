"""VTK's reader, which ParaView uses, opens temperature.h5. VTK is large, so the toolchain leaves it out."""

import h5py
import numpy as np
import pytest
from harness import heat_job

PLATE = {
    "size": {"width": 0.5, "height": 0.25},
    "cell": 0.03125,
    "material": {"conductivity": 1, "density": 1, "heat_capacity": 1},
    "initial": {"noise": {}},
    "duration": 0.03,
}
JOBS = [
    ("float32", heat_job()),
    ("float64", heat_job(precision="float64", record={"snapshots": {"every": 40, "compression": "gzip"}})),
    ("float64", {"conduction": {**PLATE, "record": {"snapshots": {"every": 0.01}}}}),
]


@pytest.mark.parametrize("precision,job", JOBS)
def test_vtk_sees_every_snapshot_at_its_time_and_place(project, precision, job):
    reader = pytest.importorskip("vtkmodules.vtkIOHDF", reason="VTK is not installed").vtkHDFReader()
    from vtkmodules.util.numpy_support import vtk_to_numpy

    project.write(job).run()
    with h5py.File(project.out / "temperature.h5") as file:
        times, ys, xs, fields = (file[name][:] for name in ("time", "y", "x", "temperature"))
    reader.SetFileName(str(project.out / "temperature.h5"))
    reader.UpdateInformation()
    assert reader.GetNumberOfSteps() == len(times) == 4
    for step, field in enumerate(fields):
        reader.SetStep(step)
        reader.Update()
        image = reader.GetOutput()
        assert reader.GetTimeValue() == times[step]
        assert image.GetDimensions() == (len(xs), len(ys), 1)
        assert image.GetBounds() == (xs[0], xs[-1], ys[0], ys[-1], 0, 0)
        values = vtk_to_numpy(image.GetPointData().GetArray("temperature"))
        assert values.dtype == precision and np.array_equal(values, field.ravel())
