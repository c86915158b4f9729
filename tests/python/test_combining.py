"""Second images, the steps along a stack, and reductions, against NumPy and SciPy."""

import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile
from harness import Project, changed_by, contents, image_job, most_of
from images import convert, errors, noise, tiff
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage.filters import threshold_otsu

OPERATIONS = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "min": np.minimum,
    "max": np.maximum,
    "difference": lambda a, b: abs(a - b),
}
HYPERSTACK = noise((2, 5, 3, 6, 7), np.float32)  # t, z, c, y and x
NO_DATA = [(42113, "s", 0, "-9999")]


def write(project, name, pixels, **options):
    tifffile.imwrite(project / name, pixels, **{"photometric": "minisblack", **options})


def results(project, chains, name="a.tif"):
    project.write(*({"name": job, **image_job(chain=chain)} for job, chain in chains.items())).run()
    return {job: tifffile.imread(project / f"out/{job}/images/{name}") for job in chains}


def test_combine_takes_kept_images_files_and_partners(project):
    stack, gray = HYPERSTACK[0, :, 0], HYPERSTACK[1, 0, 0]
    write(project, "in/x/a.tif", stack)
    write(project, "second/x/a.tif", stack[::-1])
    write(project, "a_one.tif", gray)
    chains = {op: [{"combine": {"with": "second/{folder}/{name}", "op": op}}] for op in OPERATIONS}
    sources = {"single": "{stem}_one.tif", "file": "a_one.tif", "input": "input", "kept": "negative"}
    for job, source in sources.items():
        chains[job] = ["invert", {"keep": "negative"}, {"combine": {"with": source, "op": "add"}}]
    found = results(project, chains, "x/a.tif")
    for op, operation in OPERATIONS.items():
        assert_array_equal(found[op], operation(stack, stack[::-1]), op)
    for job, second in zip(sources, (gray, gray, stack, 1 - stack), strict=True):
        assert_array_equal(found[job], 1 - stack + second, job)


@pytest.mark.parametrize("trust", [[], ["--trust-times"]])
def test_partners_are_tracked_like_inputs(project, trust):
    project.add_images("in/a.png", "in/b.png", "in/c.png", "masks/a.png", "masks/b.png", "masks/c.png")
    project.write(image_job(chain=[{"combine": {"with": "masks/{stem}.png", "op": "multiply"}}])).run()
    assert changed_by(project, *trust) <= {"manifest.json"}
    shutil.copy(project / "masks/a.png", project / "masks/b.png")
    assert "masks/b.png has changed" in project.call("verify", "out/job", "--rerun", code=1).stdout
    assert changed_by(project, *trust) == {"images/b.png", "manifest.json", "report.html"}

    moved = Project(project.folder / "moved")
    for name in ("in", "masks", "out"):
        shutil.copytree(project / name, moved / name)
    shutil.copy(project / "job.yaml", moved / "job.yaml")
    assert changed_by(moved, *trust) <= {"manifest.json", "report.html"}
    moved.call("verify", "out/job", "--rerun")

    (project / "masks/a.png").unlink()
    project.add_images("masks/b.png", size=(5, 4))
    project.run(*trust, code=1)
    assert errors(project) == {
        "a.png": "combine: its partner masks/a.png is missing",
        "b.png": "combine with masks/b.png: it is 4 by 5, and the image is 32 by 24",
    }
    assert sorted(path.name for path in (project.out / "images").iterdir()) == ["a.png", "c.png"]


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_stack_steps_follow_the_axes_of_the_description(project, kind):
    order = (0, 1, 2, 3, 4) if kind == "imagej" else (2, 0, 1, 3, 4)
    axes = "".join("TZCYX"[axis] for axis in order)
    stack = HYPERSTACK.transpose(order)
    write(project, "in/a.tif", stack, metadata={"axes": axes}, **{kind: True})
    cases = {
        "select": (
            [{"select": {"c": 1, "z": {"from": 1, "to": 3}}}],
            HYPERSTACK[:, 1:4, 1:2].transpose(order),
        )
    }
    for method, axis in zip(("max", "min", "mean", "sum", "median", "median"), "zctzzt", strict=True):
        expected = getattr(np, method)(stack.astype(float), axes.index(axis.upper()))
        cases[method + axis] = [{"project": {"axis": axis, "method": method}}], expected
    modes = {
        "clamp": "nearest",
        "mirror": "reflect",
        "mirror101": "mirror",
        "wrap": "wrap",
        "zero": "constant",
    }
    for (border, mode), sigma_z in zip(modes.items(), (0.3, 2, 0.6, 0.3, 1), strict=True):
        sigmas = [{"Z": sigma_z, "Y": 1, "X": 1}.get(axis, 0) for axis in axes]
        blur = {"gaussian_blur": {"sigma": 1, "sigma_z": sigma_z, "border": border}}
        cases[border] = [blur], ndimage.gaussian_filter(stack.astype(float), sigmas, mode=mode)
    found = results(project, {job: chain for job, (chain, _) in cases.items()})
    for job, (_, expected) in cases.items():
        assert found[job].shape == expected.squeeze().shape, job
        assert_allclose(found[job], expected.squeeze(), atol=1e-6, err_msg=job)


def test_what_is_left_of_a_stack_is_described_truly(project):
    labels = [f"plane {number}" for number in range(30)]
    described = {"axes": "TZCYX", "unit": "um", "spacing": 3, "finterval": 9, "Labels": labels}
    write(project, "in/a.tif", HYPERSTACK, imagej=True, resolution=(2, 2), metadata=described)
    described = {"axes": "TZCYX", "PhysicalSizeZ": 3, "Channel": {"Name": ["red", "green", "blue"]}}
    write(project, "in/b.tif", HYPERSTACK, ome=True, metadata=described)
    convert(project, [{"select": {"c": 2, "t": 1}}])
    kept = tiff(project).imagej_metadata
    assert (kept["Labels"], kept["slices"], kept["spacing"]) == (labels[17::3], 5, 3)
    ome = tiff(project, "b.tif").ome_metadata
    assert "blue" in ome and "green" not in ome and "PhysicalSizeZ" in ome
    convert(project, ["project"])
    kept = tiff(project).imagej_metadata
    assert (kept["unit"], kept["finterval"], kept["images"]) == ("um", 9, 6)
    assert not {"Labels", "slices", "spacing"} & set(kept)
    assert tiff(project).pages[0].tags["XResolution"].value == (2, 1)
    assert "PhysicalSizeZ" not in tiff(project, "b.tif").ome_metadata


def test_plain_pages_are_z_and_may_share_their_levels(project):
    stack = noise((4, 20, 30), np.uint16) // 8
    stack[[0, 1, 3], 5:15, 5:15] += 30000
    write(project, "in/a.tif", stack)
    otsu = {"threshold": {"level": "otsu", "over": "stack"}}
    chains = {
        "otsu": [otsu, {"measure": {"name": "pages", "scale": "stored"}}],
        "normalize": [{"normalize": {"low": 5, "high": 95, "over": "stack"}}],
        "part": [{"select": {"z": {"from": 1, "to": 2}}}],
        "max": ["project"],
    }
    found = results(project, chains)
    assert_array_equal(found["otsu"] > 0, stack > threshold_otsu(stack.ravel()))
    assert found["otsu"][0].any() and not found["otsu"][2].any()
    assert_array_equal(pd.read_csv(project / "out/otsu/pages.csv")["sum"], stack.sum(axis=(1, 2)))
    low, high = np.percentile(stack, [5, 95])
    assert_allclose(found["normalize"], ((stack - low) / (high - low)).clip(0, 1) * 65535, atol=0.51)
    assert_array_equal(found["part"], stack[1:3])
    assert_array_equal(found["max"], stack.max(axis=0))
    assert "select: there is no z 4: the stack has 4 planes" in convert(
        project, [{"select": {"z": 4}}], code=1
    )
    assert "input has other pages" in convert(project, ["project", {"measure": {"name": "a"}}], code=1)
    assert "are clipped" in convert(project, [{"project": {"method": "sum"}}])


def test_arithmetic_that_a_whole_depth_clips_is_said_once_for_a_file(project):
    pages = np.uint8([[[100, 200, 200, 200, 9]], [[100, 100, 200, 200, 9]]])
    tifffile.imwrite(project / "in/a.tif", pages, photometric="minisblack")
    log = convert(project, [{"combine": {"with": "input", "op": "add"}}])
    assert log.count("are clipped") == 1 and "3 of 5 samples" in log
    assert "warning" not in convert(project, [{"combine": {"with": "input", "op": "multiply"}}])


def test_a_mistake_in_one_step_does_not_hide_an_unknown_name_in_another(project):
    project.add_images("in/a.png")
    log = convert(project, [{"median": {"radius": -1}}, {"measure": {"name": "a", "of": "smoth"}}], code=2)
    assert "radius" in log and "smoth" in log


def test_holes_have_no_weight_along_a_stack(project):
    with tifffile.TiffWriter(project / "in/a.tif") as file:
        for page in ([1, -9999, -9999], [2, 4, -9999], [9, 6, -9999]):
            file.write(np.float32([page]), extratags=NO_DATA, metadata=None)
    chains = {method: [{"project": {"method": method}}] for method in ("min", "mean", "median")}
    found = results(project, {**chains, "blur": [{"gaussian_blur": {"sigma": 0.1, "sigma_z": 1}}]})
    assert [found[method].ravel().tolist() for method in chains] == [
        [1, 4, -9999],
        [4, 5, -9999],
        [2, 5, -9999],
    ]
    assert found["blur"][0, 0, 1] == -9999 and 4 < found["blur"][1, 0, 1] < 6


def test_memory_does_not_grow_with_the_planes(project):
    chain = [{"gaussian_blur": {"sigma": 0.3, "sigma_z": 0.3}}, {"project": {"method": "mean"}}]
    peaks = []
    for planes in (8, 100):
        write(project, "in/a.tif", np.zeros((planes, 500, 500), np.uint8), compression="zlib")
        project.write(image_job(chain=chain))
        peaks.append(most_of(project.start("run", "job.yaml", "--device=cpu", "--threads=1"), "VmHWM"))
    assert peaks[1] - peaks[0] < 25_000  # kB; the planes would take 92,000


@pytest.mark.parametrize("method", ["mean", "median", "min", "max"])
def test_reduce_is_that_of_numpy(project, method):
    frames = noise((6, 9, 11, 3), np.uint16)
    for number, frame in enumerate(frames):
        write(project, f"in/{number}.tif", frame, photometric="rgb")
    project.write(image_job(chain=["invert"], reduce={"method": method, "name": "flat"})).run()
    assert set(contents(project.out)) == {"flat.tif", "identity.json", "manifest.json", "report.html"}
    assert_allclose(
        tifffile.imread(project.out / "flat.tif"), getattr(np, method)(1 - frames / 65535, 0), atol=2e-7
    )


def test_a_reduction_outlives_a_run_in_which_every_file_fails(project):
    write(project, "in/1.tif", np.float32([[1]]))
    project.write(image_job(chain=[], reduce={"method": "mean", "name": "flat"})).run()
    (project / "in/1.tif").write_text("no image")
    assert "still that of an earlier run" in project.run(code=1).stderr
    assert tifffile.imread(project.out / "flat.tif").item() == 1
    write(project, "in/1.tif", np.float32([[2]]))
    project.run()
    assert tifffile.imread(project.out / "flat.tif").item() == 2


@pytest.fixture
def reduced(project):
    for number in (1, 2, 6):
        write(project, f"in/{number}.tif", np.float32([[number]]))
    project.write(image_job(chain=[], reduce={"method": "mean", "name": "flat"})).run()
    return project


def manifest_warnings(project):
    return [entry["warning"] for entry in project.manifest()["warnings"]]


@pytest.mark.parametrize("is_withdrawn", [False, True])
def test_a_reduction_of_fewer_files_is_announced_and_stays_on_record(reduced, is_withdrawn):
    if is_withdrawn:
        (reduced.out / "manifest.json").rename(reduced / "out/job/.gridkiln/withdrawn-1")
    (reduced / "in/1.tif").unlink()
    (job,) = reduced.plan()
    assert job["items_done"] == 0 and job["reason"] == (
        "flat.tif will be replaced by one without the inputs that are gone: 1.tif; "
        "to make flat.tif, its finished files are filtered again"
    )
    warning = "flat.tif is replaced by one of 2 files, without those that are gone or have failed: 1.tif"
    assert warning in reduced.run().stderr and tifffile.imread(reduced.out / "flat.tif").item() == 4
    (reduced.out / "report.html").unlink()
    assert "only its" in reduced.plan()[0]["reason"]
    reduced.run()
    assert manifest_warnings(reduced) == [warning]
    write(reduced, "in/7.tif", np.float32([[7]]))
    assert "warning" not in reduced.run().stderr and manifest_warnings(reduced) == []
    (reduced / "in/2.tif").write_text("no image")
    assert "gone or have failed: 2.tif" in reduced.run(code=1).stderr


def test_a_reduction_outlives_all_its_inputs(reduced):
    for path in list((reduced / "in").iterdir()):
        path.unlink()
    assert reduced.plan()[0]["reason"] == "no input is left, so flat.tif stays as it is"
    reduced.run()
    assert manifest_warnings(reduced) == ["flat.tif is still that of an earlier run, since no input is left"]
    assert tifffile.imread(reduced.out / "flat.tif").item() == 3 and changed_by(reduced) == set()
    assert "not comparable: flat.tif" in reduced.call("verify", "out", "--rerun").stdout
    write(reduced, "in/9.tif", np.float32([[9]]))
    assert "flat.tif is replaced by one of 1 file; the earlier one may" in reduced.run().stderr


@pytest.mark.parametrize(
    "text,message",
    [
        ("chain: [{measure: {name: a/b}}]", "name must be a name for a table"),
        ("reduce: {method: max, name: a/b}", "name must be a name for an image"),
        ("chain: [{combine: {with: {stem}.png, op: add}}]", "3:28: put quotes around a path with {stem}"),
        ("chain: [{combine: {op: add, with: masks/{name}}}]", "put quotes around a path with {name}"),
        ("chain:\n  - combine:\n      with: {folder}/a.png", "5:13: put quotes around a path with {folder}"),
        ("chain: [{combine: {with: {name}, op: add}}]", "but is a map; put quotes around the path"),
    ],
)
def test_a_mistaken_name_or_path_is_explained(project, text, message):
    (project / "job.yaml").write_text(f"image:\n  inputs: in\n  {text}\n")
    assert message in project.call("plan", "job.yaml", code=2).stderr


def test_a_reduction_follows_its_inputs(project):
    def mean():
        return tifffile.imread(project.out / "flat.tif").item()

    for number in (1, 2, 6):
        write(project, f"in/{number}.tif", np.float32([[number]]))
    project.write(image_job(chain=[], reduce={"method": "mean", "name": "flat"}))
    for shard in range(2):
        project.run(f"--shard={shard}/2")
    assert "0 filtered" in project.run().stderr and mean() == 3
    assert changed_by(project) == set() and project.states() == ["done"]
    project.call("verify", "out/job", "--rerun")
    (project.out / "report.html").unlink()
    assert changed_by(project) == {"manifest.json", "report.html"}
    write(project, "in/7.tif", np.float32([[7]]))
    assert "4 filtered" in project.run().stderr and mean() == 4
    (project / "in/1.tif").unlink()
    assert project.states() == ["partial"]
    assert "3 filtered" in project.run().stderr and mean() == 5
    write(project, "in/0.tif", np.float32([[1, 1]]))
    write(project, "in/stack.tif", np.ones((2, 1, 1), np.float32), metadata=None)
    write(project, "in/stack.tif", np.ones((1, 1), np.float32), metadata=None, append=True)
    project.run(code=1)
    assert (
        "its result is 2 by 1" in errors(project)["0.tif"]
        and "select or project" in errors(project)["stack.tif"]
    )
    assert mean() == 5
