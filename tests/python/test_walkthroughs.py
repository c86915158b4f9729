"""Follows each walk-through as written, and holds its output, pictures and figures to the program's."""

import csv
import itertools
import json
import os
import re
import shutil

import numpy as np
import pytest
from harness import PROGRAM, ROOT, needs_checkout
from manual_console import as_on_the_page, follow, is_shown, steps_of
from PIL import Image
from test_slurm import slurm  # noqa: F401

pytestmark = needs_checkout

# Runs a script at once, and once for each index if it is an array.
SBATCH = r"""#!/bin/bash
script=${*: -1}
if [[ $script == --version ]]; then exit; fi
last=$(sed -n 's/^#SBATCH --array=0-//p' "$script")
log=$(sed -n 's/^#SBATCH --output="\(.*\)"/\1/p' "$script")
for index in $(seq 0 "${last:-0}"); do
  SLURM_ARRAY_TASK_ID=$index bash "$script" >>"${log/\%a/$index}" 2>&1
done
echo $$
"""


def walk(name, home, **variables):
    """Returns the page's text, with single spaces for its line breaks."""
    page = ROOT / f"docs/walkthrough-{name}.md"
    checkout, records = home / "gridkiln", home / "records"
    shutil.copytree(ROOT / "data", checkout / "data")
    (checkout / "build").mkdir()
    (checkout / "build/gridkiln").symlink_to(PROGRAM)
    records.mkdir()
    steps = list(steps_of(page))
    results = follow(steps, checkout, records, {**os.environ, "HOME": str(home), **variables})

    for step, following, (code, record) in zip(steps, [*steps[1:], None], results, strict=True):
        is_code_shown = following is not None and following.command == "echo $?"
        assert code == 0 or is_code_shown, f"$ {step.command}\n{record.read_text()}"
        if step.picture:
            with Image.open(record) as made, Image.open(page.parent / step.picture) as kept:
                assert np.array_equal(made, kept), f"to renew it: cp {record} docs/{step.picture}"
        else:
            printed = as_on_the_page(record.read_text())
            assert is_shown(printed, step.shown), f"$ {step.command}\n{printed}but the page has\n{step.shown}"
    return " ".join(page.read_text().split())


def results_of(folder):
    return json.loads((folder / "manifest.json").read_text())["results"]


def rows_of(folder):
    return list(csv.DictReader((folder / "sweep.csv").read_text().splitlines()))


def test_every_walkthrough_is_followed():
    assert {page.stem for page in (ROOT / "docs").rglob("walkthrough-*.md")} == {
        f"walkthrough-{name}" for name in ("wall", "photos", "nuclei", "sweep")
    }


def test_the_wall(tmp_path):
    text = walk("wall", tmp_path)
    out = tmp_path / "wall/out"
    (plain, surface), (bridged, cold) = (
        (results["heat_flow"]["bottom"], results["probes"]["surface"])
        for results in (results_of(out / "wall"), results_of(out / "bridge"))
    )

    layers = re.findall(r"\| ([\d.]+) / ([\d.]+) \| ([\d.]+) \|", text)
    resistances = [float(above) / float(below) for above, below, _ in layers]
    assert [f"{one:.3f}" for one in resistances] == [shown for *_, shown in layers]
    total, room = sum(resistances), resistances[-1]
    assert (plain, surface) == pytest.approx((0.6 * 20 / total, 20 - 20 * room / total), rel=1e-8)

    losses = [float(row["heat_flow.bottom"]) for row in rows_of(out / "refine")]
    first, second = (after - before for before, after in itertools.pairwise(losses))
    assert 0 < second < first / 2
    assert f"{losses[-1]:.1f}" == f"{losses[-1] + second:.1f}"

    for statement in (
        f"So {plain:.3f} W/m come in",
        f"The inner surface is at {surface:.2f} °C",
        f"The sum is {total:.3f}, so the U-value is {1 / total:.3f} W",
        f"0.6 × 20 / {total:.3f} = {plain:.3f} W/m",
        f"20 × {room:.3f} / {total:.3f} = {surface:.2f} °C",
        f"rises to {bridged:.3f} W/m, which is {100 * (bridged / plain - 1):.0f} % more",
        f"falls to {cold:.2f} °C",
        f"moves by {first:.3f} W/m, and then by {second:.3f}.",
        f"Quote {losses[-1]:.1f} W/m",
        f"({losses[-1]:.3f} − {plain:.3f}) / 20 = {(losses[-1] - plain) / 20:.2f} W",
    ):
        assert statement in text


def test_the_photos(tmp_path):
    text = walk("photos", tmp_path)
    for place, name in (("first", "day1/IMG_0001"), ("second", "day2/IMG_0002")):
        with Image.open(tmp_path / f"album/out/small/images/{name}.png") as image:
            assert f"The {place} is {image.width} by {image.height}" in text
    assert not list((tmp_path / "album/out").rglob("cut.*"))


def test_the_nuclei(tmp_path):
    walk("nuclei", tmp_path)
    with (
        Image.open(tmp_path / "plate/flat.tif") as made,
        Image.open(ROOT / "data/microscope/flat.tif") as lamp,
    ):
        assert np.corrcoef(np.ravel(made), np.ravel(lamp))[0, 1] > 0.5  # the wells' own background slopes too


@pytest.fixture
def scripts_alone(tmp_path):
    (tmp_path / "bin").mkdir()
    for name, script in (("sbatch", SBATCH), ("squeue", "#!/bin/sh\n")):
        (tmp_path / "bin" / name).write_text(script)
        (tmp_path / "bin" / name).chmod(0o755)
    return {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}


@pytest.mark.parametrize("cluster", ["scripts_alone", "slurm"])
def test_the_sweep(tmp_path, request, cluster):
    text = walk("sweep", tmp_path, **request.getfixturevalue(cluster))
    tried = results_of(tmp_path / "study/trial/plate")["probes"]["middle"]
    assert f"the probe reads {tried:.2f}." in text
    assert float(rows_of(tmp_path / "study/out/plate")[-1]["probes.middle"]) == tried
