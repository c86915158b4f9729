"""What the report of an image job shows."""

import os
import shutil

import numpy as np
import pytest
from harness import ROOT, image_job
from pages import HOSTILE, read_page
from PIL import Image


def ramp(width, height):
    y, x = np.mgrid[:height, :width]
    return np.dstack([x * 255 // width, y * 255 // height, 0 * x + 40]).astype(np.uint8)


def shown(project, pixels, name, **options):
    """The picture and caption of one input."""
    Image.fromarray(pixels).save(project / f"in/{name}", **options)
    project.write(image_job(chain=[])).run()
    before = read_page(project.out).all("figure")[0]
    return before.all("img")[0].pixels(), before.text


@pytest.mark.parametrize("sharded", [False, True])
@pytest.mark.parametrize("size", [(40, 20), (1320, 660)])
def test_the_sheet_shows_each_file_upright_before_and_after(project, size, sharded):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(ramp(*size))).save(project / "in/turned.png", exif=exif)
    project.write(image_job(chain=[{"save": {"name": "first"}}, "invert"]))
    if sharded:
        project.run("--shard=0/1")
        assert not (project.out / "report.html").exists()
    project.run()
    page = read_page(project.out)
    before, after = (image.pixels() for image in page.all("img"))
    expected = ramp(min(size[0], 440), min(size[1], 220))
    assert np.abs(before - expected).mean() < 2 and np.abs(255 - after - expected).mean() < 2
    assert page.texts("figcaption")[1] == f"after {size[0]} × {size[1]}, RGB, uint8"
    assert "invert" in page.texts("pre")[0]


def test_a_few_files_stand_for_many_and_failures_are_listed_up_to_a_limit(project):
    project.add_images(*(f"in/b{number}.png" for number in range(9)))
    for number in range(230):
        (project / f"in/a{number:03}.png").write_text("bad")
    project.write(image_job()).run(code=1)
    page = read_page(project.out)
    assert "9 files filtered, 230 files failed." in page.texts("p")
    assert len(set(page.texts("h3"))) == 4 and len(page.all("img")) == 8
    assert "Showing 4 of 9 files" in page.text and "the first 200 of 230 failures" in page.text
    assert len(page.rows()) == 201 and page.rows()[1][0] == "a000.png"
    assert page.rows()[1][1] == project.manifest()["failures"][0]["error"]


def test_an_empty_batch_and_one_that_failed_altogether_say_so(project):
    (project / "in").mkdir()
    project.write(image_job()).run()
    assert "There were no files to filter." in read_page(project.out).texts("p")
    (project / "in/a.png").write_text("bad")
    project.run(code=1)
    page = read_page(project.out)
    assert page.texts("h2") == ["Failures", "Settings"] and "0 files filtered, 1 file failed." in page.text


def test_an_input_that_has_vanished_does_not_count_as_filtered(project):
    project.add_images("in/a.png", "in/b.png")
    project.write(image_job()).run()
    (project / "in/a.png").unlink()
    project.run()
    assert "1 file filtered. The outputs of 1 vanished input are kept." in read_page(project.out).texts("p")


def test_names_and_errors_stay_text(project):
    project.add_images(f"in/{HOSTILE}.png", os.fsdecode(b"in/caf\xe9\x01\xc3\xa9.png"))
    (project / f"in/{HOSTILE}.jpg").write_text("bad")
    project.write({"name": HOSTILE, **image_job(exclude=[HOSTILE])}).run(code=1)
    page = read_page(project / "out" / HOSTILE)
    assert page.texts("title") == page.texts("h1") == [HOSTILE]
    assert page.texts("h3") == [f"{HOSTILE}.png", "caf\\xe9\\x01é.png"]
    assert page.all("img")[0].attributes["alt"] == f"{HOSTILE}.png, before"
    assert page.rows()[1][0] == f"{HOSTILE}.jpg"


def test_dark_deep_samples_are_stretched_and_the_caption_says_so(project):
    pixels, caption = shown(project, np.array([[0, 1311, 6554]], np.uint16), "a.png")
    assert pixels[0, :, 0].tolist() == [0, 51, 255] and "gray, uint16; shown from 0 to 0.1" in caption


def test_samples_that_fill_their_range_are_shown_as_they_are(project):
    pixels, caption = shown(project, np.array([[13107, 52428]], np.uint16), "a.png")
    assert pixels[0, :, 0].tolist() == [51, 204] and "shown from" not in caption


def test_what_is_not_finite_is_marked(project):
    pixels, caption = shown(project, np.array([[-3e38, np.nan, np.inf, 3e38]], np.float32), "a.tif")
    assert pixels[0].tolist() == [[0, 0, 0], [255, 0, 255], [255, 0, 255], [255, 255, 255]]
    assert "magenta is not finite" in caption


def test_alpha_shows_a_chequerboard(project):
    row = [[200, 0, 0, 0], [200, 0, 0, 0], [200, 0, 0, 255], [0, 0, 0, 51]]
    pixels, caption = shown(project, np.array([row], np.uint8), "a.png")
    assert pixels[0].tolist() == [[255] * 3, [204] * 3, [200, 0, 0], [163] * 3] and "with alpha" in caption


def test_a_stack_shows_its_first_page(project):
    more = [Image.new("L", (2, 2), 9)] * 2
    pixels, caption = shown(
        project, np.full((2, 2), 77, np.uint8), "a.tif", save_all=True, append_images=more
    )
    assert np.all(pixels == 77) and "the first of 3 pages" in caption


def test_premultiplied_half_floats_are_shown(project):
    shutil.copy(ROOT / "data/sequence/shot.0000.exr", project / "in/a.exr")
    project.write(image_job()).run()
    page = read_page(project.out)
    assert "RGB with alpha, half" in page.texts("figcaption")[0] and page.all("img")[0].pixels().std() > 30


def test_a_vanished_input_leaves_its_result_on_show(project):
    project.add_images("in/a.png")
    project.write(image_job()).run()
    os.remove(project / "in/a.png")
    project.add_images("in/b.png")
    project.run()
    page = read_page(project.out)
    assert "cannot be shown" in page.texts("figcaption")[0] and len(page.all("img")) == 3
