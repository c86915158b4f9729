"""Images that do not fit in memory, and TIFFs with tiles and levels."""

import hashlib
import json
import os
import re
import shutil
import signal
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from exr import write_exr
from harness import children_of, contents, image_job, most_of, wait_until
from images import convert, errors, noise, png_chunk, raw_tiff, saved, tiff
from PIL import Image

SMALL = ("--memory=96M", "--threads=2", "--device=cpu")  # a GPU's driver alone may need more
SHAPE = (1500, 1700, 3)  # which needs 107 MB whole
BLUR = [{"gaussian_blur": {"sigma": 1.5}}]
GEO = [(33550, "d", 3, (2, 2, 0)), (33922, "d", 6, (0, 0, 0, 500, 900, 0)), (42113, "s", 0, "0")]


def picture(shape=SHAPE, dtype=np.uint8):
    """Noise on a slope, so that no two places look alike."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    slope = ((x + 2 * y) % 191).astype(dtype)
    return noise(shape, dtype) // 4 + (slope[..., None] if len(shape) == 3 else slope)


def streams_as_whole(project, chain, read=None, **save):
    project.write(image_job(chain=chain, save=save, **({"read": read} if read else {})))
    assert "streaming" not in project.run("--out=whole", "--device=cpu", "--log-level=debug").stderr
    log = project.run(*SMALL, "--log-level=debug").stderr
    assert "streaming in tiles" in log
    assert contents(project.out) == contents(project / "whole/job")
    assert project.manifest().get("warnings") == project.manifest("whole/job").get("warnings")


def exif_turned():
    exif = Image.Exif()
    exif[0x112] = 6
    return exif


WRITERS = {
    "tiles.tif": lambda path: tifffile.imwrite(
        path, picture(), tile=(80, 48), compression="zlib", bigtiff=True
    ),
    "one_strip.tif": lambda path: tifffile.imwrite(path, picture(dtype=np.uint16), byteorder=">"),
    "one_zip_strip.tif": lambda path: tifffile.imwrite(
        path, picture(), compression="zlib", predictor=True, rowsperstrip=9999
    ),
    "fax.tif": lambda path: Image.fromarray(picture((3000, 2900)) > 99).save(
        path, compression="group4", strip_size=1 << 30
    ),
    "planar.tif": lambda path: tifffile.imwrite(
        path, np.moveaxis(picture(), 2, 0), photometric="rgb", planarconfig="separate", rowsperstrip=7
    ),
    "jpeg.tif": lambda path: Image.fromarray(picture()).save(path, compression="jpeg"),
    "palette.png": lambda path: Image.fromarray(picture()).convert("P").save(path, compress_level=1),
    "turned.jpg": lambda path: Image.fromarray(picture()).save(path, exif=exif_turned()),
    "offset.exr": lambda path: write_exr(
        path, {name: noise(SHAPE[:2], np.float16) for name in "RGB"}, origin=(-3, 5)
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_streams_in_and_out_with_the_whole_images_bytes(project, name):
    WRITERS[name](project / f"in/{name}")
    streams_as_whole(project, [*BLUR, {"flip": {"axis": "y"}}])


def test_a_map_keeps_its_place_and_its_holes_through_every_kind_of_step(project):
    heights = picture((2600, 2500), np.uint16)
    heights[700:900, 100:2000] = 0
    tifffile.imwrite(project / "in/map.tif", heights, rowsperstrip=16, extratags=GEO)
    chain = [
        {"keep": "raw"},
        {"box_blur": {"radius": 2, "border": "wrap"}},
        {"save": {"name": "smooth"}},
        {"combine": {"with": "raw", "op": "difference"}},
        {"rotate": {"degrees": 90}},
        {"crop": {"x": 30, "width": 2400, "height": 2000}},
        {"resize": {"scale": 0.4}},
        {"rotate": {"degrees": 7}},
        {"normalize": {"low": 1, "high": 99}},
        {"pad": {"left": 9, "top": 5, "border": "mirror"}},
    ]
    streams_as_whole(project, chain, pyramid=True)


@pytest.mark.parametrize("size,read", [({"scale": 0.25}, {"shrink": True}), ({"width": 1}, None)])
def test_a_photograph_shrinks_by_parts(project, size, read):
    Image.fromarray(picture((3001, 3403, 3) if read else SHAPE)).save(
        project / "in/a.jpg", exif=exif_turned()
    )
    streams_as_whole(project, [{"resize": size}], read, format="png")


def test_objects_are_found_and_measured_by_parts_with_a_flat_frame_and_a_partner(project):
    y, x = np.ogrid[:1900, :2000]
    rings = (np.abs(np.sin(x / 23) * np.sin(y / 31) - 0.6) < 0.2) * np.uint16(30000)
    tifffile.imwrite(project / "in/a.tif", rings + picture(rings.shape, np.uint16) // 4, tile=(256, 256))
    Image.fromarray((200 + (x + y) // 80).astype(np.uint8)).save(project / "flat.png", compress_level=1)
    Image.fromarray(np.uint8(x + y > 500) * np.uint8(255)).convert("RGB").save(project / "a-mask.bmp")
    chain = [
        {"flat_field": {"flat": "flat.png"}},
        {"combine": {"with": "{stem}-mask.bmp", "op": "multiply"}},
        {"threshold": {"level": "otsu"}},
        "fill_holes",
        {"label": {"min_area": 9}},
        {"measure": {"name": "cells"}},
    ]
    streams_as_whole(project, chain)
    assert (
        len((project.out / "cells.csv").read_text().splitlines()) == saved(project, "a.tif").max() + 1 > 200
    )
    assert "in the middle 440 by 300 pixels" in (project.out / "report.html").read_text()


def test_an_image_beyond_the_textures_stays_on_its_device(project):
    tall = picture((70_000, 40))
    tifffile.imwrite(project / "in/a.tif", tall)
    log = project.write(image_job(chain=["invert"])).run("--log-level=debug").stderr
    assert "filtering on the CPU" not in log and np.array_equal(saved(project, "a.tif"), 255 - tall)


@pytest.mark.parametrize("save", [{"tiles": 512, "pyramid": True}, {}])
def test_digests_that_are_made_meanwhile_are_those_of_the_files(project, save):
    tifffile.imwrite(project / "in/a.tif", noise((4099, 4001, 3)), tile=(256, 256))
    project.write(image_job(chain=[], save={"compression": "none", **save})).run(*SMALL, "--memory=128M")
    for path in (project / "in/a.tif", project.out / "images/a.tif"):
        assert hashlib.sha256(path.read_bytes()).hexdigest() in json.dumps(project.manifest())


def test_a_strip_that_does_not_fit_as_it_is_compressed_is_named(project):
    strip = noise((4100, 4000, 3))
    tifffile.imwrite(
        project / "in/a.tif", strip, compression="zlib", compressionargs={"level": 0}, rowsperstrip=9999
    )
    project.write(image_job()).run(*SMALL, "--memory=40M", code=1)
    assert "for a compressed strip of its file" in errors(project)["a.tif"]
    (project / "in/a.tif").rename(project / "strip.tif")
    tifffile.imwrite(project / "in/a.tif", strip, tile=(256, 256))
    project.write(
        image_job(chain=[{"combine": {"with": "strip.tif", "op": "add"}}], save={"compression": "none"})
    )
    project.run(*SMALL, "--memory=40M", "--force", code=1)
    cause, cap = errors(project)["a.tif"].split("; try ")
    assert "for combine with strip.tif, whose strips or tiles are large" in cause
    project.run(*SMALL, *cap.split())


@pytest.mark.parametrize("border,rounds", [("clamp", 24), ("wrap", 10)])
def test_long_chains_do_not_double_their_work_from_step_to_step(project, border, rounds):
    tifffile.imwrite(project / "in/a.tif", picture())
    chain = []
    for number in range(rounds):
        chain += [
            {"keep": f"k{number}"},
            {"box_blur": {"radius": 1, "border": border}},
            {"combine": {"with": f"k{number}", "op": "max"}},
        ]
    streams_as_whole(project, [{"crop": {"width": 200, "height": 150}}, *chain])


def test_a_batch_takes_in_turn_the_images_that_a_threads_share_cannot_stream(project):
    for name in "abc":
        tifffile.imwrite(project / f"in/{name}.tif", picture((600, 9000, 3)))
    for name in "defg":
        Image.fromarray(noise((2700, 2700, 4))).save(project / f"in/{name}.png", compress_level=0)
    project.add_images("in/small.png")
    streams_as_whole(project, BLUR)
    crowded = project.start("run", "job.yaml", "--out=crowded", *SMALL, "--threads=8")
    assert most_of(crowded, "VmHWM") < (96 + 80) << 10


def test_a_jpeg_that_would_only_be_copied_is_decoded_first(project):
    Image.fromarray(picture()).save(project / "in/a.jpg")
    streams_as_whole(project, [])
    os.truncate(project / "in/a.jpg", 99_999)
    project.run(*SMALL, code=1)
    assert "damaged or cut short" in errors(project)["a.jpg"]


def test_absurd_blocks_are_refused_and_tiny_ones_cost_nothing(project):
    def long(value):
        return 4, 1, struct.pack("<I", value)

    tiles = {277: long(16), 322: long(1 << 30), 323: long(1 << 30), 324: long(8), 325: long(2)}
    (project / "in/tiles.tif").write_bytes(raw_tiff(b"00", (9000, 9000), bits=1, tags=tiles))
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", 1 << 19, 1 << 26, 8, 0, 0, 0, 0))
    (project / "in/rows.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", b"x"))
    project.write(image_job(chain=[{"crop": {"width": 1, "height": 1}}])).run(*SMALL, code=1)
    assert all("even by parts" in errors(project)[name] for name in ("tiles.tif", "rows.png"))
    project.add_images("dot.tif", size=(1, 1))
    project.write(image_job(inputs="dot.tif"))
    assert most_of(project.start("run", "job.yaml", "--force", *SMALL), "VmHWM") < 128 << 10


def test_chosen_planes_of_a_stack_stream(project):
    planes = np.stack([picture((2600, 2500)) + shift for shift in range(3)])
    tifffile.imwrite(project / "in/a.tif", planes, imagej=True, truncate=True, metadata={"axes": "CYX"})
    tifffile.imwrite(project / "a-floor.tif", planes[:2] + 1, photometric="minisblack")
    floor = {"combine": {"with": "{stem}-floor.tif", "op": "max"}}
    streams_as_whole(project, [{"select": {"c": {"from": 1, "to": 2}}}, {"flip": {"axis": "x"}}, floor])
    assert np.array_equal(saved(project, "a.tif"), np.maximum(planes[1:, :, ::-1], planes[:2] + 1))


@pytest.mark.parametrize(
    "name,options", [("a.png", {"compress_level": 0}), ("a.jpg", {"quality": 100, "subsampling": 0})]
)
def test_a_file_too_large_to_hold_is_read_from_disk_and_a_cut_is_noticed(project, name, options):
    path = project / f"in/{name}"
    Image.fromarray(noise((2100, 2100, 3))).save(path, **options)
    assert path.stat().st_size > 96 << 17  # an eighth
    project.write(image_job(chain=[], save={"format": "tiff", "compression": "none"})).run(*SMALL)
    assert np.array_equal(saved(project, "a.tif"), np.asarray(Image.open(path)))
    os.truncate(path, path.stat().st_size - 99_999)
    project.run(*SMALL, code=1)
    assert "damaged or cut short" in errors(project)[name]


def test_memory_does_not_grow_with_the_image(project):
    tile = picture((256, 256, 3))
    tiles = (tile for _ in range(32 * 32))
    tifffile.imwrite(project / "in/a.tif", tiles, shape=(8192, 8192, 3), dtype=np.uint8, tile=(256, 256))
    project.write(image_job(chain=[{"rotate": {"degrees": 90}}, "invert"], save={"pyramid": True}))
    assert most_of(project.start("run", "job.yaml", *SMALL), "VmHWM") < 128 << 10  # of 192 MiB
    assert np.array_equal(saved(project, "a.tif")[-256:, :256], 255 - np.rot90(tile, -1))
    report = (project.out / "report.html").read_text()
    assert report.count("8192 × 8192, RGB, uint8") >= 2 and "too large" not in report
    project.call("verify", "out", "--rerun", *SMALL)


def test_the_runs_of_wide_rows_do_not_pile_up_in_memory(project):
    numbers = np.arange(120_000) // 2 + 1
    numbers[1::2] = 0
    tifffile.imwrite(project / "in/a.tif", np.tile(np.uint8(numbers > 0) * 255, (130, 1)), rowsperstrip=1)
    project.write(image_job(chain=["label"], save={"compression": "none"}))
    assert most_of(project.start("run", "job.yaml", *SMALL), "VmHWM") < (96 + 64) << 10
    assert (saved(project, "a.tif") == numbers).all()


def test_only_the_tiles_that_a_crop_needs_are_decoded(project):
    path = project / "in/a.tif"
    tifffile.imwrite(path, picture(), tile=(128, 128), compression="zlib")
    with tifffile.TiffFile(path) as file:
        first = file.pages[0].dataoffsets[0]
    with path.open("r+b") as file:
        file.seek(first)
        file.write(bytes(99))
    project.write(image_job(chain=[{"crop": {"x": 900, "y": 800, "width": 300, "height": 200}}])).run(*SMALL)
    assert np.array_equal(saved(project, "a.tif"), picture()[800:1000, 900:1200])
    project.write(image_job(chain=BLUR)).run(*SMALL, "--force", code=1)
    assert "cannot decode it as tiff" in errors(project)["a.tif"]


@pytest.mark.parametrize(
    "chain,save,cause",
    [
        (["invert", {"gaussian_blur": {"sigma": 1, "sigma_z": 1}}], {}, "sigma_z needs the whole image"),
        ([{"label": {"split": "watershed"}}], {}, "label with a watershed needs the whole image"),
        ([], {"format": "bmp"}, "bmp is saved whole"),
        ([], {"format": "png", "compression": "zip"}, "png with compression zip is saved whole"),
        (
            [{"pad": {"width": 1e6, "height": 1e6}}],
            {"depth": "float"},
            "its results take at least 12000000000000 bytes",
        ),
        ([{"box_blur": {"radius": 5000}}], {}, r"even by parts it needs \d+ bytes"),
    ],
)
def test_what_cannot_stream_is_refused_with_the_step_and_the_bytes(project, chain, save, cause):
    if "results take" in cause and shutil.disk_usage(project.folder).free > 1e13:
        pytest.skip("this disk has room for them")
    tifffile.imwrite(project / "in/a.tif", np.zeros(SHAPE, np.uint8))
    project.write(image_job(chain=chain, save=save)).run(*SMALL, code=1)
    assert re.match(rf"not enough host memory: \d{{9}} bytes needed.*since {cause}", errors(project)["a.tif"])


def test_a_refusal_names_a_cap_that_will_do(project):
    Image.fromarray(picture()).save(project / "in/a.jpg", progressive=True)
    project.write(image_job()).run(*SMALL, code=1)
    cause, cap = errors(project)["a.jpg"].split("; try ")
    assert "a progressive JPEG is decoded whole" in cause
    project.run(*SMALL, *cap.split())


def test_a_signal_stops_a_streamed_image_and_leaves_no_result(project):
    tifffile.imwrite(project / "in/a.tif", picture())
    # This would take hours.
    project.write(
        image_job(
            chain=[
                {"pad": {"width": 1e6, "height": 1e6}},
                {"crop": {"width": 20000, "height": 1e6}},
                "sobel",
            ],
            save={"compression": "zip"},
        )
    )
    log = project / "log"
    with log.open("w") as stream:
        process = project.start("run", "job.yaml", *SMALL, "--log-level=debug", stderr=stream)
        wait_until(lambda: "streaming in tiles" in log.read_text())
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=200) == 75
    assert not list(project.out.rglob("*.tif")) and not list(project.out.rglob(".pending*"))
    assert project.states() == ["partial"]


def test_a_signal_stops_the_check_of_a_large_input(project):
    project.add_images("in/a.tif")
    project.write(image_job()).run(*SMALL)
    before = contents(project.out)
    os.truncate(project / "in/a.tif", 1 << 40)  # a hole, which takes many minutes to hash
    process = project.start("run", "job.yaml", *SMALL)

    def bytes_read(pid):
        return int(Path(f"/proc/{pid}/io").read_text().split()[1])

    try:
        wait_until(lambda: max(map(bytes_read, [process.pid, *children_of(process.pid)])) > 1 << 27)
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=100) == 75
    finally:
        (project / "in/a.tif").unlink()
    assert contents(project.out) == before


@pytest.mark.parametrize("size", ["1000", "0G", "lots", "2X"])
def test_a_size_needs_a_unit(project, size):
    assert "is no size" in project.write(image_job()).run(f"--memory={size}", code=2).stderr


def halved(level):
    even = np.pad(level, [(0, side % 2) for side in level.shape[:2]] + [(0, 0)] * (level.ndim - 2), "edge")
    return (even[::2, ::2] + even[1::2, ::2].astype(int) + even[::2, 1::2] + even[1::2, 1::2] + 2) // 4


@pytest.mark.parametrize("compression", ["zip", "lzw", "none"])
def test_each_level_of_a_pyramid_is_the_mean_of_the_one_above(project, compression):
    expected = picture((131, 70, 3))
    tifffile.imwrite(project / "in/a.tif", expected, metadata=None, resolution=(400, 400))
    convert(project, tiles=32, pyramid=True, compression=compression)
    with Image.open(project.out / "images/a.tif") as levels:
        assert levels.n_frames == 4
        for number in range(4):
            levels.seek(number)
            assert np.array_equal(np.asarray(levels), expected) and levels.tag_v2[322] == 32
            assert levels.info["dpi"] == (400 / 2**number,) * 2
            expected = halved(expected)


def test_a_stacks_levels_lie_below_its_planes_and_can_be_read_again(project):
    planes = np.stack([picture((50, 90), np.uint16) + shift for shift in range(3)])
    tifffile.imwrite(project / "in/a.ome.tif", planes, metadata={"axes": "CYX"})
    convert(project, tiles=32, pyramid=True)
    with tiff(project, "a.ome.tif") as file:
        assert [level.shape for level in file.series[0].levels] == [(3, 50, 90), (3, 25, 45), (3, 13, 23)]
    (project / "again.yaml").write_text(
        json.dumps({"image": {"inputs": "out/job/images", "read": {"level": 1}}})
    )
    project.call("run", "again.yaml")
    assert np.array_equal(
        tifffile.imread(project / "out/again/images/a.ome.tif"), [halved(plane) for plane in planes]
    )


def test_levels_mix_neither_holes_nor_clear_pixels_nor_labels_in(project):
    def second_level(name):
        with tiff(project, name) as file:
            return file.pages[1].asarray()

    stripes = np.tile(np.array([[0, 200]], np.uint8), (20, 10))
    tifffile.imwrite(project / "in/holes.tif", stripes, metadata=None, extratags=GEO)
    Image.fromarray(np.dstack([200 - stripes // 2, stripes])).save(project / "in/clear.png")
    convert(project, format="tiff", tiles=16, pyramid=True)
    assert (second_level("holes.tif") == 200).all() and (second_level("clear.tif") == 100).all()
    convert(project, [{"flip": {"axis": "x"}}, "label"], format="tiff", tiles=16, pyramid=True)
    assert np.array_equal(second_level("holes.tif")[0], np.arange(1, 11))


def test_tiles_need_a_tiff_and_a_side_that_it_allows(project):
    project.add_images("in/a.png")
    assert "multiple of 16" in convert(project, tiles=100, code=2)
    assert "tiles and pyramid need format: tiff" in convert(project, format="png", pyramid=True, code=2)
    assert "png holds neither tiles nor a pyramid" in convert(project, tiles=16)
