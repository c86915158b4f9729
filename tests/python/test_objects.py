"""Labels and their tables, against SciPy and scikit-image."""

import heapq
import itertools
import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile
from harness import changed_by, contents, devices, image_job
from images import convert, errors, noise, saved
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from skimage import measure

MEASURE = {"measure": {"name": "cells"}}
COUNT = [{"threshold": {"level": 0.5}}, "label", MEASURE]
STRUCTURES = {4: ndimage.generate_binary_structure(2, 1), 8: np.ones((3, 3))}


def blobs(seed, shape=(90, 130), sigma=2.5):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), sigma)
    return np.clip(32767 + (field - 0.5) / field.std() * 9000 - 2000, 0, 65535).astype(np.uint16)


def spiral(side):
    mask = np.zeros((side, side), bool)
    x = y = 0
    lengths = [side - 1, *(length for length in range(side - 1, 0, -2) for _ in range(2))]
    for length, (dx, dy) in zip(lengths, itertools.cycle([(1, 0), (0, 1), (-1, 0), (0, -1)])):
        for _ in range(length):
            mask[y, x] = True
            x, y = x + dx, y + dy
    return mask


def disks(*centres, radius=20, shape=(70, 110)):
    y, x = np.indices(shape)
    return np.any([(x - cx) ** 2 + (y - cy) ** 2 <= radius**2 for cx, cy in centres], axis=0)


MASKS = {
    "blobs": blobs(1) > 32767,
    "grain": np.random.default_rng(1).random((150, 97)) > 0.45,
    "spiral": spiral(201),
    "chequer": np.indices((9, 64)).sum(axis=0) % 2 == 0,
    "empty": np.zeros((5, 33), bool),
    "full": np.ones((4, 32), bool),
    "dot": np.ones((1, 1), bool),
    "column": np.arange(40).reshape(40, 1) % 3 > 0,
}


def write_masks(project, masks):
    for name, mask in masks.items():
        tifffile.imwrite(project / f"in/{name}.tif", mask.astype(np.uint8) * 255)


def table(project):
    return pd.read_csv(project.out / "cells.csv", float_precision="round_trip")


def in_row_order(labels):
    numbers, first = np.unique(labels[labels > 0], return_index=True)
    renumbered = np.zeros(labels.max() + 1, int)
    renumbered[numbers[np.argsort(first)]] = np.arange(1, len(numbers) + 1)
    return renumbered[labels]


@pytest.mark.parametrize("device", devices())
def test_labels_and_filled_holes_are_those_of_scipy(project, device):
    write_masks(project, MASKS)
    chains = {
        "4": {"label": {"connectivity": 4}},
        "8": "label",
        "large": {"label": {"min_area": 5}},
        "filled": "fill_holes",
    }
    project.write(*({"name": name, **image_job(chain=[step])} for name, step in chains.items())).run(
        f"--device={device}"
    )
    for name, mask in MASKS.items():
        found = {job: tifffile.imread(project / f"out/{job}/images/{name}.tif") for job in chains}
        for connectivity, structure in STRUCTURES.items():
            assert found[str(connectivity)].dtype == np.uint16
            assert_array_equal(found[str(connectivity)], ndimage.label(mask, structure)[0], name)
        is_large = np.bincount(found["8"].ravel())[found["8"]] >= 5
        assert_array_equal(found["large"], in_row_order(found["8"] * is_large), name)
        assert_array_equal(found["filled"], 255 * ndimage.binary_fill_holes(mask), name)


def flooded(mask, structure, reach):
    """The watershed of kernels/objects, by one serial flood from the markers, over SciPy's distances."""
    objects = ndimage.label(mask, structure)[0]
    heights = np.rint(ndimage.distance_transform_edt(mask) ** 2).astype(int)
    ranks = heights * mask.size - np.arange(mask.size).reshape(mask.shape)
    steps = [(dy - 1, dx - 1) for dy, dx in np.argwhere(structure) if (dy, dx) != (1, 1)]
    pixels = [tuple(pixel) for pixel in np.argwhere(mask)]
    inside = set(pixels)
    links = {pixel: [] for pixel in pixels}
    peaks = ranks == ndimage.maximum_filter(ranks, footprint=structure)
    queue = []
    for y, x in pixels:
        near = [(y + dy, x + dx) for dy, dx in steps if (y + dy, x + dx) in inside]
        for other in near:
            later, earlier = max(other, (y, x)), min(other, (y, x))
            links[y, x].append(
                ((-min(heights[y, x], heights[other]), -later[0], -later[1], -earlier[0], -earlier[1]), other)
            )
        if higher := [other for other in near if ranks[other] > ranks[y, x]]:
            uphill = max(
                higher[::-1] if (x + y) % 2 else higher,
                key=lambda at: (not peaks[at], heights[at], at[0] == y or at[1] == x),
            )
            links[y, x].append(((-np.inf,), uphill))
            links[uphill].append(((-np.inf,), (y, x)))
        window = np.s_[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
        if ranks[y, x] == ranks[window][objects[window] == objects[y, x]].max():
            queue.append(((-np.inf,), (y, x), len(queue) + 1))
    labels = np.zeros(mask.shape, int)
    while queue:
        _, pixel, number = heapq.heappop(queue)
        if labels[pixel] == 0:
            labels[pixel] = number
            for cost, other in links[pixel]:
                heapq.heappush(queue, (cost, other, number))
    return in_row_order(labels)


@pytest.mark.parametrize(("connectivity", "reach"), [(4, 2), (8, 7)])
def test_the_watershed_is_that_of_a_serial_flood(project, connectivity, reach):
    masks = {
        "blobs": blobs(2, sigma=4) > 29000,
        "grain": MASKS["grain"][:40],
        "spiral": spiral(31),
        "column": MASKS["column"],
    }
    write_masks(project, masks)
    convert(project, [{"label": {"split": "watershed", "connectivity": connectivity, "min_distance": reach}}])
    for name, mask in masks.items():
        assert_array_equal(
            saved(project, f"{name}.tif"), flooded(mask, STRUCTURES[connectivity], reach), name
        )


def test_the_watershed_divides_touching_disks_evenly_and_leaves_one_whole(project):
    pairs = {
        "across": disks((40, 35), (70, 35)),
        "down": disks((40, 35), (70, 35)).T,
        "slanted": disks((40, 25), (64, 43)),
    }
    write_masks(project, {**pairs, "one": disks((50, 35)), "full": MASKS["full"]})
    convert(project, [{"label": {"split": "watershed"}}, MEASURE])
    areas = table(project).groupby("file").area.agg(list)
    for name, mask in pairs.items():
        first, second = areas[f"{name}.tif"]
        assert first + second == mask.sum() and first == pytest.approx(second, rel=0.02)
    assert len(areas["one.tif"]) == len(areas["full.tif"]) == 1


def test_the_figures_are_those_of_regionprops(project):
    stack = np.stack([blobs(3), np.zeros((90, 130), np.uint16), blobs(4)])
    tifffile.imwrite(project / "in/a.tif", stack, photometric="minisblack")
    convert(project, [*COUNT, {"measure": {"name": "counts", "scale": "stored"}}])
    found, counts = table(project), pd.read_csv(project.out / "counts.csv")
    expected = [
        [page, one.label, one.area, *one.centroid[::-1], one.bbox[1], one.bbox[0], *one.image.shape[::-1]]
        + [
            figure(one.image_intensity[one.image].astype(float))
            for figure in (np.mean, np.std, np.min, np.max, np.sum)
        ]
        for page, plane in enumerate(stack)
        for one in measure.regionprops(measure.label(plane > 32767), plane)
    ]
    assert ",".join(found.columns) == "file,page,label,area,x,y,left,top,width,height,mean,std,min,max,sum"
    assert_allclose(counts.iloc[:, 1:], expected, rtol=1e-12)
    assert_allclose(found.iloc[:, 10:] * 65535, counts.iloc[:, 10:], rtol=1e-7, atol=0.01)
    assert project.manifest()["results"]["objects"] == {"cells": len(expected), "counts": len(expected)}


def test_100000_objects_widen_every_page_of_a_tiff_and_fail_a_png(project):
    dots = np.zeros((2, 500, 800), np.uint8)
    dots[0, 3, 4] = dots[1, ::2, ::2] = 255
    tifffile.imwrite(project / "in/a.tif", dots, photometric="minisblack")
    Image.fromarray(dots[1]).save(project / "in/b.png")
    Image.fromarray(dots[0]).save(project / "in/c.jpg")
    convert(project, COUNT, code=1)
    assert "uint16 in png cannot hold 100000 labels" in errors(project)["b.png"]
    assert "jpeg would change the numbers of labels" in errors(project)["c.jpg"]
    assert saved(project, "a.tif").dtype == np.uint32
    assert_array_equal(saved(project, "a.tif"), [ndimage.label(page)[0] for page in dots])
    assert table(project).label.tolist() == [1, *range(1, 100001)]


@pytest.mark.parametrize(
    "save", [{"format": "png", "depth": "uint8"}, {"depth": "float"}, {"format": "webp"}]
)
def test_labels_keep_their_numbers_at_any_depth_and_through_moves(project, save):
    write_masks(project, {"a": MASKS["blobs"]})
    convert(project, ["label", {"flip": {"axis": "x"}}, {"dilate": {"radius": 1}}], **save)
    found = np.atleast_3d(Image.open(next((project.out / "images").iterdir())))[..., 0]
    assert_array_equal(found, ndimage.grey_dilation(measure.label(MASKS["blobs"])[:, ::-1], 3))


def test_one_table_holds_files_of_any_name_channels_and_calibration(project):
    gray, rgb = noise((6, 8), np.uint16), noise((6, 8, 3))
    tifffile.imwrite(project / "in/=a.tif", gray, imagej=True, resolution=(2, 4), metadata={"unit": "um"})
    tifffile.imwrite(project / 'in/b,"\n.tif', rgb, photometric="rgb")
    tifffile.imwrite(project / "in/c.tif", gray, ome=True, metadata={"PhysicalSizeX": 3, "PhysicalSizeY": 3})
    tifffile.imwrite(
        project / "in/d.tif", np.float32([[1, -9999], [3, 5]]), extratags=[(42113, "s", 0, "-9999")]
    )
    halved = [{"resize": {"scale": 0.5}}, {"keep": "half"}, {"measure": {"name": "half", "of": "half"}}]
    convert(project, [{"measure": {"name": "cells", "scale": "stored"}}, *halved])
    found = table(project)
    assert found.file.tolist() == ["'=a.tif", 'b,"\n.tif', "c.tif", "d.tif"]
    assert_array_equal(found.sum_0, [gray.sum(), rgb[..., 0].sum(), gray.sum(), 9])
    assert_array_equal(found.max_2, [np.nan, rgb[..., 2].max(), np.nan, np.nan])
    assert found.unit.fillna("").tolist() == ["um", "", "µm", ""]
    for rows in (found, pd.read_csv(project.out / "half.csv")):
        assert_array_equal(rows.area_calibrated, [6, np.nan, 432, np.nan])


@pytest.mark.parametrize(
    ("chain", "code", "message"),
    [
        ([{"measure": {"name": "a", "of": "smoth"}}], 2, 'no earlier step keeps an image as "smoth"'),
        ([{"keep": "input"}], 2, 'already kept as "input"'),
        ([{"label": {"connectivity": 6}}], 2, "connectivity must be 4 or 8"),
        ([MEASURE, MEASURE], 2, 'the name "cells" is taken'),
        ([{"label": {"min_distance": 3}}], 2, "min_distance needs split: watershed"),
        ([{"resize": {"scale": 0.5}}, *COUNT], 1, "measure: input is 32 by 24, and the image is 16 by 12"),
        (["label", "invert", MEASURE], 1, "measure: invert has changed the labels"),
    ],
)
def test_mistakes_are_named(project, chain, code, message):
    project.add_images("in/a.png")
    assert message in convert(project, chain, code=code)


@pytest.fixture
def plate(project):
    for number in range(3):
        tifffile.imwrite(project / f"in/{number}.tif", blobs(number, (40, 50)))
    project.write(image_job(chain=COUNT)).run()
    return project


def test_the_table_follows_the_inputs_and_only_what_changed_is_redone(plate):
    closing = {"cells.csv", "manifest.json", "report.html"}
    before = table(plate)
    assert changed_by(plate) == set()
    tifffile.imwrite(plate / "in/1.tif", blobs(0, (40, 50)))
    assert changed_by(plate) == {"images/1.tif", "rows/cells/1.tif.csv", *closing}
    assert (
        table(plate).query("file == '1.tif'").area.tolist() == before.query("file == '0.tif'").area.tolist()
    )
    (plate / "in/0.tif").rename(plate / "0.tif")
    assert plate.states() == ["partial"]
    assert changed_by(plate) == closing
    assert set(table(plate).file) == {"1.tif", "2.tif"} and changed_by(plate) == set()
    assert plate.manifest()["results"]["files"] == 2
    removed, verdict = plate.call("verify", "out/job", "--rerun").stdout.splitlines()
    assert "0.tif: it is no longer an input" in removed and "only partly verified" in verdict
    (plate / "0.tif").rename(plate / "in/0.tif")
    plate.run()
    assert set(table(plate).file) == {"0.tif", "1.tif", "2.tif"}
    (plate.out / "cells.csv").unlink()
    assert plate.states() == ["partial"] and changed_by(plate) == closing


def test_a_table_of_the_users_is_left_alone(project):
    project.add_images("in/a.png")
    project.write(image_job(chain=COUNT))
    (project / "out/job/cells.csv").write_text("mine")
    assert "cells.csv" in project.run(code=2).stderr
    assert (project.out / "cells.csv").read_text() == "mine"


def test_shards_give_the_same_table_and_report(plate):
    expected, report = contents(plate.out), (plate.out / "report.html").read_text()
    assert report.count("<b>outlines</b> of all objects") == 3 and "histogram of areas" in report
    for name, count in table(plate).file.value_counts().items():
        assert f">{name}</td><td>{count}</td>" in report
    shutil.rmtree(plate.out)
    for shard in range(2):
        plate.run(f"--shard={shard}/2")
    assert not (plate.out / "cells.csv").exists()
    assert changed_by(plate) == {"cells.csv", "manifest.json", "report.html"}
    assert contents(plate.out) == expected
    assert (plate.out / "report.html").read_text() == report


@pytest.mark.parametrize(
    "more", [{}, {"reduce": {"method": "median", "name": "flat"}}], ids=["table", "reduce"]
)
def test_a_kill_at_any_rename_loses_nothing(plate, more):
    shutil.rmtree(plate.out)
    plate.write(image_job(chain=COUNT, **more)).run_with_fault("kill", 10**6, "--threads=1", code=0)
    expected = contents(plate.out)
    renames = [at for at, (_, former) in enumerate(plate.logged_changes(), 1) if former]
    assert len(renames) >= 9
    for at in renames[2:]:
        shutil.rmtree(plate.out)
        assert plate.run_with_fault("kill", at, "--threads=1")[0].returncode != 0
        log = plate.run().stderr
        assert contents(plate.out) == expected
    assert "0 filtered" in log
