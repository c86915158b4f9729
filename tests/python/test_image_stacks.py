"""Files of many pages, and what keeps their cost in step with the number."""

import contextlib
import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from exr import read_exr_parts, write_exr_parts
from harness import capped, contents, image_job
from images import FLIP, UNCHANGED, convert, errors, noise, raw_tiff, text_tag, tiff
from PIL import Image


def write_stack(path, pages, writer="tifffile"):
    if writer == "pillow":
        first, *rest = map(Image.fromarray, pages)
        first.save(path, save_all=True, append_images=rest, compression="tiff_adobe_deflate")
    else:
        options = {"bigtiff": True, "byteorder": ">"} if writer == "big" else {}
        tifffile.imwrite(path, pages, photometric="minisblack", **options)


def pages_of(path):
    with tifffile.TiffFile(path) as file:
        return [page.asarray() for page in file.pages]


def reads_so_far():
    """The system calls of this process and of its finished children."""
    return int(re.search(r"syscr: (\d+)", Path("/proc/self/io").read_text())[1])


@pytest.mark.skipif(not os.path.exists("/proc/self/io"), reason="this kernel does not count reads")
@pytest.mark.parametrize("writer", ["tifffile", "big", "pillow"])
def test_a_tiff_page_takes_a_few_reads_however_many_there_are(project, writer):
    stack = noise((500, 6, 7))
    write_stack(project / "in/a.tif", stack, writer)
    before = reads_so_far()
    convert(project, UNCHANGED)
    assert reads_so_far() - before < 30 * len(stack)  # walking the chain takes 500 a page
    assert np.array_equal(pages_of(project.out / "images/a.tif"), stack)


def test_each_tiff_page_keeps_its_own_size_type_and_tags(project):
    pages = [noise((1500, 777), np.uint16), noise((5, 7, 3)), noise((40, 3), np.int32)]
    with tifffile.TiffWriter(project / "in/a.tif") as file:
        for number, page in enumerate(pages):
            file.write(page, description=f"page {number}", resolution=(72.5 + number,) * 2, metadata=None)
    convert(project)
    with tifffile.TiffFile(project.out / "images/a.tif") as file:
        for number, (page, saved) in enumerate(zip(pages, file.pages, strict=True)):
            assert saved.dtype == page.dtype and np.array_equal(saved.asarray(), page)
            assert saved.description == f"page {number}"
            assert np.divide(*saved.tags["XResolution"].value) == 72.5 + number


def test_masks_among_gray_pages_are_read_as_masks(project):
    gray, mask = noise((6, 19)), noise((6, 19)) > 127
    first, *rest = map(Image.fromarray, (gray, mask, gray, ~mask))
    first.save(project / "in/a.tif", save_all=True, append_images=rest)
    convert(project, UNCHANGED)
    assert np.array_equal(pages_of(project.out / "images/a.tif"), [gray, mask * 255, gray, ~mask * 255])


def test_the_levels_of_a_tiff_mip_map_are_one_page(project):
    full = noise((32, 32))
    with tifffile.TiffWriter(project / "in/a.tif") as file:
        for step in (1, 2, 4):
            file.write(
                full[::step, ::step], tile=(16, 16), extratags=[(33302, "s", 0, "Plain Texture", False)]
            )
    assert "only the full-size level" in convert(project)
    assert np.array_equal(pages_of(project.out / "images/a.tif"), [full])


@pytest.mark.parametrize("exif_tags", [{}, {0x8769: {0x829A: 0.5}}])
def test_a_tiff_has_the_same_bytes_if_its_writing_is_held_up(project, exif_tags):
    exif = Image.Exif()
    exif.update(exif_tags)
    Image.fromarray(noise((3000, 2000)) // 16).save(project / "in/a.webp", exif=exif, method=0)
    project.write(image_job(chain=[], save={"format": "tiff"})).run("--out=whole")
    process = project.start("run", "job.yaml")
    while process.poll() is None and not any(size > 100_000 for size in pending_sizes(project)):
        time.sleep(0.001)
    process.send_signal(signal.SIGSTOP)
    time.sleep(5.2)  # OpenImageIO saves a directory every 5 s
    process.send_signal(signal.SIGCONT)
    process.communicate()
    assert contents(project.out) == contents(project / "whole/job")


def pending_sizes(project):
    for path in project.out.glob(".gridkiln/**/.pending-*"):
        with contextlib.suppress(FileNotFoundError):
            yield path.stat().st_size


def test_thousands_of_exr_parts_are_written_and_read_in_little_memory(project):
    stack = noise((2000, 4, 5), np.float32)
    write_stack(project / "stack.tif", stack)
    jobs = [
        {"name": "packed", **image_job(inputs="stack.tif", chain=[], save={"format": "exr"})},
        image_job(inputs="out/packed/images", chain=[], save={"compression": "none"}),
    ]
    project.write(*jobs).run("--device=cpu", "--threads=1", preexec_fn=capped(RLIMIT_AS=2 << 30))
    assert np.array_equal(
        [channels["Y"] for channels, *_ in read_exr_parts(project.out / "images/stack.exr")], stack
    )


def test_exr_parts_keep_their_own_windows_and_channel_types(project):
    parts = [
        ({"Y": noise((40, 6), np.float16), "Z": noise((40, 6), np.float32)}, (-2, -19)),
        ({"Y": noise((3, 9), np.float32)}, (5, 7)),
    ]
    write_exr_parts(project / "in/a.exr", parts, display=(0, 0, 3, 3))
    for compression in ("piz", "zip", "none"):
        convert(project, UNCHANGED, compression=compression)
        os.replace(project.out / "images/a.exr", project / "in/a.exr")
    for (channels, origin), (saved, data, display) in zip(
        parts, read_exr_parts(project / "in/a.exr"), strict=True
    ):
        assert (data[:2], display, saved.keys()) == (origin, (0, 0, 3, 3), channels.keys())
        for name, values in channels.items():
            assert saved[name].dtype == values.dtype and np.array_equal(saved[name], values)


@pytest.mark.parametrize("name", ["tiff", "exr", "webp", "gif"])
def test_a_stack_cut_short_by_a_size_limit_fails(project, name):
    write_stack(project / "in/a.tif", noise((30, 60, 60)))
    project.write(image_job(save={"format": name})).run("--out=whole")
    (whole,) = (project / "whole/job/images").iterdir()
    for limit in (8000, whole.stat().st_size // 2, whole.stat().st_size - 1):
        assert "File too large" in project.run(preexec_fn=capped(RLIMIT_FSIZE=limit), code=1).stderr
        assert not list(project.out.glob("images/*"))
    project.run()
    assert contents(project.out) == contents(project / "whole/job")


def test_a_page_that_was_cut_from_an_imagej_stack_is_one_plane(project):
    plane, told = noise((4, 4)), "ImageJ=1.53t\nimages=3\nslices=3\nunit=um\n"
    (project / "in/before.tif").write_bytes(raw_tiff(plane.tobytes(), (4, 4), tags={270: text_tag(told)}))
    Image.fromarray(plane).save(project / "in/after.tif", description=told)
    assert "tells of other planes" in convert(project)
    for name in ("before.tif", "after.tif"):
        assert np.array_equal(pages_of(project.out / "images" / name), [plane])
        assert tiff(project, name).pages[0].description == "ImageJ=1.53t\nunit=um"


def test_all_planes_of_a_metamorph_stack_are_read(project):
    stack = noise((3, 4, 6))
    for name, count in (("whole", 3), ("cut", 4)):
        tags = {279: (3, 1, b"\x18\0"), 33629: (5, count, bytes(24 * count))}
        (project / f"in/{name}.tif").write_bytes(raw_tiff(stack.tobytes(), (6, 4), tags=tags))
    convert(project, code=1)
    assert "cut short after plane 3" in errors(project)["cut.tif"]
    assert np.array_equal(pages_of(project.out / "images/whole.tif"), stack)


def test_full_pages_that_are_marked_as_reduced_stay_planes(project):
    stack = noise((4, 5, 6))
    with tifffile.TiffWriter(project / "in/a.tif") as file:
        for page, kind in zip(stack, (1, 1, 0, 1), strict=True):
            file.write(page, subfiletype=kind, metadata=None)
    convert(project)
    assert np.array_equal(pages_of(project.out / "images/a.tif"), stack)


@pytest.mark.parametrize("shape", [(2000, 4, 5), (2, 400, 500)])
def test_labelled_imagej_planes_follow_each_other_and_are_described_once(project, shape):
    """ImageJ shows no labels otherwise."""
    stack, labels = noise(shape), [f"slice {number}" for number in range(shape[0])]
    tifffile.imwrite(project / "in/a.tif", stack, imagej=True, truncate=True, metadata={"Labels": labels})
    convert(project, FLIP)
    file, data = tiff(project), (project.out / "images/a.tif").read_bytes()
    assert (file.imagej_metadata["images"], file.imagej_metadata["Labels"]) == (len(stack), labels)
    assert data[file.pages[0].dataoffsets[0] :].startswith(stack[..., ::-1].tobytes())
    assert np.array_equal(file.pages[-1].asarray(), stack[-1, :, ::-1])
