"""`codec: gpu`. The tests that need nvJPEG are skipped without a GPU."""

import os

import numpy as np
import pytest
from harness import ROOT, contents, devices, image_job
from PIL import Image, ImageCms

needs_gpu = pytest.mark.skipif("gpu" not in devices(), reason="nvJPEG needs a GPU")


def photo():
    return Image.open(ROOT / "data/scenes/spheres.png").crop((3, 5, 470, 316))


def both_codecs(project, **save):
    return project.write(*({"name": codec, **image_job(codec=codec, save=save)} for codec in ("cpu", "gpu")))


def codecs(project):
    return {
        entry["item"]: entry["codec"] for entry in project.manifest("out/gpu")["outputs"] if "item" in entry
    }


def test_without_a_gpu_the_cpu_codec_is_used_and_named(project):
    photo().save(project / "in/a.jpg")
    assert "using the CPU codec in place of nvJPEG" in both_codecs(project).run("--device=cpu").stderr
    assert codecs(project) == {"a.jpg": "cpu"}
    assert contents(project / "out/gpu/images") == contents(project / "out/cpu/images")
    assert project.call("verify", "out/gpu", "--rerun").stdout == "out/gpu: ok\n"


@needs_gpu
def test_nvjpeg_gives_the_cpu_codecs_picture_and_metadata(project):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif.update({0x10F: "Kiln Optics", 0x112: orientation})
        photo().save(
            project / f"in/{orientation}.jpg",
            quality=92,
            subsampling=orientation % 3,
            exif=exif,
            icc_profile=profile,
        )
    photo().convert("L").save(project / "in/gray.jpg")
    both_codecs(project).run()
    assert set(codecs(project).values()) == {"gpu"}
    for name in codecs(project):
        cpu, gpu = (Image.open(project / f"out/{codec}/images/{name}") for codec in ("cpu", "gpu"))
        assert (gpu.size, gpu.mode, gpu.info, gpu.layer) == (cpu.size, cpu.mode, cpu.info, cpu.layer)
        assert np.abs(np.array(gpu, int) - np.array(cpu)).mean() < 1.5
    assert project.call("verify", "out/gpu", "--rerun").stdout == "out/gpu: ok\n"
    assert project.call("verify", "out/gpu", "--rerun", "--device=cpu").stdout.count("not comparable") == 9


@needs_gpu
def test_what_nvjpeg_cannot_take_goes_to_the_cpu_codec(project):
    for name in ("plain.jpg", "half.jpg", "other.png"):
        photo().save(project / f"in/{name}")
    photo().convert("CMYK").save(project / "in/cmyk.jpg")
    photo().save(project / "in/rgb.jpg", keep_rgb=True)
    os.truncate(project / "in/half.jpg", 3000)
    assert "nvJPEG cannot take this file" in both_codecs(project, format="png").run(code=1).stderr
    assert codecs(project) == {"plain.jpg": "gpu", "cmyk.jpg": "cpu", "rgb.jpg": "cpu", "other.png": "cpu"}
    assert [failure["item"] for failure in project.manifest("out/gpu")["failures"]] == ["half.jpg"]
