"""Image files as people have them, made and read back by Pillow, tifffile and a small OpenEXR writer."""

import os
import re
import struct
import zlib

import numpy as np
import pytest
import tifffile
from exr import read_exr, write_exr
from harness import capped, contents, image_job, most_of
from images import FORMATS, UNCHANGED, convert, noise, png_chunk, result
from PIL import Image, ImageCms, ImageOps, ImageSequence


@pytest.mark.parametrize("chain", [[], UNCHANGED])
def test_lossless_files_keep_their_samples(project, chain):
    rgba = noise((9, 14, 4))
    rgba[0, :2] = [(200, 100, 50, 3), (9, 8, 7, 0)]
    pictures = {
        "rgba.PNG": rgba,
        "gray-alpha.png": rgba[..., 2:],
        "deep.png": noise((9, 14), np.uint16),
        "rgba.webp": rgba,
        "rgba.tif": rgba,
        "rgb.bmp": rgba[..., :3],
        "rgb.ppm": rgba[..., :3],
        "gray.pgm": rgba[..., 0],
        "caf\udce9.png": rgba,
    }
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(project / f"in/{name}", lossless=True, exact=True)
    assert "warning" not in convert(project, chain)
    for name, pixels in pictures.items():
        assert np.array_equal(result(project, name), pixels), name
    assert f"{len(pictures)} already done" in project.run().stderr


def test_every_tiff_type_is_copied_and_filtered_in_its_own_type(project):
    types = ["int8", "uint16", "int16", "uint32", "int32", "float16", "float32", "float64"]
    for name in types:
        tifffile.imwrite(project / f"in/{name}.tif", noise((5, 7), np.dtype(name).type))
    five = noise((5, 7, 5), np.uint16)
    tifffile.imwrite(project / "in/five.tif", five, photometric="minisblack", planarconfig="contig")
    for chain in ([], UNCHANGED):
        convert(project, chain)
        assert np.array_equal(tifffile.imread(project.out / "images/five.tif"), five)
        for name in types:
            before, after = (
                tifffile.imread(top / f"{name}.tif") for top in (project / "in", project.out / "images")
            )
            assert after.dtype == name
            np.testing.assert_allclose(after, before, rtol=1e-7 if chain and before.itemsize > 2 else 0)


def test_two_channel_tiffs_and_private_tags_read_back(project):
    pixels = noise((5, 7, 3))
    tifffile.imwrite(project / "in/a.tif", pixels, extratags=[(65100, "s", 0, "private", True)])
    convert(project, [{"channels": {"order": [0, 1]}}])
    os.replace(project.out / "images/a.tif", project / "in/a.tif")
    convert(project, UNCHANGED)
    assert np.array_equal(tifffile.imread(project.out / "images/a.tif"), pixels[..., :2])


def test_palettes_bits_and_cmyk_become_what_they_show(project):
    palette = Image.fromarray(np.array([[0, 1]], np.uint8))
    palette.putpalette([255, 0, 0, 0, 0, 255])
    palette.save(project / "in/palette.png", transparency=0)
    palette.save(project / "in/gif.gif", transparency=0)
    Image.fromarray(np.array([[True, False, True]])).save(project / "in/bits.tif")
    for name in ("in/cmyk.tif", "in/cmyk2.jpg"):
        Image.new("CMYK", (8, 8), (0, 255, 255, 0)).save(project / name, quality=100)
    convert(project, format="png")
    for name in ("palette.png", "gif.png"):
        assert np.array(result(project, name))[0, :, 3].tolist() == [0, 255]
        assert result(project, name).getpixel((1, 0)) == (0, 0, 255, 255)
    assert np.array(result(project, "bits.png")).tolist() == [[255, 0, 255]]
    assert result(project, "cmyk.png").getpixel((0, 0)) == (255, 0, 0)
    assert result(project, "cmyk2.png").getpixel((0, 0)) == (255, 0, 0)


@pytest.mark.parametrize("extension", ["jpg", "tif", "webp", "png"])
def test_orientation_is_applied_and_reset(project, extension):
    stored = {}
    for orientation in range(1, 9):
        image, path = Image.fromarray(noise((16, 24, 3))), project / f"in/{orientation}.{extension}"
        image.getexif()[0x112] = orientation
        image.save(path, exif=image.getexif(), lossless=True)
        # Debian 12's Pillow would turn a TIFF twice.
        stored[orientation] = image if extension == "tif" else Image.open(path)
    convert(project, format="tiff")
    for orientation in range(1, 9):
        upright = ImageOps.exif_transpose(stored[orientation])
        saved = result(project, f"{orientation}.tif")
        assert saved.getexif().get(0x112, 1) == 1
        assert np.abs(np.array(saved, int) - np.array(upright)).max() <= 1, orientation


@pytest.mark.parametrize(
    "name,extension", [("jpeg", "jpg"), ("png", "png"), ("tiff", "tif"), ("webp", "webp")]
)
def test_metadata_and_the_colour_profile_are_kept(project, name, extension):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif = Image.Exif()
    exif.update({0x10F: "Kiln Optics", 0x112: 6})
    Image.fromarray(noise((16, 24, 3))).save(project / "in/a.jpg", exif=exif, icc_profile=profile)
    convert(project, UNCHANGED, format=name)
    saved = result(project, f"a.{extension}")
    assert (saved.size, saved.getexif().get(0x112, 1)) == ((16, 24), 1)
    assert saved.info["icc_profile"] == profile
    assert "Kiln Optics" in (saved.getexif().get(0x10F), saved.info.get("Make"))
    assert ("colour profile" in convert(project, ["grayscale"], format=name)) == (name != "webp")


def test_a_lossy_file_is_not_encoded_again_for_nothing(project):
    project.add_images("in/a.jpg", "in/b.webp", "in/c.gif")
    convert(project)
    assert contents(project.out / "images") == contents(project / "in")
    convert(project, quality=20)
    assert (project.out / "images/a.jpg").stat().st_size < (project / "in/a.jpg").stat().st_size


def test_every_page_is_filtered_or_the_file_fails(project):
    stack = noise((5, 6, 7))
    tifffile.imwrite(project / "in/stack.tif", stack, photometric="minisblack")
    threshold = [{"threshold": {"level": 0.5}}]
    for name, extension in (("tiff", "tif"), ("webp", "webp"), ("gif", "gif")):
        convert(project, threshold, format=name)
        pages = [
            np.array(page.convert("L"))
            for page in ImageSequence.Iterator(result(project, f"stack.{extension}"))
        ]
        assert np.array_equal(np.array(pages) > 127, stack > 127), name
    assert "it has 5 pages, and png holds only one" in convert(project, format="png", code=1)
    convert(project, format="exr")
    os.replace(project.out / "images/stack.exr", project / "in/parts.exr")
    convert(project, format="tiff", depth="uint8")
    assert np.array_equal(
        [page.asarray() for page in tifffile.TiffFile(project.out / "images/parts.tif").pages], stack
    )


def test_what_a_format_cannot_hold_is_warned_of(project):
    tifffile.imwrite(project / "in/a.tif", np.full((8, 8, 4), 0x8080, np.uint16), extrasamples=["unassalpha"])
    log = convert(project, format="jpeg")
    assert "jpeg cannot hold alpha" in log and "cannot hold a depth of uint16" in log
    assert result(project, "a.jpg").getpixel((0, 0)) == (128, 128, 128)


def test_openexr_keeps_windows_channel_types_and_premultiplication(project):
    half = {
        name: np.full((4, 6), value, np.float16)
        for name, value in zip("RGBA", (0.5, 0.25, 0.125, 0.5), strict=True)
    }
    depth = np.full((4, 6), 1000.125, np.float32)
    write_exr(project / "in/a.exr", {**half, "Z": depth}, origin=(-2, -1), display=(0, 0, 1, 1))
    convert(project, [{"box_blur": {"radius": 1}}], compression="none")
    channels, data, display = read_exr(project.out / "images/a.exr")
    assert (data, display) == ((-2, -1, 3, 2), (0, 0, 1, 1))
    for name, values in {**half, "Z": depth}.items():
        assert channels[name].dtype == values.dtype and np.array_equal(channels[name], values)
    log = convert(project, format="png", depth="uint8")
    assert result(project, "a.png").getpixel((0, 0)) == (255, 128, 64, 128)
    assert "cannot hold extra channels" in log and "display window" in log


def absurd_png():
    header = struct.pack(">IIBBBBB", 900_000, 900_000, 16, 6, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + png_chunk(b"IHDR", header)
        + png_chunk(b"IDAT", zlib.compress(bytes(9)))
        + png_chunk(b"IEND", b"")
    )


def test_each_bad_file_fails_alone_with_its_cause(project):
    project.add_images("in/good.png")
    causes = {
        "empty.png": "the file is empty",
        "text.png": "not an image",
        "absurd.png": "absurd|memory|exceeds",
    }
    for name, data in zip(causes, (b"", b"hello, world", absurd_png()), strict=True):
        (project / f"in/{name}").write_bytes(data)
    for extension in ("jpg", "png", "tif", "webp", "bmp", "gif", "ppm"):
        project.add_images(f"in/half.{extension}", size=(200, 200, 3))
    write_exr(project / "in/half.exr", {"Y": noise((50, 50), np.float32)})
    with tifffile.TiffWriter(project / "in/half.stack.tif") as stack:
        for page in noise((4, 60, 60)):
            stack.write(page, contiguous=False)
    for path in (project / "in").glob("half.*"):
        os.truncate(path, path.stat().st_size // 2)
        causes[path.name] = "cannot decode it as"
    convert(project, ["sobel"], code=1)
    failures = {
        os.path.basename(failure["path"]): failure["error"] for failure in project.manifest()["failures"]
    }
    assert failures.keys() == causes.keys()
    for name, cause in causes.items():
        assert re.search(cause, failures[name]), failures[name]
    assert os.listdir(project.out / "images") == ["good.png"]


@pytest.mark.parametrize("name", FORMATS)
def test_an_output_cut_short_by_a_size_limit_fails(project, name):
    project.add_images("in/a.png", size=(300, 300, 3))
    project.write(image_job(save={"format": name})).run("--out=whole")
    (whole,) = (project / "whole/job/images").iterdir()
    for limit in (8000, whole.stat().st_size - 1):
        log = project.run(preexec_fn=capped(RLIMIT_FSIZE=limit), code=1).stderr
        assert "File too large" in log
        assert not list(project.out.glob("images/*"))
    project.run()
    assert contents(project.out) == contents(project / "whole/job")


def test_searches_take_what_the_patterns_say(project):
    project.add_images(
        "in/a.png", "in/B.JPG", "in/x/y/c.jpg", "in/x/.hidden.png", "in/rejects/d.jpg", "solo/scan[1].tif"
    )
    (project / "in/notes.txt").write_text("no image")
    (project / "in/x/loop").symlink_to(project / "in")
    (project / "empty").mkdir()

    def found(inputs, **more):
        project.write(image_job(inputs=inputs, **more)).run(
            f"--out=out/{len(list(project.folder.glob('out/*')))}"
        )
        newest = max(project.folder.glob("out/*"))
        return sorted(
            str(path.relative_to(newest / "job/images")) for path in newest.glob("job/images/**/*.*")
        )

    assert found("in") == ["B.JPG", "a.png", "rejects/d.jpg", "x/y/c.jpg"]
    assert found("in/**/*.jpg", exclude=["in/rejects/**"]) == ["B.JPG", "x/y/c.jpg"]
    assert found(["solo/scan[1].tif", "in/x/*/c.jpg", "empty"]) == ["scan[1].tif", "y/c.jpg"]
    assert found("empty") == []
    assert found(".", exclude="in") == ["solo/scan[1].tif"]


def test_inputs_that_would_share_an_output_are_both_named(project):
    project.add_images("in/a.jpg", "in/a.png")
    assert "in/a.jpg and in/a.png would both be saved as images/a.png" in convert(
        project, format="png", code=2
    )


def test_a_save_in_the_chain_passes_unrounded_values_on(project):
    project.add_images("in/a.png")
    blur = {"gaussian_blur": {"sigma": 2}}
    jobs = {"both": [blur, {"save": {"name": "blurred"}}, "sobel"], "first": [blur], "last": [blur, "sobel"]}
    project.write(*({"name": name, **image_job(chain=chain)} for name, chain in jobs.items())).run()
    assert contents(project / "out/both/blurred") == contents(project / "out/first/images")
    assert contents(project / "out/both/images") == contents(project / "out/last/images")


def test_an_image_beyond_the_texture_limits_is_still_filtered(project):
    tall = noise((70_000, 2))
    Image.fromarray(tall).save(project / "in/tall.tif")
    convert(project, [{"threshold": {"level": 0.5}}])
    assert np.array_equal(result(project, "tall.tif"), (tall > 127) * 255)


def test_memory_does_not_grow_with_pages_or_files(project):
    def peak(count):
        for number in range(count):
            tifffile.imwrite(project / f"in{count}/{number}.tif", noise((512, 512), np.uint16))
        tifffile.imwrite(
            project / f"in{count}/stack.tif", noise((count, 512, 512), np.uint16), photometric="minisblack"
        )
        process = project.write({"name": f"n{count}", **image_job(inputs=f"in{count}")}).start(
            "run", "job.yaml", "--threads=2"
        )
        return most_of(process, "VmHWM")

    assert peak(200) < peak(5) + 30_000  # kB; the stack alone takes 100,000
