"""Images at the limits of their formats, and of the system."""

import os
import re
import struct

import numpy as np
import pytest
import tifffile
from exr import write_exr
from harness import capped, contents, image_job
from images import FORMATS, convert, noise, result
from PIL import Image, ImageCms, PngImagePlugin

SEGMENT = 65_533
PROFILE_SEGMENT = SEGMENT - 14
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
DESCRIPTION, MAKE, MODEL, ARTIST, COPYRIGHT = 0x10E, 0x10F, 0x110, 0x13B, 0x8298


def failures(project):
    return {os.path.basename(entry["path"]): entry["error"] for entry in project.manifest()["failures"]}


@pytest.mark.parametrize(
    "name,side",
    [("jpeg", 65_500), ("webp", 16_383)] + [(name, 65_535) for name in ("png", "gif", "bmp", "pnm")],
)
def test_a_side_too_long_for_the_format_fails_alone(project, name, side):
    for stem, shape in {"fits": (1, side), "wide": (1, side + 1), "tall": (side + 1, 1)}.items():
        Image.fromarray(noise(shape)).save(project / f"in/{stem}.tif")
    convert(project, format=name, code=1)
    assert failures(project).keys() == {"wide.tif", "tall.tif"}
    for error in failures(project).values():
        assert f"{name} cannot hold a side longer than {side}" in error and "save it as tiff" in error
    (saved,) = (project.out / "images").iterdir()
    assert saved.stem == "fits" and Image.open(saved).size == (side, 1)


@pytest.mark.parametrize("name", ["tiff", "exr"])
def test_the_roomiest_formats_have_a_longest_side_too(project, name):
    for stem, width in (("fits", 1 << 20), ("wide", (1 << 20) + 1)):
        write_exr(project / f"in/{stem}.exr", {"Y": np.zeros((1, width), np.float16)})
    convert(project, format=name, code=1)
    assert failures(project).keys() == {"wide.exr"}
    assert re.fullmatch(
        rf"{name} cannot hold a side longer than 1048576.*crop it", failures(project)["wide.exr"]
    )


def test_more_pixels_than_the_gif_encoder_can_count_fail_alone(project):
    Image.new("L", (4200, 4200)).save(project / "in/large.png")
    project.add_images("in/small.png")
    convert(project, format="gif", code=1)
    assert "gif cannot hold more than 16909320 pixels" in failures(project)["large.png"]
    assert os.listdir(project.out / "images") == ["small.gif"]


@pytest.mark.parametrize("name", ["gif", "webp", "exr"])
def test_pages_of_different_sizes_fail_where_they_cannot_be_held(project, name):
    Image.new("L", (20, 20)).save(
        project / "in/a.tif", save_all=True, append_images=[Image.new("L", (300, 300))]
    )
    assert f"its pages differ in size, which {name} cannot hold" in convert(project, format=name, code=1)


def jpeg_with(project, texts):
    """The JPEG that is made of a PNG with these texts, and the log."""
    info = PngImagePlugin.PngInfo()
    for key, text in {"Make": "Kiln Optics", **texts}.items():
        info.add_text(key, text.encode())
    Image.fromarray(noise((16, 24, 3))).save(project / "in/a.png", pnginfo=info)
    log = convert(project, format="jpeg")
    saved = result(project, "a.jpg")
    saved.load()
    assert saved.getexif()[MAKE] == "Kiln Optics"
    return saved, log


def test_a_description_too_long_for_exif_becomes_the_comment(project):
    saved, _ = jpeg_with(project, {"Description": "x" * 60_000})
    room = 60_000 + SEGMENT - max(len(body) for _, body in saved.applist) - 1
    assert jpeg_with(project, {"Description": "x" * room})[0].getexif()[DESCRIPTION] == "x" * room
    saved, log = jpeg_with(project, {"Description": "€" * 70_000})
    assert b"".join(body for name, body in saved.applist if name == "COM").decode() == "€" * 70_000
    assert "warning" not in log


def test_of_texts_that_overflow_exif_together_the_longest_give_way(project):
    lengths = {"Model": 30_000, "Author": 29_000, "Copyright": 28_000}
    saved, log = jpeg_with(project, {key: "x" * length for key, length in lengths.items()})
    assert re.findall(r"64 KB of Exif; tag (\d+) is dropped", log) == [str(MODEL)]
    assert [len(saved.getexif()[tag]) for tag in (ARTIST, COPYRIGHT)] == [29_000, 28_000]


def test_xmp_overflows_without_harm_to_exif(project):
    saved, log = jpeg_with(project, {"XML:com.adobe.xmp": f"<a>{'x' * 70_000}</a>", "Model": "m" * 50_000})
    assert "more than 64 KB of XMP" in log and len(saved.getexif()[MODEL]) == 50_000


def profile_of(size):
    return struct.pack(">I", size) + SRGB[4:] + noise(size - len(SRGB)).tobytes()


def add_with_profile(project, name, profile):
    Image.fromarray(noise((8, 8, 3))).save(project / f"in/{name}.tif", icc_profile=profile)


@pytest.mark.parametrize("name", ["jpeg", "png", "tiff", "webp"])
def test_a_long_colour_profile_is_kept(project, name):
    add_with_profile(project, "a", profile_of(200_000))
    assert "warning" not in convert(project, format=name)
    (saved,) = (project.out / "images").iterdir()
    assert Image.open(saved).info["icc_profile"] == profile_of(200_000)


def test_a_profile_that_the_format_cannot_hold_is_dropped(project):
    most = 255 * PROFILE_SEGMENT
    for name, size in (("fits", most), ("huge", most + 1)):
        add_with_profile(project, name, profile_of(size))
    assert "huge.tif: jpeg cannot hold a colour profile" in convert(project, format="jpeg")
    assert result(project, "fits.jpg").info["icc_profile"] == profile_of(most)
    assert "icc_profile" not in result(project, "huge.jpg").info
    for name, profile in (("fits", profile_of(1000)[:300]), ("huge", profile_of(1001))):
        add_with_profile(project, name, profile)
    assert "png cannot hold a colour profile whose length is wrong" in convert(project, format="png")
    assert not any("icc_profile" in result(project, name).info for name in ("fits.png", "huge.png"))


@pytest.mark.parametrize("name", ["png", "tiff", "webp", "exr"])
def test_other_formats_keep_a_long_description(project, name):
    text = noise(100_000).tobytes().hex()
    tifffile.imwrite(project / "in/a.tif", noise((8, 8, 3)), description=text, metadata=None)
    assert "warning" not in convert(project, format=name)
    (saved,) = (project.out / "images").iterdir()
    assert text.encode() in saved.read_bytes()


@pytest.mark.parametrize("name", FORMATS)
def test_too_few_descriptors_are_never_taken_for_damage(project, name):
    project.add_images(*(f"in/{end}.{end}" for end in ("png", "jpg", "webp", "bmp", "gif", "ppm", "tga")))
    exif = Image.Exif()
    exif[0x8769] = {0x829A: 0.5}
    Image.fromarray(noise((24, 32, 3))).save(project / "in/exif.jpg", exif=exif)
    mask = Image.fromarray(noise((24, 32)) > 127)
    more = [mask, mask] if name in ("tiff", "exr", "webp") else []
    mask.save(project / "in/masks.tif", save_all=True, append_images=more)
    project.write(image_job(inputs="in/*", save={"format": name})).run("--device=cpu", "--out=whole")
    refusals = 0
    for limit in range(4, 20):
        arguments = ("--device=cpu", "--threads=1", f"--out={limit}")
        run = project.run(*arguments, preexec_fn=capped(RLIMIT_NOFILE=limit), code=None)
        errors = [line for line in run.stderr.splitlines() if re.search(r"error: .*in/", line)]
        assert all("Too many open files" in line for line in errors), run.stderr
        refusals += len(errors)
        saved = contents(project / f"{limit}/job/images")
        assert saved.items() <= contents(project / "whole/job/images").items()
        if run.returncode == 0:
            break
    assert refusals and run.returncode == 0
