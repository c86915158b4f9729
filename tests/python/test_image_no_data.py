"""A no-data value follows the samples through reading, filters and saving."""

import numpy as np
import pytest
import tifffile
from exr import write_exr
from harness import contents, devices, image_job
from images import FLIP, UNCHANGED, convert, noise, raw_tiff, saved, text_tag, tiff

FALSE_HOLES = "valid results equal its no-data value"


def add_map(project, name, samples, no_data, **options):
    tifffile.imwrite(
        project / f"in/{name}.tif", samples, extratags=[(42113, "s", 0, str(no_data), True)], **options
    )


def holes(project, name):
    page = tiff(project, name).pages[0]
    return (page.asarray() == float(page.tags[42113].value)).tolist()


@pytest.mark.parametrize("chain", [[], FLIP * 2, [{"box_blur": {"radius": 1}}]])
def test_the_value_is_stretched_and_inverted_with_the_samples(project, chain):
    # 0x0FF is one of the values at which repeating its bits and scaling it round apart.
    (project / "in/twelve.tif").write_bytes(
        raw_tiff(bytes.fromhex("8000ff800800"), (4, 1), 12, {42113: text_tag("255")})
    )
    (project / "in/bit.tif").write_bytes(raw_tiff(b"\x40", (4, 1), 1, {42113: text_tag("1")}))
    add_map(project, "white", np.uint8([[9, 3, 9, 9]]), 3, photometric="miniswhite")
    add_map(project, "float", np.float32([[0.25, -9999.9, 0.25, 0.25]]), -9999.9, photometric="miniswhite")
    assert "warning" not in convert(project, chain)
    for name in ("twelve.tif", "bit.tif", "white.tif", "float.tif"):
        assert holes(project, name) == [[False, True, False, False]], name
    assert saved(project, "twelve.tif")[0, [0, 2]].tolist() == [0x8008] * 2
    assert saved(project, "white.tif")[0, 0] == 246


def test_a_value_that_cannot_follow_is_dropped_with_a_warning(project):
    add_map(project, "classes", noise((4, 4)), 0, colormap=noise((3, 256), np.uint16))
    add_map(project, "inks", noise((4, 4, 4)), 0, photometric="separated")
    log = convert(project)
    assert "no-data value is an index" in log and "does not hold for the converted colours" in log
    assert not any(42113 in tiff(project, name).pages[0].tags for name in ("classes.tif", "inks.tif"))
    project.write(image_job(chain=FLIP, read={"palette": "indices"})).run("--force")
    assert tiff(project, "classes.tif").pages[0].tags[42113].value == "0"


@pytest.mark.parametrize("order", [[2, 1, 0], [1]])
def test_picked_channels_take_their_own_holes_along(project, order):
    bands = np.int16([[[-1, 2, 3], [4, -1, 6]]])
    add_map(project, "a", bands, -1, photometric="rgb")
    convert(project, [{"channels": {"order": order}}])
    assert np.array_equal(saved(project, "a.tif").ravel(), bands[..., order].ravel())


def test_valid_results_that_become_holes_are_warned_of(project):
    add_map(project, "a", np.uint8([[0, 1, 200, 200]]), 0)
    add_map(project, "b", np.float32([[0, 0, -1, 1]]), 0)
    cases = [
        ("a", {"threshold": {"level": 0.5}}, True),
        ("a", {"linear": {"gain": 0.25}}, True),
        ("a", {"linear": {"gain": 2}}, False),
        ("b", {"resize": {"width": 2, "filter": "box"}}, True),
        ("a", {"resize": {"width": 2, "filter": "box"}}, False),
    ]
    for name, step, warns in cases:
        log = project.write(image_job(inputs=f"in/{name}.tif", chain=[step])).run("--force").stderr
        assert (FALSE_HOLES in log) == warns, step


@pytest.mark.parametrize("name", ["laplacian", "sobel"])
def test_a_hole_beyond_a_wrapped_edge_is_filled_too(project, name):
    heights = np.full((6, 8), 5, np.float32)
    heights[:, :3] = -9999
    add_map(project, "a", heights, -9999)
    convert(project, [{name: {"border": "wrap"}}])
    np.testing.assert_allclose(saved(project, "a.tif"), np.where(heights < 0, heights, 0), atol=1e-5)


def test_rare_samples_give_the_same_bytes_on_both_devices(project):
    """Without a GPU it only shows that the jobs run."""
    shape = 37, 45
    colour, alpha = noise(shape, np.float32), np.float32(noise(shape) // 100 / 2)
    write_exr(project / "in/glow.exr", {"R": colour, "G": -colour, "B": colour * (colour > 0), "A": alpha})
    write_exr(
        project / "in/ids.exr", {"Y": noise(shape, np.float16), "Z": colour, "id": noise(shape, np.uint32)}
    )
    write_exr(project / "in/only-ids.exr", {"id": noise(shape, np.uint32)})
    for name in ("int32", "uint32", "float64"):
        tifffile.imwrite(project / f"in/{name}.tif", noise(shape, np.dtype(name).type))
    for name, no_data in (("float32", -9999), ("float32", np.nan), ("int16", -9999), ("uint8", 0)):
        heights = noise(shape, np.dtype(name).type)
        heights[5:14, :9] = heights[::7, ::5] = no_data
        add_map(project, f"map-{name}-{no_data}", heights, no_data)
    chains = [
        [*FLIP, {"rotate": {"degrees": 90}}, {"crop": {"width": 30, "height": 31}}, {"pad": {"left": 3}}],
        [{"linear": {"gain": 2, "offset": 0.125}}, *UNCHANGED],
        [{"pad": {"width": 50, "height": 40, "value": 0.25}}],
        [{"resize": {"scale": 0.6, "extras": "nearest"}}],
        [{"gaussian_blur": {"sigma": 1.5}}],
        [{"median": {"radius": 2, "border": "wrap"}}],
        [{"threshold": {"level": 0.5}}],
    ]
    project.write(*({"name": f"n{at}", **image_job(chain=chain)} for at, chain in enumerate(chains)))
    logs = [project.run(f"--device={device}", f"--out={device}").stderr for device in devices()]
    assert len(list((project / "cpu").glob("*/images/*"))) == 10 * len(chains)
    for device, log in zip(devices(), logs, strict=True):
        assert contents(project / device) == contents(project / "cpu")
        assert log.count(FALSE_HOLES) == logs[0].count(FALSE_HOLES) > 0
