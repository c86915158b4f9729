"""The ways in which formats store a picture and its pages, against what their specifications say."""

import io
import struct

import numpy as np
import pytest
import tifffile
from exr import read_exr, write_exr
from harness import image_job
from images import FLIP, convert, errors, noise, raw_tiff, result, saved, tiff
from PIL import Image, ImageCms, ImageOps, ImageSequence, features


def test_tiff_layouts_and_colour_models(project):
    rgb, deep, ramp = noise((37, 45, 3), np.uint16), noise((5, 7), np.uint16), np.arange(256, dtype=np.uint16)
    indices, table = noise((5, 7)), noise((3, 256), np.uint16)
    inks = np.array([[[0, 65535, 65535, 0], [0, 0, 0, 13107]]], np.uint16)
    cases = {
        "tiles": (rgb, {"tile": (16, 32), "byteorder": ">", "compression": "zlib", "predictor": True}, rgb),
        "planes": (rgb.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}, rgb),
        "white": (deep, {"photometric": "miniswhite"}, ~deep),
        "white-float": (np.float32([[0.25]]), {"photometric": "miniswhite"}, np.float32([[0.75]])),
        "gray-palette": (indices, {"colormap": np.tile(ramp * 256, (3, 1))}, indices),
        "deep-palette": (indices, {"colormap": table}, table.T[indices]),
        "inks": (inks, {"photometric": "separated"}, np.uint16([[[65535, 0, 0], [52428] * 3]])),
    }
    for name, (stored, options, _) in cases.items():
        tifffile.imwrite(project / f"in/{name}.tif", stored, metadata=None, **options)
    convert(project)
    for name, (_, _, shown) in cases.items():
        assert saved(project, f"{name}.tif").dtype == shown.dtype, name
        assert np.array_equal(saved(project, f"{name}.tif"), shown), name


def test_lab_gives_the_colours_of_littlecms(project):
    lab = np.array([[[128, 0, 0], [255, 0, 0], [140, 40, -30], [200, -20, 50]]]).astype(np.uint8)
    tifffile.imwrite(project / "in/a.tif", lab, photometric="cielab")
    spaces = ImageCms.createProfile("LAB"), ImageCms.createProfile("sRGB")
    shown = ImageCms.profileToProfile(Image.open(project / "in/a.tif"), *spaces, outputMode="RGB")
    convert(project)
    assert np.abs(saved(project, "a.tif").astype(int) - np.array(shown)).max() <= 2


def test_tiles_that_are_left_out_are_no_data(project):
    tiles = iter([np.ones((16, 16), np.int16), None])
    tags = [(42113, "s", 0, "-9999", True)]
    tifffile.imwrite(
        project / "in/a.tif", tiles, shape=(16, 32), dtype="int16", tile=(16, 16), extratags=tags
    )
    convert(project)
    assert saved(project, "a.tif")[3, 15:17].tolist() == [1, -9999]


def test_bands_stay_bands_and_outputs_need_no_further_codec(project):
    bands = noise((64, 64, 4), np.float32)
    tifffile.imwrite(project / "in/a.tif", bands, photometric="minisblack", planarconfig="contig")
    tifffile.imwrite(project / "in/b.tif", noise((300, 300), np.uint16))
    convert(project, FLIP, compression="zip")
    with tifffile.TiffFile(project.out / "images/a.tif") as file:
        assert (file.pages[0].photometric, file.pages[0].predictor) == (1, 1)
    with tifffile.TiffFile(project.out / "images/b.tif") as file:
        assert file.pages[0].predictor == 1  # ImageJ would show the differences
        lengths = file.pages[0].tags["StripByteCounts"]
        assert (lengths.count, lengths.dtype) == (2, 4)  # ImageJ cannot open two of 16 bits


def bmp(pixels, masks=b"", size=None, bits=32, encoding=0):
    size, encoding = size or (len(pixels) // 4, 1), encoding or 3 * bool(masks and bits > 8)
    header = struct.pack("<IiiHHIIiiII", 40, *size, 1, bits, encoding, 0, 0, 0, 0, 0)
    return b"BM" + struct.pack("<IHHI", 0, 0, 0, 54 + len(masks)) + header + masks + pixels


def test_bmp_runs_and_short_pixels(project):
    grays = b"".join(bytes([10 * index] * 4) for index in range(16))
    runs4 = b"\3\x12\0\0" + b"\0\3\x34\x50\0\0" + b"\0\2\2\0\1\x60\0\1"
    files = {
        "runs4": (bmp(runs4, grays, (3, 3), 4, 2), [[0, 0, 60], [30, 40, 50], [10, 20, 10]]),
        "runs8": (bmp(b"\0\3\1\2\3\0\0\0\3\7", grays, (3, 2), 8, 1), [[70] * 3, [10, 20, 30]]),
        "top-down": (bmp(b"\x12\0\0\0\x34\0\0\0", grays, (2, -2), 4), [[10, 20], [30, 40]]),
        "555": (bmp(b"\x10\x7c\0\0", b"", (1, 1), 16), [[[255, 0, 132]]]),
        "565": (bmp(b"\xe0\7\0\0", struct.pack("<3I", 0xF800, 0x7E0, 0x1F), (1, 1), 16), [[[0, 255, 0]]]),
        "cut": (bmp(runs4[:7], grays, (3, 3), 4, 2), None),
    }
    for name, (data, _) in files.items():
        (project / f"in/{name}.bmp").write_bytes(data)
    convert(project, format="tiff", code=1)
    assert "cut short" in errors(project)["cut.bmp"]
    for name, (_, rows) in list(files.items())[:-1]:
        assert saved(project, f"{name}.tif").tolist() == rows, name


def test_bmp_holds_alpha_and_a_profile(project):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(noise((5, 7, 4))).save(project / "in/a.png", icc_profile=profile)
    convert(project, format="bmp")
    assert np.array_equal(result(project, "a.bmp"), noise((5, 7, 4)))
    (project / "in/a.png").unlink()
    (project.out / "images/a.bmp").rename(project / "in/a.bmp")
    convert(project, format="png")
    assert result(project, "a.png").info["icc_profile"] == profile


def test_unused_bytes_masks_and_greatest_values(project):
    files = {
        "unused.bmp": (bmp(b"\3\2\1\0"), [[1, 2, 3, 255]]),
        "alpha.bmp": (bmp(b"\3\2\1\0\3\2\1\7"), [[1, 2, 3, 0], [1, 2, 3, 7]]),
        "masks.bmp": (bmp(b"\7\3\2\1", struct.pack("<3I", 255 << 24, 255 << 16, 255 << 8)), [[1, 2, 3, 255]]),
        "text.pgm": (b"P2 # a note\n3 1\n100\n0 50 100", [0, 128, 255]),
        "ten.pgm": (b"P5 2 1 1023\n\3\xff\1\x55", [65535, 21845]),
    }
    for name, (data, _) in files.items():
        (project / f"in/{name}").write_bytes(data)
    convert(project, format="tiff")
    for name, (_, row) in files.items():
        assert saved(project, name[:-3] + "tif")[0].tolist() == row, name


def test_jpeg_oddities_that_cost_no_pixel_are_read(project):
    data = io.BytesIO()
    Image.fromarray(noise((32, 32, 3))).save(data, "jpeg")
    shown, data = np.array(Image.open(data)), data.getvalue()
    scan, tables = data.index(b"\xff\xda"), data.index(b"\xff\xdb")
    files = {
        "phone": data[: scan + 12] + b"\0" + data[scan + 13 :],
        "padded": data[:tables] + b"\0\0" + data[tables:],
        "unended": data[:-2],
        "cut": data[:-100],
    }
    for name, changed in files.items():
        (project / f"in/{name}.jpg").write_bytes(changed)
    convert(project, format="tiff", code=1)
    assert errors(project).keys() == {"cut.jpg"}
    for name in ("phone", "padded", "unended"):
        assert np.array_equal(saved(project, f"{name}.tif"), shown)


@pytest.mark.skipif("avif" not in features.get_supported(), reason="this Pillow writes no AVIF")
def test_avif_keeps_its_profile_and_an_animated_one_is_refused(project):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red, blue = (Image.new("RGB", (16, 8), colour) for colour in ("red", "blue"))
    red.save(project / "in/a.avif", icc_profile=profile)
    red.save(project / "in/b.avif", save_all=True, append_images=[blue])
    convert(project, format="png", code=1)
    assert result(project, "a.png").info["icc_profile"] == profile
    assert np.abs(np.array(result(project, "a.png"), int) - np.array(red)).max() <= 3
    assert "animated" in errors(project)["b.avif"]


def test_light_at_alpha_0_is_filtered_and_none_is_made_up(project):
    colour = np.float32([[0.25, 0]])
    write_exr(project / "in/a.exr", {"R": colour, "G": colour, "B": colour, "A": 0 * colour})
    convert(project, [{"linear": {"gain": 2, "offset": 0.125}}, *FLIP], compression="none")
    channels, *_ = read_exr(project.out / "images/a.exr")
    assert channels["R"].tolist() == [[0, 0.625]] and channels["A"].tobytes() == bytes(8)


def test_moving_keeps_wide_samples_exactly(project):
    pictures = {name: noise((5, 7), np.dtype(name).type) for name in ("int32", "uint32", "float64")}
    for name, pixels in pictures.items():
        tifffile.imwrite(project / f"in/{name}.tif", pixels)
    crop, pad = {"crop": {"x": 1, "y": 0, "width": 4, "height": 7}}, {"pad": {"left": 2, "border": "zero"}}
    convert(project, [*FLIP, {"rotate": {"degrees": 90}}, crop, pad])
    for name, pixels in pictures.items():
        moved = np.pad(np.rot90(pixels[:, ::-1], -1)[:, 1:], ((0, 0), (2, 0)))
        assert np.array_equal(saved(project, f"{name}.tif"), moved)


def test_ids_beside_colours_stay_exact_unless_they_are_mixed(project):
    ids, other, gray = noise((8, 6), np.uint32), noise((6, 8), np.uint32).T.copy(), noise((8, 6), np.float16)
    write_exr(project / "in/a.exr", {"Y": gray, "id": ids, "part": other})
    chain = [*FLIP, {"linear": {"gain": 2}}, {"resize": {"scale": 0.5, "extras": "nearest"}}]
    convert(project, chain, compression="none")
    channels, *_ = read_exr(project.out / "images/a.exr")
    assert channels["Y"].dtype == np.float16
    assert np.array_equal(channels["id"], ids[1::2, -2::-2])
    assert np.array_equal(channels["part"], other[1::2, -2::-2])
    convert(project, [{"box_blur": {"radius": 1}}], compression="none")
    channels, *_ = read_exr(project.out / "images/a.exr")
    assert channels["id"][1, 1] == pytest.approx(ids[:3, :3].mean(), rel=1e-6)
    assert "fractions of 2^32" in convert(project, format="tiff")


@pytest.mark.parametrize("extension", ["png", "gif"])
def test_frames_are_composed_as_the_animation_says(project, extension):
    frames = []
    for step in range(4):
        frames.append(Image.new("RGBA", (12, 9)))
        frames[-1].paste((255, 60 * step, 0, 255), (2 * step, step, 2 * step + 4, step + 4))
    options = {"disposal": [0, 1, 2, 0], "blend": 1} if extension == "png" else {"disposal": [1, 2, 1, 1]}
    frames[0].save(project / f"in/a.{extension}", save_all=True, append_images=frames[1:], **options)

    def composed(animation):
        return np.stack([np.array(frame.convert("RGBA")) for frame in ImageSequence.Iterator(animation)])

    shown = composed(Image.open(project / f"in/a.{extension}"))
    # Where browsers clear a frame, Pillow may paint it black.
    shown[(shown[..., 3] == 0) | (shown[..., 0] == 0)] = 0
    convert(project, format="tiff")
    assert np.array_equal(saved(project, "a.tif"), shown)
    convert(project, FLIP)
    again = composed(result(project, f"a.{extension}"))
    assert np.array_equal(again * (again[..., 3:] > 0), shown[:, :, ::-1])


def test_planes_behind_one_directory_are_all_filtered(project):
    stack = noise((6, 16, 20), np.uint16)
    tifffile.imwrite(project / "in/a.tif", stack, imagej=True, truncate=True, byteorder=">")
    tifffile.imwrite(project / "in/b.tif", stack, truncate=True)
    (project / "in/cut.tif").write_bytes((project / "in/a.tif").read_bytes()[:-700])
    convert(project, FLIP, code=1)
    assert "cut short after plane 4" in errors(project)["cut.tif"]
    for name in ("a.tif", "b.tif"):
        assert np.array_equal(saved(project, name), stack[..., ::-1])


def test_levels_previews_and_masks_are_no_planes(project):
    full = noise((2, 32, 48))
    with tifffile.TiffWriter(project / "in/below.tif") as file:
        file.write(full, subifds=1, tile=(16, 16))
        file.write(full[:, ::2, ::2], subfiletype=1, tile=(16, 16))
    with tifffile.TiffWriter(project / "in/after.tif") as file:
        file.write(full[0, ::8, ::8], subfiletype=1, metadata=None)
        file.write(full[0], metadata=None, resolution=(4, 4), resolutionunit=3)
        file.write(full[0] > 9, subfiletype=4, photometric=4, metadata=None)
        file.write(full[0, ::2, ::2], subfiletype=1, metadata=None)
    for level, step in enumerate((1, 2)):
        project.write(image_job(chain=[], read={"level": level})).run("--force")
        assert np.array_equal(saved(project, "below.tif"), full[:, ::step, ::step])
        assert np.array_equal(saved(project, "after.tif"), full[0, ::step, ::step])
        assert tifffile.TiffFile(project.out / "images/after.tif").pages[0].resolution == (4 / step,) * 2
    log = project.write(image_job(read={"level": 2})).run("--force", code=1).stderr
    assert "read.level is 2, and it has 2 levels" in log


def test_what_cannot_be_read_rightly_is_refused_with_its_cause(project):
    with tifffile.TiffWriter(project / "in/raw.tif") as file:
        file.write(noise((8, 8, 3)), subfiletype=1, subifds=1)
        file.write(noise((32, 32), np.uint16), photometric="cfa")
    tifffile.imwrite(project / "in/complex.tif", np.ones((4, 4), np.complex64))
    tifffile.imwrite(project / "in/long.tif", np.ones((4, 4), np.int64))
    convert(project, code=1)
    causes = {"raw.tif": "raw file", "complex.tif": "complex numbers", "long.tif": "whole numbers of 64 bits"}
    assert all(cause in errors(project)[name] for name, cause in causes.items())


def test_indices_keep_their_palette_while_they_are_only_moved(project):
    picture = Image.fromarray(noise((5, 7)))
    picture.putpalette(noise(768).tobytes())
    for extension in ("png", "gif", "tif", "bmp"):
        picture.save(project / f"in/a.{extension}", optimize=False)
    project.write(image_job(chain=FLIP, read={"palette": "indices"})).run()
    for extension in ("png", "gif", "tif", "bmp"):
        moved = result(project, f"a.{extension}")
        assert np.array_equal(moved, np.array(picture)[:, ::-1])
        assert moved.getpalette() == picture.getpalette()


def test_counts_that_a_whole_depth_would_clip_are_counted(project):
    tifffile.imwrite(project / "in/a.tif", np.float32([[0.5, 300, 4000, -2]]))
    assert "3 of 4 samples lie beyond black or white" in convert(project, depth="uint16")


def test_resize_and_pad_to_a_size(project):
    ids = noise((8, 8), np.float32)
    write_exr(project / "in/a.exr", {"Y": np.ones((8, 8), np.float32), "id": ids})
    grow = {"resize": {"width": 20, "enlarge": False}}
    halve = {"resize": {"scale": 0.5, "extras": "nearest"}}
    convert(project, [grow, halve, {"pad": {"width": 7, "height": 3, "value": 0.25}}], compression="none")
    channels, *_ = read_exr(project.out / "images/a.exr")
    assert np.array_equal(channels["id"], np.pad(ids[1::2, 1::2], ((0, 0), (1, 2))))
    np.testing.assert_allclose(channels["Y"][0], [0.25, 1, 1, 1, 1, 0.25, 0.25], rtol=1e-6)


def test_a_tiff_that_lists_too_few_strips_is_refused(project):
    (project / "in/a.tif").write_bytes(raw_tiff(bytes(range(16)), (4, 4), tags={278: (3, 1, b"\2\0")}))
    convert(project, code=1)
    assert "lists only 1 of its 2 strips" in errors(project)["a.tif"]


def test_a_progressive_jpeg_may_lack_its_end_mark_but_no_scan(project):
    data = io.BytesIO()
    Image.fromarray(noise((32, 32, 3))).save(data, "jpeg", progressive=True)
    shown, data = np.array(Image.open(data)), data.getvalue()
    files = {"unended": data[:-2], "cut": data[:-20], "coarse": data[: data.rindex(b"\xff\xc4")]}
    for name, changed in files.items():
        (project / f"in/{name}.jpg").write_bytes(changed)
    convert(project, format="tiff", code=1)
    assert errors(project).keys() == {"cut.jpg", "coarse.jpg"}
    assert np.array_equal(saved(project, "unended.tif"), shown)


def test_bitmaps_and_pam(project):
    def pam(depth, greatest, meaning):
        lines = f"DEPTH {depth}\nMAXVAL {greatest}\nTUPLTYPE {meaning}"
        return f"P7\nWIDTH 1\n# a note\nHEIGHT 1\n{lines}\nENDHDR\n".encode()

    bits = [[0, 255, 0], [255, 255, 0]]
    files = {
        "packed": (b"P1\n3 2\n101\n001", bits),
        "spaced": (b"P1 3 2 1 0 1 # a note\n0 0 1\n", bits),
        "binary": (b"P4 3 2\n\xa0\x3f", bits),
        "white": (pam(1, 1, "BLACKANDWHITE") + b"\1", [[255]]),
        "alpha": (pam(4, 255, "RGB_ALPHA") + b"\n\2\3\4", [[[10, 2, 3, 4]]]),
        "deep": (pam(2, 65535, "GRAYSCALE_ALPHA") + b"\1\0\0\2", [[[256, 2]]]),
    }
    for name, (data, _) in files.items():
        (project / f"in/{name}.pnm").write_bytes(data)
    (project / "in/cut.pnm").write_bytes(b"P1 3 2 1 0 1 0 0")
    convert(project, format="tiff", code=1)
    assert errors(project).keys() == {"cut.pnm"}
    for name, (_, rows) in files.items():
        assert saved(project, f"{name}.tif").tolist() == rows, name
    assert tiff(project, "alpha.tif").pages[0].extrasamples == (2,)


@pytest.mark.skipif("avif" not in features.get_supported(), reason="this Pillow writes no AVIF")
def test_gray_and_turned_avif(project):
    ramp = Image.fromarray(np.tile(np.arange(256, dtype=np.uint8), (8, 1)))
    for span in ("limited", "full"):
        ramp.save(project / f"in/{span}.avif", subsampling="4:0:0", range=span, quality=100, speed=10)
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[274] = orientation
        Image.fromarray(noise((17, 23, 3))).save(project / f"in/{orientation}.avif", exif=exif, speed=10)
    convert(project, format="tiff")
    for span in ("limited", "full"):
        np.testing.assert_allclose(saved(project, f"{span}.tif").astype(int), np.array(ramp), atol=1)
    for orientation in range(2, 9):
        stored = Image.fromarray(saved(project, "1.tif"))
        stored.getexif()[274] = orientation
        assert np.array_equal(saved(project, f"{orientation}.tif"), ImageOps.exif_transpose(stored))


def test_a_gif_grows_to_hold_its_frames(project):
    data = io.BytesIO()
    Image.fromarray(noise((5, 7))).save(data, "gif")
    (project / "in/a.gif").write_bytes(data.getvalue()[:6] + struct.pack("<2H", 3, 0) + data.getvalue()[10:])
    convert(project, format="tiff")
    assert np.array_equal(saved(project, "a.tif")[..., 0], noise((5, 7)))


def test_a_resize_that_only_moves_keeps_wide_samples(project):
    ids, doubles = noise((6, 8), np.uint32), noise((3, 4), np.float64)
    write_exr(project / "in/a.exr", {"id": ids, "part": ~ids})
    tifffile.imwrite(project / "in/b.tif", doubles)
    convert(project, [{"resize": {"width": 4, "enlarge": False, "extras": "nearest"}}], compression="none")
    channels, *_ = read_exr(project.out / "images/a.exr")
    assert np.array_equal([channels["id"], ~channels["part"]], [ids[1::2, 1::2]] * 2)
    assert np.array_equal(saved(project, "b.tif"), doubles)
