"""Every filter, through the built program, against references that share no code with it."""

import colorsys
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import tifffile
from exr import read_exr, write_exr
from filter_references import Case, Picture, Pixels, all_cases
from harness import PROGRAM, ROOT, Project, needs_checkout, output_of
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

CASES = all_cases()
NAN, INF = np.nan, np.inf


def noise(width: int, height: int, colours: int, others: int = 0) -> Picture:
    """Its values are exact in float32. Few levels give the ties that ranks must survive."""
    random = np.random.default_rng(width)
    levels = 16 if colours == 3 else 1 << 20
    pixels = random.integers(0, levels + 1, (height, width, colours + others)) / levels
    if others:
        pixels[..., colours] = random.choice([0, 0.5, 0.75, 1, 1, 1], (height, width))
    return Picture(pixels, colours)


PICTURES = {
    "dot": noise(1, 1, 1),
    "gray": noise(131, 23, 1),
    "gray_alpha": noise(2, 5, 1, 1),
    "two": noise(1, 9, 2),
    "rgb": noise(37, 18, 3),
    "rgba": noise(33, 7, 3, 1),
    "four": noise(7, 1, 4),
    "five": noise(5, 3, 5),
    "rgba_extra": noise(6, 4, 3, 2),
}


def write_tiff(
    path: Path, pixels: NDArray[Any], colours: int | None = None, alpha: str = "unassalpha"
) -> None:
    """Takes rows, columns and channels. A channel after `colours` is alpha."""
    channels = pixels.shape[2]
    colours = colours or channels
    named = 3 if colours >= 3 else 1
    extras = [alpha if channel == colours else "unspecified" for channel in range(named, channels)]
    path.parent.mkdir(exist_ok=True)
    tifffile.imwrite(
        path,
        (pixels.astype(np.float32) if pixels.dtype == np.float64 else pixels)[
            ..., 0 if channels == 1 else slice(None)
        ],
        photometric="rgb" if named == 3 else "minisblack",
        planarconfig="contig" if channels > 1 else None,
        extrasamples=extras,
        metadata=None,
    )


def read_tiff(path: Path) -> NDArray[Any]:
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        pixels: NDArray[Any] = page.asarray().reshape(page.imagelength, page.imagewidth, -1)
    return pixels


def run_jobs(
    folder: Path, chains: list[list[Any]], inputs: str = "in", **save: str
) -> subprocess.CompletedProcess[str]:
    """Chain number n writes to out/n."""
    jobs = (
        {"name": str(number), "image": {"inputs": inputs, "chain": chain, "save": save}}
        for number, chain in enumerate(chains)
    )
    run: subprocess.CompletedProcess[str] = Project(folder).write(*jobs).run("--force", code=None)
    return run


def filtered(
    folder: Path, pixels: NDArray[Any], *steps: Any, colours: int | None = None, alpha: str = "unassalpha"
) -> list[NDArray[Any]]:
    """The result of each step on its own."""
    write_tiff(folder / "in/a.tif", pixels, colours, alpha)
    run = run_jobs(folder, [[step] for step in steps])
    assert run.returncode == 0, run.stderr
    return [read_tiff(folder / f"out/{number}/images/a.tif") for number in range(len(steps))]


def row(values: ArrayLike, dtype: type = np.float32) -> NDArray[Any]:
    """One row, from a list of gray values or of pixels."""
    array: NDArray[Any] = np.array(values, dtype)
    return array.reshape(1, len(array), -1)


@pytest.fixture(scope="module")
def results(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("filters")
    for name, picture in PICTURES.items():
        write_tiff(folder / f"in/{name}.tif", picture.pixels, picture.colours)
    run = run_jobs(folder, [[{case.name: case.parameters}] for case in CASES], compression="none")
    assert run.returncode == 0, run.stderr
    return folder / "out"


def premultiplied(pixels: Pixels, picture: Picture) -> Pixels:
    """Colour under an alpha near 0 is a quotient of rounding errors, and cannot be seen."""
    if not picture.has_alpha or pixels.shape[2] != picture.pixels.shape[2]:
        return pixels
    return np.dstack(
        [pixels[..., : picture.colours] * pixels[..., picture.colours, None], pixels[..., picture.colours :]]
    )


@pytest.mark.parametrize(("number", "case"), list(enumerate(CASES)), ids=str)
def test_filter_agrees_with_its_reference(results: Path, number: int, case: Case) -> None:
    for name, picture in PICTURES.items():
        actual, expected = read_tiff(results / f"{number}/images/{name}.tif"), case.expect(picture)
        if case.tolerance > 0 and case.name in ("box_blur", "gaussian_blur", "resize", "rotate"):
            actual, expected = premultiplied(actual, picture), premultiplied(expected, picture)
        assert actual.shape == expected.shape, name
        assert_allclose(actual, expected, rtol=case.tolerance, atol=case.tolerance, err_msg=name)


def test_every_filter_has_a_reference() -> None:
    listing = output_of(PROGRAM, "filters")
    with_tests_of_their_own = {"colormap", "flat_field", "fill_holes", "label"}
    assert (
        set(re.findall(r"^\w+$", listing, re.MULTILINE))
        == {case.name for case in CASES} | with_tests_of_their_own
    )


@needs_checkout
def test_the_reference_page_is_current() -> None:
    output_of(sys.executable, ROOT / "tools/filter_reference.py", "--program", PROGRAM, "--check")


def test_box_blur_and_grayscale_give_the_known_answers(tmp_path: Path) -> None:
    means = {
        "clamp": [16, 22, 28, 34],
        "mirror": [18, 22, 28, 32],
        "mirror101": [22, 24, 26, 28],
        "wrap": [26, 28, 22, 24],
        "shrink": [20, 25, 25, 30],
    }
    blurs = filtered(
        tmp_path,
        row([10, 20, 30, 40], np.uint8),
        *({"box_blur": {"radius": 2, "border": border}} for border in means),
    )
    assert [blur.ravel().tolist() for blur in blurs] == list(means.values())
    white_between_clear = row([[255, 0, 0, 0], [255] * 4, [255, 0, 0, 0]], np.uint8)
    [blur] = filtered(tmp_path, white_between_clear, {"box_blur": {"radius": 1}}, colours=3)
    assert blur[0, 1].tolist() == [255, 255, 255, 85]
    grays = filtered(
        tmp_path, row(255 * np.eye(3), np.uint8), "grayscale", {"grayscale": {"weights": "rec601"}}
    )
    assert [gray.ravel().tolist() for gray in grays] == [[54, 182, 18], [76, 150, 29]]


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ([0, 100], np.uint8, [0, 25, 75, 100]),
        ([0, 65535], np.uint16, [0, 0, 21845, 43690, 65535, 65535]),
        ([0, 0, 0, 255, 0, 0, 0, 0], np.uint8, [46, 27]),
    ],
)
def test_linear_resize_gives_the_known_answers(
    tmp_path: Path, values: list[int], dtype: type, expected: list[int]
) -> None:
    [result] = filtered(
        tmp_path, row(values, dtype), {"resize": {"width": len(expected), "filter": "linear"}}
    )
    assert result[0].ravel().tolist() == expected


def test_a_constant_survives_windows_far_larger_than_the_image(tmp_path: Path) -> None:
    steps = [
        {"gaussian_blur": {"sigma": 250}},
        {"gaussian_blur": {"sigma": 25000, "border": "wrap"}},
        {"box_blur": {"radius": 100000, "border": "mirror"}},
        {"unsharp": {"sigma": 250}},
        {"median": {"radius": 300}},
        {"bilateral": {"sigma": 100, "sigma_range": 1e300}},
        {"bilateral": {"sigma": 1e-300, "sigma_range": 1e-300}},
        {"close": {"radius": 100000, "shape": "disk"}},
        {"resize": {"width": 3000, "height": 1}},
    ]
    for step, result in zip(
        steps, filtered(tmp_path, np.full((3, 5, 1), 54321, np.uint16), *steps), strict=True
    ):
        assert (result == 54321).all(), step


def test_a_nan_reaches_only_as_far_as_the_window(tmp_path: Path) -> None:
    pixels = np.ones((30, 40, 1))
    pixels[15, 15] = NAN
    reached = [
        ({"box_blur": {"radius": 1}}, 9),
        ({"convolve": {"kernel": [[1, 0, 1]]}}, 2),
        ({"bilateral": {"sigma": 1, "sigma_range": 1}}, 13),
        ({"dilate": {"radius": 2, "shape": "disk"}}, 13),
        ({"erode": {"radius": 1}}, 0),
        ({"median": {"radius": 1}}, 0),
        ({"resize": {"scale": 0.5, "filter": "box"}}, 1),
        ("normalize", 1),
    ]
    results = filtered(tmp_path, pixels, *(step for step, _ in reached))
    assert [np.isnan(result).sum() for result in results] == [count for _, count in reached]


def test_curves_take_values_of_every_kind(tmp_path: Path) -> None:
    values = row([NAN, INF, -INF, 0, -0.25, 4, 2.0**-140, 2.0**100])
    root, limited, mended, decoded = filtered(
        tmp_path,
        values,
        {"gamma": {"value": 2}},
        "clamp",
        {"replace_nonfinite": {"value": 7}},
        "srgb_to_linear",
    )
    assert_array_equal(root, row([NAN, INF, -INF, 0, -0.5, 2, 2.0**-70, 2.0**50]))
    assert_array_equal(limited, row([NAN, 1, 0, 0, 0, 1, 2.0**-140, 1]))
    assert_array_equal(mended, row([7, 7, 7, 0, -0.25, 4, 2.0**-140, 2.0**100]))
    assert_allclose(
        decoded, row([NAN, INF, -INF, 0, -0.25 / 12.92, (4.055 / 1.055) ** 2.4, 0, INF]), 2e-7, 1e-40
    )


def test_premultiplied_pixels_are_moved_and_mended_without_loss(tmp_path: Path) -> None:
    pixels = row([[0.3, 0.2, 0.1, 0], [0.1, 0.2, 0.3, 0.7], [NAN, 0.1, 0.1, 0.5], [NAN] * 4])
    steps = (
        {"flip": {"axis": "x"}},
        {"channels": {"order": "bgra"}},
        {"replace_nonfinite": {"value": 1}},
        "invert",
    )
    flipped, swapped, mended, inverted = filtered(tmp_path, pixels, *steps, colours=3, alpha="assocalpha")
    assert_array_equal(flipped, pixels[:, ::-1])
    assert_array_equal(swapped, pixels[..., [2, 1, 0, 3]])
    assert_array_equal(mended, row([*pixels[0, :2], [0.5, 0.1, 0.1, 0.5], [1] * 4]))
    assert_allclose(inverted[0, 1], [0.6, 0.5, 0.4, 0.7], 1e-6)


def test_channels_and_flatten_follow_the_roles(tmp_path: Path) -> None:
    orders = ["rgb", "rgba", "a", ["a", 0], 1]
    steps = [*({"channels": {"order": order}} for order in orders), {"flatten": {"background": [1, 0, 0.5]}}]
    results = filtered(tmp_path, row([[0.5, 0.25]]), *steps, colours=1)
    expected = [[0.5] * 3, [0.5, 0.5, 0.5, 0.25], [0.25], [0.25, 0.5], [0.25], [0.875, 0.125, 0.5]]
    assert [result.ravel().tolist() for result in results] == expected
    [opaque] = filtered(tmp_path, row([[1, 2, 3]], np.uint8), {"channels": {"order": "bgra"}})
    assert opaque.ravel().tolist() == [3, 2, 1, 255]


def test_colormaps_span_their_range(tmp_path: Path) -> None:
    steps = ({"colormap": {"name": name, "range": [2, 6]}} for name in ("viridis", "gray", "classic"))
    viridis, gray, classic = filtered(tmp_path, row([NAN, 0, 3, 4, 9]), *steps)
    levels = [0, 0, 0.25, 0.5, 1]
    published = [[68, 1, 84], [68, 1, 84], [59, 82, 139], [33, 145, 140], [253, 231, 37]]
    assert_allclose(viridis[0] * 255, published, 1e-6)
    assert_array_equal(gray[0].T, [levels] * 3)
    assert_allclose(classic[0], [colorsys.hls_to_rgb(0.5 + level, level, 1) for level in levels], atol=1e-6)


@pytest.mark.parametrize(("flat_colours", "dark_colours"), [(3, 3), (1, 3), (3, 1), (1, 0)])
def test_flat_field_follows_its_formula(tmp_path: Path, flat_colours: int, dark_colours: int) -> None:
    random = np.random.default_rng(2)
    pixels = random.random((131, 9, 4)).astype(np.float32)
    flat = random.integers(30000, 60000, (131, 9, flat_colours), np.uint16)
    dark = random.integers(0, 2000, (131, 9, dark_colours), np.uint16)
    frames = {"flat": flat, "dark": dark} if dark_colours else {"flat": flat}
    for name, frame in frames.items():
        write_tiff(tmp_path / f"{name}.tif", frame)
    [result] = filtered(tmp_path, pixels, {"flat_field": {name: f"{name}.tif" for name in frames}}, colours=3)
    black = dark / 65535 if dark_colours else 0
    response = flat / 65535 - black
    assert_allclose(result[..., :3], (pixels[..., :3] - black) / response * response.mean(), atol=1e-6)
    assert_array_equal(result[..., 3], pixels[..., 3])


def test_sizes_follow_the_request(tmp_path: Path) -> None:
    sizes = [
        ({"width": 10}, (10, 7)),
        ({"height": 50}, (75, 50)),
        ({"scale": 0.25}, (8, 5)),
        ({"scale": 1e-9}, (1, 1)),
        ({"width": 12, "height": 12, "fit": "inside"}, (12, 8)),
        ({"width": 12, "height": 12, "fit": "cover"}, (18, 12)),
        ({"width": 90, "height": 10, "fit": "inside"}, (15, 10)),
    ]
    pixels = noise(30, 20, 1).pixels
    crops = (
        {"crop": {"x": 3, "y": 15, "width": 27, "height": 4}},
        {"crop": {"y": 0, "width": 5, "height": 20}},
    )
    placed, centred, *results = filtered(tmp_path, pixels, *crops, *({"resize": given} for given, _ in sizes))
    assert [result.shape[1::-1] for result in results] == [size for _, size in sizes]
    assert_array_equal(placed, pixels[15:19, 3:])
    assert_array_equal(centred, pixels[:, 12:17])


def windows(path: Path) -> list[tuple[int, ...]]:
    """The data and display windows of an OpenEXR file, each as x, y, width and height."""
    _, *corners = read_exr(path)
    return [(left, top, right - left + 1, bottom - top + 1) for left, top, right, bottom in corners]


def test_geometry_keeps_exr_windows_meaningful(tmp_path: Path) -> None:
    write_tiff(tmp_path / "in/a.tif", noise(40, 20, 3).pixels)
    assert (
        run_jobs(
            tmp_path,
            [[{"crop": {"x": 4, "y": 2, "width": 30, "height": 16}}]],
            format="exr",
            compression="none",
        ).returncode
        == 0
    )
    plain = tmp_path / "out/0/images/a.exr"
    assert windows(plain) == [(0, 0, 30, 16)] * 2
    write_exr(tmp_path / "overscan.exr", read_exr(plain)[0], display=(2, 4, 21, 13))
    frame = (2, 4, 20, 10)  # the overscan is 2 left, 8 right, 4 above and 2 below
    expected = [
        ({"resize": {"scale": 0.5}}, [(0, 0, 15, 8), (1, 2, 10, 5)]),
        ({"crop": {"x": 2, "y": 4, "width": 20, "height": 10}}, [frame, frame]),
        ({"pad": {"left": 3, "bottom": 1}}, [(-3, 0, 33, 17), frame]),
        ({"flip": {"axis": "x"}}, [(-6, 0, 30, 16), frame]),
        ({"flip": {"axis": "y"}}, [(0, 2, 30, 16), frame]),
        ({"rotate": {"degrees": 90}}, [(0, 2, 16, 30), (2, 4, 10, 20)]),
    ]
    assert (
        run_jobs(
            tmp_path, [[step] for step, _ in expected], inputs="overscan.exr", compression="none"
        ).returncode
        == 0
    )
    for number, (step, boxes) in enumerate(expected):
        assert windows(tmp_path / f"out/{number}/images/overscan.exr") == boxes, step


def test_an_unsuitable_image_fails_with_its_cause(tmp_path: Path) -> None:
    write_tiff(tmp_path / "in/a.tif", noise(8, 6, 3, 1).pixels, 3)
    write_tiff(tmp_path / "small.tif", noise(4, 6, 1).pixels)
    write_tiff(tmp_path / "two.tif", noise(8, 6, 2).pixels)
    causes = [
        ("colormap", "must be gray"),
        ({"channels": {"order": [4]}}, "no channel 4"),
        ({"flatten": {"background": [0, 1]}}, "background has 2 values"),
        ({"crop": {"width": 9, "height": 1}}, "do not fit in the image, which is 8 by 6"),
        ({"crop": {"x": 1, "width": 8, "height": 1}}, "do not fit"),
        ({"resize": {"scale": 1e6}}, "a side of 8000000 pixels"),
        ({"flat_field": {"flat": "small.tif"}}, "flat frame is 4 by 6"),
        ({"flat_field": {"flat": "in/a.tif", "dark": "two.tif"}}, "dark frame has 2 colours"),
        ({"flat_field": {"flat": "in/a.tif", "dark": "in/a.tif"}}, "no brighter"),
    ]
    if shutil.disk_usage(tmp_path).free < 1e13:  # or it would be streamed there
        causes.append(({"pad": {"left": 1_000_000, "top": 1_000_000}}, "not enough"))
    assert run_jobs(tmp_path, [[step] for step, _ in causes]).returncode == 1
    for number, (_, cause) in enumerate(causes):
        [failure] = json.loads((tmp_path / f"out/{number}/manifest.json").read_text())["failures"]
        assert cause in failure["error"]


def test_wrong_parameters_are_located(tmp_path: Path) -> None:
    causes = [
        ({"convolve": {"kernel": [[1, 2]]}}, "must be odd"),
        ({"convolve": {"kernel": [[1, 2, 3], [1], [1]]}}, "equally long"),
        ({"convolve": {"kernel": [[]]}}, "at least 1"),
        ({"median": {"radius": 1e9}}, "from 0 to 1000"),
        ({"median": {"radius": 1, "border": "shrink"}}, "unknown border"),
        ({"bilateral": {"sigma": 1, "sigma_range": 0}}, "above 0"),
        ({"linear": {"gain": 1e300}}, "at most 3.4e38"),
        ({"gamma": {"value": 0}}, "at least"),
        ({"clamp": {"min": 2}}, "min must not be above max"),
        ({"normalize": {"low": 50, "high": 50}}, "low must be below high"),
        ("resize", "needs width, height or scale"),
        ({"resize": {"width": 5, "scale": 2}}, "either scale"),
        ({"resize": {"width": 5, "fit": "cover"}}, "fit needs both"),
        ({"channels": {"order": ["x"]}}, "r, g, b, a"),
    ]
    write_tiff(tmp_path / "in/a.tif", row([0]))
    run = run_jobs(tmp_path, [[step] for step, _ in causes])
    assert run.returncode == 2
    for number, (_, cause) in enumerate(causes):
        assert re.search(rf"job\.yaml:{2 * number + 1}:\d+: .*{re.escape(cause)}", run.stderr), run.stderr


@pytest.mark.parametrize("dtype", [np.uint8, np.uint32])
def test_a_large_image_shows_no_seams(tmp_path: Path, dtype: Any) -> None:
    """The CPU takes it in tiles: first from the samples, and after the flip from planes."""
    levels = np.random.default_rng(1).integers(0, 256, (900, 1100, 2))
    pixels = (levels * (np.iinfo(dtype).max // 255)).astype(dtype)
    project = Project(tmp_path)
    (project / "in").mkdir(exist_ok=True)
    tifffile.imwrite(project / "in/a.tif", pixels, photometric="minisblack", planarconfig="contig")
    windows = [{"median": {"radius": 1, "border": "mirror"}}, {"dilate": {"radius": 3, "border": "zero"}}]
    chain = [*windows, {"flip": {"axis": "x"}}, *windows]
    project.write({"image": {"inputs": "in", "chain": chain, "save": {"depth": "uint8"}}}).run()

    def by_scipy(values: Any) -> Any:
        return ndimage.maximum_filter(ndimage.median_filter(values, (3, 3, 1)), (7, 7, 1), mode="constant")

    assert_array_equal(tifffile.imread(project.out / "images/a.tif"), by_scipy(by_scipy(levels)[:, ::-1]))
