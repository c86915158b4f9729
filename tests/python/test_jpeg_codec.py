"""The exact JPEG codec and `read.shrink`, as jobs use them."""

import os

import numpy as np
import pytest
from harness import ROOT, contents, devices, image_job
from PIL import Image


def scene(width, height):
    return Image.open(ROOT / "data/scenes/spheres.png").convert("RGB").resize((width, height))


def shrinking(width, **changes):
    return image_job(**{"chain": [{"resize": {"width": width}}], "read": {"shrink": True}, **changes})


def test_exact_is_another_name_for_cpu(project):
    project.add_images("in/a.jpg")
    project.write(image_job(codec="cpu")).run()
    assert project.write(image_job(codec="exact")).states() == ["done"]


@pytest.mark.skipif("gpu" not in devices(), reason="the kernels code files only on a GPU")
@pytest.mark.parametrize("job", [image_job(), image_job(chain=["grayscale"]), shrinking(200), shrinking(45)])
@pytest.mark.parametrize("side", [900, 400])  # small files are decoded in groups
def test_both_devices_give_the_same_files_and_failures(project, job, side):
    for number in range(24):
        exif = Image.Exif()
        exif[0x112] = number % 8 + 1
        picture = scene(side + number, side - 200 - number).convert({5: "L", 9: "CMYK"}.get(number, "RGB"))
        options = {"progressive": number == 10, "restart_marker_blocks": number % 5 * 3}
        picture.save(project / f"in/{number:02}.jpg", subsampling=number % 3, exif=exif, **options)
    os.truncate(project / "in/13.jpg", 2000)
    project.write({**job, "name": "job"})
    for device in devices():
        project.run(f"--device={device}", "--threads=2", "--out", device, code=1)
    cpu, gpu = (project.manifest(f"{device}/job")["failures"] for device in devices())
    assert cpu == gpu and [failure["item"] for failure in cpu] == ["13.jpg"]
    assert contents(project / "cpu") == contents(project / "gpu")


@pytest.mark.parametrize(("width", "shrink"), [(100, 8), (101, 4), (200, 4), (400, 2), (401, 1)])
def test_shrink_decodes_at_least_twice_the_wanted_size(project, width, shrink):
    scene(1600, 1200).save(project / "in/a.jpg", quality=90)
    draft = Image.open(project / "in/a.jpg")
    draft.draft("RGB", (1600 // shrink, 1200 // shrink))
    assert draft.width == 1600 // shrink
    draft.save(project / "drafts/a.png")
    job = shrinking(width, save={"format": "png"})
    project.write(job, {"name": "drafted", "image": {**job["image"], "inputs": "drafts"}}).run()
    ours, theirs = (np.array(Image.open(project / f"out/{name}/images/a.png")) for name in ("job", "drafted"))
    assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_shrink_keeps_the_size_the_resolution_and_the_place(project, orientation):
    exif = Image.Exif()
    exif.update({0x112: orientation, 0x11A: 600, 0x11B: 600, 0x128: 2})
    scene(1601, 1001).save(project / "in/a.jpg", quality=95, exif=exif, dpi=(600, 600))
    save = {"format": "tiff"}
    whole = {"name": "whole", **shrinking(60, save=save, read={"shrink": False})}
    project.write(shrinking(60, save=save), whole).run()
    ours, full = (Image.open(next((project / f"out/{name}/images").iterdir())) for name in ("job", "whole"))
    assert (ours.size, ours.info["dpi"]) == (full.size, pytest.approx(full.info["dpi"], rel=0.01))
    assert 0 < np.abs(np.array(ours, int) - np.array(full)).mean() < 2


def test_shrink_warns_if_the_chain_does_not_start_by_resizing(project):
    project.add_images("in/a.jpg")
    assert "shrink has no effect" in project.write(shrinking(8, chain=["grayscale"])).run().stderr
