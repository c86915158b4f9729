"""Metadata is kept, made true, or dropped with a warning. Pillow and tifffile read it back."""

import io
import re
import struct

import numpy as np
import pytest
import tifffile
from exr import MAGIC, header_and_rows, write_exr
from harness import contents, devices, image_job
from images import FLIP, HALVE, convert, errors, noise, png_chunk, result, saved, tiff
from PIL import Image, ImageCms, ImageSequence, PngImagePlugin

PHOTO, GPS = 0x8769, 0x8825
XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:tiff="t" xmlns:lab="l" tiff:Orientation="6"><lab:Sample>17</lab:Sample>'
    b"</rdf:Description></rdf:RDF></x:xmpmeta>"
)
NO_DATA = (42113, "s", 0, "-9999", True)


def add_photo(project):
    exif = Image.Exif()
    exif.update({271: "Kiln Optics", 274: 6, 282: 300.0, 283: 100.0, 296: 2})
    exif[PHOTO] = {
        42033: "SN1",
        37510: b"ASCII\0\0\0hello",
        33434: 0.004,
        40962: 24,
        40963: 16,
        37500: b"x" * 9,
    }
    exif[GPS] = {1: "N", 2: (10.0, 20.0, 30.5)}
    data = io.BytesIO()
    Image.fromarray(noise((16, 24, 3))).save(data, "jpeg", exif=exif)
    body = b"http://ns.adobe.com/xap/1.0/\0" + XMP
    segment = b"\xff\xe1" + struct.pack(">H", len(body) + 2) + body
    (project / "in/a.jpg").write_bytes(b"\xff\xd8" + segment + data.getvalue()[2:])


@pytest.mark.parametrize("name", ["jpeg", "png", "tiff", "webp"])
def test_exif_gps_and_xmp_are_true_of_the_result(project, name):
    add_photo(project)
    assert "maker's own Exif note" in convert(project, HALVE, format=name)
    (path,) = (project.out / "images").iterdir()
    picture = Image.open(path)
    exif = picture.getexif()
    assert (exif[271], exif.get(274, 1), exif[282], exif[283]) == ("Kiln Optics", 1, 50, 150)
    photo = exif.get_ifd(PHOTO)
    assert (photo[42033], photo[37510], float(photo[33434])) == ("SN1", b"ASCII\0\0\0hello", 0.004)
    assert (photo[40962], photo[40963]) == picture.size == (8, 12)
    assert exif.get_ifd(GPS)[2] == (10, 20, 30.5)
    assert b"<lab:Sample>17<" in path.read_bytes() and b"tiff:Orientation" not in path.read_bytes()


def test_metadata_can_be_left_out_and_its_loss_is_warned_of(project):
    add_photo(project)
    assert "bmp cannot hold Exif" in convert(project, format="bmp")
    convert(project, metadata="none")
    assert not re.search(b"Kiln|SN1|Sample", (project.out / "images/a.jpg").read_bytes())


def colour_chunks(path):
    return dict(re.findall(rb"(sRGB|gAMA|cHRM|cICP|iCCP)(.)", path.read_bytes(), re.DOTALL))


def add_png(project, name, *chunks):
    """Pillow would leave out the chunks that it does not know."""
    path, header_end = project / f"in/{name}.png", 33
    Image.fromarray(noise((8, 8, 3))).save(path)
    plain = path.read_bytes()
    path.write_bytes(
        plain[:header_end] + b"".join(png_chunk(*chunk) for chunk in chunks) + plain[header_end:]
    )


ADOBE_RGB = (
    (b"gAMA", struct.pack(">I", 45471)),
    (b"cHRM", struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)),
)


def test_colour_tags_are_neither_lost_nor_made_up(project):
    for name, chunks in {"plain": [], "wide": ADOBE_RGB, "hdr": [(b"cICP", bytes([9, 16, 0, 1]))]}.items():
        add_png(project, name, *chunks)
    there_and_back = ["srgb_to_linear", "linear_to_srgb"]
    assert "warning" not in convert(project, there_and_back)
    for path in (project / "in").iterdir():
        assert colour_chunks(project.out / "images" / path.name) == colour_chunks(path)
    assert "hdr.png: jpeg cannot hold the tags of its colour space" in convert(project, format="jpeg")
    assert "icc_profile" not in result(project, "plain.jpg").info
    profile = ImageCms.ImageCmsProfile(io.BytesIO(result(project, "wide.jpg").info["icc_profile"])).profile
    assert profile.green_primary[0][1] == pytest.approx(0.6257, abs=2e-3)  # Adobe RGB's, adapted to D50


def test_the_srgb_filters_set_the_tags(project):
    write_exr(project / "in/a.exr", {"Y": np.full((2, 2), 0.18, np.float32)})
    convert(project, ["linear_to_srgb"], format="png", depth="uint8")
    assert result(project, "a.png").getpixel((0, 0)) == 118 and "srgb" in result(project, "a.png").info
    convert(project, format="png", depth="uint8")
    assert result(project, "a.png").info["gamma"] == 1


def test_convert_profile_agrees_with_pillow(project):
    add_png(project, "a", *ADOBE_RGB)
    convert(project, format="jpeg")
    (project.out / "images/a.jpg").rename(project / "wide/a.jpg")
    source = Image.open(project / "wide/a.jpg")
    (project / "wide.icc").write_bytes(source.info["icc_profile"])
    add_png(project, "a")
    spaces = str(project / "wide.icc"), ImageCms.createProfile("sRGB")
    for inputs, to, picture, order in (
        ("wide", "srgb", source, 1),
        ("in", "wide.icc", Image.open(project / "in/a.png"), -1),
    ):
        job = image_job(inputs=inputs, chain=[{"convert_profile": {"to": to}}], save={"format": "png"})
        project.write(job).run("--force")
        expected = ImageCms.profileToProfile(picture, *spaces[::order], flags=0x100)  # without its shortcuts
        assert np.abs(np.array(result(project, "a.png"), int) - np.array(expected)).max() <= 1
    assert result(project, "a.png").info["icc_profile"] == source.info["icc_profile"]
    assert "must come first" in convert(project, ["sobel", {"convert_profile": {"to": "srgb"}}], code=2)
    assert "as a colour profile" in convert(project, [{"convert_profile": {"to": "in/a.png"}}], code=2)


@pytest.mark.parametrize("name,loops", [("gif", (3, None)), ("webp", (4, 1)), ("png", (4, 1))])
def test_delays_and_loop_counts_are_kept(project, name, loops):
    first, *rest = (Image.new("RGB", (8, 8), colour) for colour in ("red", "lime", "blue"))
    for stem, options in (("again", {"loop": 3}), ("once", {})):
        first.save(
            project / f"in/{stem}.gif", save_all=True, append_images=rest, duration=[70, 300, 1500], **options
        )
    assert "warning" not in convert(project, FLIP, format=name)
    for stem, loop in zip(("again", "once"), loops, strict=True):
        picture = result(project, f"{stem}.{name}")
        assert picture.info.get("loop") == loop
        assert [frame.copy().info["duration"] for frame in ImageSequence.Iterator(picture)] == [70, 300, 1500]


@pytest.mark.parametrize("compression", ["none", "zip"])
def test_descriptions_tell_of_the_result(project, compression):
    stack = noise((3, 2, 32, 40), np.uint16)
    sizes = {"axes": "ZCYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 2}
    tifffile.imwrite(project / "in/ome.tif", stack, ome=True, metadata=sizes)
    tifffile.imwrite(
        project / "in/ij.tif",
        stack,
        imagej=True,
        resolution=(2, 0.5),
        metadata={"axes": "ZCYX", "unit": "um"},
    )
    tifffile.imwrite(project / "in/plain.tif", stack, metadata={"axes": "ZCYX", "well": "B2"})
    convert(project, [*HALVE, {"rotate": {"degrees": 90}}], depth="uint8", compression=compression)
    for name in ("ome.tif", "ij.tif", "plain.tif"):
        series = tiff(project, name).series[0]
        assert (series.axes, series.asarray().shape, series.dtype) == ("ZCYX", (3, 2, 20, 16), "uint8"), name
    told = dict(re.findall(r' (\w+)="(.*?)"', tiff(project, "ome.tif").ome_metadata))
    assert [told[key] for key in ("Type", "SizeX", "PhysicalSizeX", "PhysicalSizeY")] == [
        "uint8",
        "16",
        "4",
        "1",
    ]
    assert tiff(project, "ij.tif").pages[0].resolution == (0.25, 1)
    assert tiff(project, "ij.tif").imagej_metadata["unit"] == "um"
    assert tiff(project, "plain.tif").shaped_metadata[0]["well"] == "B2"


def add_map(project, heights, counts_from=1):
    keys = (1, 1, 0, 2, 1025, 0, 1, counts_from, 3072, 0, 1, 32633)
    tags = [(33550, "d", 3, (30, 20, 0), True), (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0), True)]
    tifffile.imwrite(project / "in/a.tif", heights, extratags=[*tags, (34735, "H", 12, keys, True), NO_DATA])


def place_of_peak(file, half):
    page = file.pages[0]
    weights = np.where(page.asarray() == -9999, 0, page.asarray())
    y, x = ((weights * at).sum() / weights.sum() + half for at in np.indices(page.shape))
    if 34264 in page.tags:
        return (np.reshape(page.tags[34264].value, (4, 4)) @ [x, y, 0, 1])[:2]
    return np.array(page.tags[33922].value[3:5]) + np.array(page.tags[33550].value[:2]) * [x, -y]


@pytest.mark.parametrize("counts_from,half", [(1, 0.5), (2, 0)])
def test_a_hill_keeps_its_place_on_the_map(project, counts_from, half):
    y, x = np.indices((40, 60))
    add_map(project, np.exp(-((x - 21) ** 2 + (y - 17) ** 2) / 18).astype(np.float32), counts_from)
    frame = [{"crop": {"x": 4, "y": 2, "width": 50, "height": 36}}, {"pad": {"left": 3, "top": 5}}]
    for chain in (
        [*frame, *HALVE],
        [*FLIP, {"rotate": {"degrees": 90}}],
        [{"rotate": {"degrees": 25}}, *HALVE],
    ):
        convert(project, chain)
        expected = place_of_peak(tifffile.TiffFile(project / "in/a.tif"), half)
        assert place_of_peak(tiff(project), half) == pytest.approx(expected, abs=0.5)
        assert tiff(project).geotiff_metadata["ProjectedCSTypeGeoKey"] == 32633


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_holes_get_no_weight_and_stay_holes(project, dtype):
    heights = np.full((16, 16), 500, dtype)
    heights[4:8, 6:12] = -9999
    add_map(project, heights)
    cases = [
        ({"gaussian_blur": {"sigma": 2}}, heights),
        ({"erode": {"radius": 1}}, heights),
        ({"linear": {"gain": 2}}, np.where(heights > 0, 1000, heights)),
        ({"resize": {"scale": 0.5, "filter": "linear"}}, heights[::2, ::2]),
    ]
    jobs = [{"name": f"n{at}", **image_job(chain=[step])} for at, (step, _) in enumerate(cases)]
    for device in devices():
        project.write(*jobs).run(f"--device={device}", f"--out={device}")
        assert contents(project / device) == contents(project / "cpu")
    for at, (_, expected) in enumerate(cases):
        page = tifffile.TiffFile(project / f"cpu/n{at}/images/a.tif").pages[0]
        np.testing.assert_allclose(page.asarray(), expected, rtol=1e-6)
        assert page.nodata == -9999
    assert "cannot hold its no-data value" in convert(project, depth="uint8")
    assert tiff(project).pages[0].nodata == 0


@pytest.mark.parametrize("order", "<>")
def test_imagej_keeps_its_labels_and_colour_tables(project, order):
    tables, labels = list(noise((2, 3, 256))), ["nuclei", "aktin µ"]
    extras = {"Labels": labels, "LUTs": tables, "Ranges": (0.0, 9.0, 1.0, 7.5), "ROI": b"Iout" + bytes(60)}
    tifffile.imwrite(project / "in/a.tif", noise((2, 8, 8)), imagej=True, byteorder=order, metadata=extras)
    convert(project)
    kept = tiff(project).imagej_metadata
    assert (kept["Labels"], tuple(kept["Ranges"]), kept["ROI"]) == (labels, extras["Ranges"], extras["ROI"])
    assert "regions and overlays no longer hold" in convert(project, HALVE)
    kept = tiff(project).imagej_metadata
    assert kept["Labels"] == labels and np.array_equal(kept["LUTs"], tables)
    assert not {"Ranges", "ROI"} & kept.keys()


TO_SRGB = [{"convert_profile": {"to": "srgb"}}]


def test_convert_profile_follows_colour_tags_or_refuses(project):
    add_png(project, "gamma", (b"gAMA", struct.pack(">I", 100000)))
    add_png(project, "codes", (b"cICP", bytes([1, 8, 0, 1])))
    add_png(project, "usual", (b"gAMA", struct.pack(">I", 45455)))
    add_png(project, "hdr", (b"cICP", bytes([9, 16, 0, 1])))
    convert(project, TO_SRGB, code=1)
    assert "colour tags name a space" in errors(project)["hdr.png"]
    light = noise((8, 8, 3)) / 255
    encoded = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    for name, expected in (("gamma", encoded), ("codes", encoded), ("usual", light)):
        np.testing.assert_allclose(result(project, f"{name}.png"), 255 * expected, atol=0.7)


def test_exif_and_xmp_name_no_former_colour_space(project):
    exif = Image.Exif()
    exif.update({531: 2, PHOTO: {40961: 65535, 37121: b"\1\2\3\0", 40965: {1: "R03"}}})
    xmp = XMP.replace(b'tiff:Orientation="6"', b'photoshop:ICCProfile="Wide" tiff:YCbCrPositioning="2"')
    info = PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", xmp.decode())
    Image.new("RGB", (4, 4)).save(project / "in/a.png", exif=exif, pnginfo=info)
    convert(project, TO_SRGB)
    picture = result(project, "a.png")
    exif, xmp = picture.getexif(), picture.info["XML:com.adobe.xmp"]
    assert (exif.get_ifd(PHOTO)[40961], exif.get_ifd(40965)[1]) == (1, "R98")
    assert 531 not in exif and 37121 not in exif.get_ifd(PHOTO)
    assert "lab:Sample" in xmp and "ICCProfile" not in xmp and "YCbCr" not in xmp
    convert(project, [*TO_SRGB, "srgb_to_linear"])
    assert result(project, "a.png").getexif().get_ifd(PHOTO)[40961] == 65535


def test_exr_gives_its_place_and_keeps_its_primaries(project):
    wide = struct.pack("<8f", 0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767)
    extra = [
        ("chromaticities", "chromaticities", wide),
        ("GPS:Latitude", "v3f", struct.pack("<3f", 10, 20, 30.5)),
        ("longitude", "float", struct.pack("<f", -7.25)),
    ]
    write_exr(project / "in/a.exr", dict.fromkeys("RGB", np.ones((2, 2), np.float32)), extra=extra)
    convert(project, format="jpeg")
    place = result(project, "a.jpg").getexif().get_ifd(GPS)
    assert (place[2], place[3], place[4]) == ((10, 20, 30.5), "W", (7.25, 0, 0))
    assert "warning" not in convert(project, metadata="none")
    data = (project.out / "images/a.exr").read_bytes()
    assert wide in data and b"GPS" not in data


def test_a_smaller_level_of_an_exr_has_its_own_resolution(project):
    tiles = [("tiles", "tiledesc", struct.pack("<IIB", 2, 2, 1))]
    density = [(name, "float", struct.pack("<f", 300)) for name in ("xDensity", "XResolution", "YResolution")]
    header, _ = header_and_rows({"Y": np.ones((2, 2), np.float32)}, (0, 0), None, "", tiles + density)
    chunks = [struct.pack("<5i4f", 0, 0, 0, 0, 16, 1, 1, 1, 1), struct.pack("<5if", 0, 0, 1, 1, 4, 1)]
    first = 24 + len(header)
    start = struct.pack("<II", MAGIC, 0x202) + header + struct.pack("<2Q", first, first + len(chunks[0]))
    (project / "in/a.exr").write_bytes(start + b"".join(chunks))
    project.write(image_job(chain=[], read={"level": 1}, save={"format": "tiff"})).run()
    assert tiff(project).pages[0].resolution == (150, 150)


def test_texts_keep_their_letters(project):
    exif = Image.Exif()
    exif.endian = ">"
    exif[PHOTO] = {37510: b"UNICODE\0" + "Größe 日本".encode("utf-16-be")}
    data = io.BytesIO()
    Image.new("RGB", (4, 4)).save(data, "jpeg", exif=exif)
    comment, path = b"\xff\xfe\0\6caf\xe9", b"\xff\xed\0\x1cPhotoshop 3.0\x008BIM\7\xd0" + bytes(6)
    (project / "in/a.jpg").write_bytes(b"\xff\xd8" + comment + path + data.getvalue()[2:])
    assert "Photoshop's paths are dropped" in convert(project, format="png")
    picture = result(project, "a.png")
    assert picture.info["Comment"] == "café"
    assert picture.getexif().get_ifd(PHOTO)[37510][8:].decode("utf-16-le") == "Größe 日本"
    convert(project, format="tiff")
    assert "café".encode() in (project.out / "images/a.tif").read_bytes()


def test_ome_units_turn_with_their_sides_and_bits_are_named(project):
    sizes = {"PhysicalSizeX": 2, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 3, "PhysicalSizeYUnit": "mm"}
    tifffile.imwrite(project / "in/a.tif", noise((6, 8)), ome=True, metadata=sizes)
    tifffile.imwrite(project / "in/b.tif", noise((6, 8)), ome=True, metadata={"PhysicalSizeX": 2})
    tifffile.imwrite(project / "in/c.tif", noise((6, 8)) > 99, ome=True, photometric="minisblack")

    def told(name):
        return dict(re.findall(r' PhysicalSize(\w+)="(.*?)"', tiff(project, name).ome_metadata))

    convert(project, [{"rotate": {"degrees": 90}}])
    assert told("a.tif") == {"X": "3", "XUnit": "mm", "Y": "2", "YUnit": "nm"}
    assert told("b.tif") == {"Y": "2"}
    assert 'Type="uint8"' in tiff(project, "c.tif").ome_metadata
    assert "size of the pixels no longer holds" in convert(project, [{"rotate": {"degrees": 30}}])
    assert told("a.tif") == {}
    convert(project)
    assert 'Type="bit"' in tiff(project, "c.tif").ome_metadata


def test_indices_keep_their_profile_and_a_lost_alpha_is_warned_of(project):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    picture = Image.fromarray(noise((5, 7)))
    picture.putpalette(noise(768).tobytes())
    picture.save(project / "in/a.png", icc_profile=profile, transparency=b"\0\x80")
    for name, extension in (("png", "png"), ("tiff", "tif"), ("gif", "gif")):
        job = image_job(chain=FLIP, read={"palette": "indices"}, save={"format": name})
        assert ("palette's alpha" in project.write(job).run("--force").stderr) == (name != "png")
        assert name == "gif" or result(project, f"a.{extension}").info["icc_profile"] == profile


def test_calibrations_stay_only_while_the_scale_does(project):
    items = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.1</Item></GDALMetadata>'
    tifffile.imwrite(project / "in/gdal.tif", noise((6, 8)), extratags=[(42112, "s", 0, items, True)])
    tifffile.imwrite(project / "in/ij.tif", noise((6, 8)), imagej=True, metadata={"cf": 0, "c0": 1, "c1": 2})
    for chain, holds in (([*HALVE, {"median": {"radius": 1}}], True), (["invert"], False)):
        assert convert(project, chain).count("no longer holds") == (0 if holds else 2)
        assert ("SCALE" in tiff(project, "gdal.tif").pages[0].tags[42112].value) == holds
        assert ("c1" in tiff(project, "ij.tif").imagej_metadata) == holds


def test_an_inverting_table_and_a_world_file_are_warned_of(project):
    options = {"photometric": "miniswhite", "description": "ImageJ=1.53t\nmin=1\nmax=9\n", "metadata": None}
    tifffile.imwrite(project / "in/a.tif", noise((4, 4)), **options)
    for name in ("a.tfw", "a.tif.aux.xml"):
        (project / f"in/{name}").write_text("1")
    log = convert(project)
    assert all(words in log for words in ("inverting colour table", ".tfw file beside", ".xml file beside"))
    assert np.array_equal(saved(project, "a.tif"), ~noise((4, 4)))
    assert "max" not in tiff(project).imagej_metadata
