"""The examples in configs/ do what they say."""

import numpy as np
from exr import read_exr
from harness import ROOT
from PIL import Image
from scipy import ndimage


def run_example(project, name, *arguments):
    assert "warning" not in project.call("run", ROOT / f"configs/{name}.yaml", "--out=out", *arguments).stderr
    return sorted(path for path in (project / f"out/{name}/images").rglob("*") if path.is_file())


def test_the_microscope_example_finds_the_cells(project):
    labelled = run_example(project, "microscope")
    assert len(labelled) == 3
    rows = (project / "out/microscope/cells.csv").read_text()
    for path in labelled:
        mask = np.array(Image.open(project / f"out/microscope/masks/{path.name}"))
        assert np.unique(mask).tolist() == [0, 255]
        cells = np.array(Image.open(path)).max()
        assert 9 <= ndimage.label(mask)[1] <= cells <= 14  # fourteen were drawn, and some touch
        assert rows.count(path.name) == cells


def test_the_sequence_example_keeps_alpha_and_overscan(project):
    channels, data, display = read_exr(
        run_example(project, "sequence", "--set=image.save.compression=none")[2]
    )
    assert (data, display) == ((-2, -2, 49, 28), (0, 0, 47, 26))
    assert channels["A"][0].max() < 0.2 and channels["A"][-1].min() == 1


def test_the_training_example_gives_upright_crops(project):
    crops = [np.array(Image.open(path), int) for path in run_example(project, "training")]
    assert [crop.shape for crop in crops] == [(224, 224, 3)] * 2
    for crop in crops:
        assert (crop[0, :, 2] > crop[0, :, 0] + 40).all()  # the sky is at the top


def test_the_weather_example_loses_what_its_u_value_says(project):
    run_example(project, "weather")
    air = np.loadtxt(ROOT / "data/weather.csv", delimiter=",", skiprows=1)[:, 1]
    lost = 0.01 * 3600 * (20 - air[1:]).sum() / (0.13 + 0.2 / 0.8 + 0.1 / 0.04 + 0.04)
    assert abs(project.manifest("out/weather")["results"]["surfaces"]["left"]["energy"] / lost - 1) < 0.002


def run_every_example(project, device):
    examples = sorted((ROOT / "configs").glob("*.yaml"))
    assert len(examples) >= 3
    assert "warning" not in project.call("run", *examples, f"--out={device}", f"--device={device}").stderr
    assert {path.name for path in (project / device).iterdir()} == {path.stem for path in examples}
    assert not list((project / device).rglob(".gridkiln*"))
    project.call("verify", device)


def test_every_example_runs_and_verifies(project):
    run_every_example(project, "auto")
