"""`run --mpi`: one simulation on several ranks."""

import contextlib
import os
import re
import shutil
import signal
import subprocess

import h5py
import numpy as np
import pytest
import tifffile
from bodies import BUILT, COPPER, FOAM, GRADED, MIXED, air, body, box, plate, rect
from harness import PROGRAM, Project, devices, heat_job, image_job, output_of, preloading
from launchers import (
    account,
    await_new_checkpoint,
    descendants,
    finish,
    mpiexec,
    process_of_rank,
    run_command,
    run_ranks,
    start,
    start_ranks,
    unavailable,
)
from PIL import Image

STEEL = {
    "conductivity": {"by_temperature": [[20, 14], [1400, 32]]},
    "density": 7900,
    "heat_capacity": 500,
    "melting": {"from": 300, "to": 350, "latent_heat": 270e3},
}
ALL_FIELDS = {"fields": ["temperature", "heat_flux", "material", "peak"]}


def plane(height, **changes):
    """A probe on every row, and heaters that cross every cut and switch within a pass."""
    return heat_job(
        grid={"width": 41, "height": height},
        heaters=[
            rect(3, 0, 2, height, temperature=3, until=21),
            {"polygon": [[8, 0], [30, height], [20, height]], "temperature": -1, "from": 5, "until": 70},
            rect(25, 0, 9, 1, temperature=2),
        ],
        probes={f"p{y}": {"x": 6 + y % 30, "y": y} for y in range(height)},
        **changes,
    )


def volume(depth, **changes):
    return heat_job(
        grid={"width": 21, "height": 13, "depth": depth},
        k=0.15,
        heaters=[
            {"sphere": {"x": 9, "y": 6, "z": depth // 2, "radius": depth // 2}, "temperature": 2, "until": 3},
            {"circle": {"x": 16, "y": 3, "radius": 2}, "temperature": -1, "from": 6, "until": 71},
            box(0, 9, depth - 1, 5, 3, 1, temperature=4),
        ],
        probes={f"p{z}": {"x": z % 21, "y": 8, "z": z} for z in range(depth)},
        **changes,
    )


def in_time(job, duration, snapshots=None, **changes):
    record = {"snapshots": {"every": duration / 2, **(snapshots or {})}, "probes": {"every": duration / 8}}
    return {"conduction": {**job, "initial": 20, "duration": duration, "record": record, **changes}}


def laser(side, cell):
    """Its beam moves across every cut."""
    return in_time(
        body(
            side,
            side,
            1.5e-3,
            cell,
            STEEL,
            regions=[box(0, 0, 5e-4, 2e-4, 2e-4, 5e-4, material="void")],
            heaters=[
                {
                    "gaussian": {"sigma": 1e-4},
                    "path": [[0, 4e-4, 4e-4, 0], [8e-3, 3e-4, 4e-4, 1.5e-3]],
                    "power": 30,
                }
            ],
            boundary={
                "left": air(20, 20, radiation={"emissivity": 0.4, "ambient": 20}),
                "back": {"flux": 1e5},
            },
        ),
        8e-3,
        {"fields": ["temperature", "peak"]},
        probes={f"p{z}": {"x": 4e-4, "y": 0, "z": z / 1e4} for z in range(16)},
    )


def jobs():
    along_y = {f"p{y}": {"x": 0.37 * (y % 2), "y": y / 200} for y in range(47)}
    named = {
        "plane": plane(171, boundary={"top": {"temperature": 1}}),
        "ring": plane(67, boundary="periodic", precision="float64"),
        "strip": plane(7, boundary={"top": "periodic", "bottom": "periodic"}),
        "row": plane(3),
        "volume": volume(43, boundary={"back": {"temperature": 1}}),
        "torus": volume(
            17,
            boundary="periodic",
            record={"snapshots": {"every": 30, "compression": "gzip"}, "probes": {"every": 1}},
        ),
        "sweep": {**heat_job(), "sweep": {"heat.k": [0.1, 0.2]}},
        # Each rank has whole pages of the file to write.
        "pages": heat_job(grid={"width": 701, "height": 603}, steps=41),
        # Some ranks have whole chunks to compress, and some have none.
        "chunks": heat_job(
            grid={"width": 1300, "height": 1207},
            steps=3,
            record={"snapshots": {"compression": "gzip", "every": 3}},
        ),
        "mixed": in_time(MIXED, 2, probes=along_y),
        "rings": in_time(
            MIXED, 2, ALL_FIELDS, cell=GRADED, geometry="axisymmetric", origin={"x": 0.01, "y": 0}
        ),
        "built": in_time(BUILT, 2, ALL_FIELDS, cell=GRADED, probes={"p": {"x": 0.1, "y": 0.32, "z": 0.04}}),
        # Some segments of its contacts lie within a part, and some across a cut.
        "faces": in_time(body(0.7, 0.6, 0.51, 0.01, FOAM, boundary=air(9, 0)), 80),
        # All their contacts lie on the middle cut, so that one part sums them alone.
        "duct": in_time(plate(8, 8, 1, COPPER, regions=[rect(0, 4, 8, 4, surface=air(2, 100))]), 2e4),
        "held": in_time(body(4, 3, 8, 1, STEEL, heaters=[box(0, 0, 0, 4, 3, 4, temperature=400)]), 2e5),
        "laser": laser(8e-4, 1e-4),
        "melt": in_time(
            plate(0.02, 0.031, 0.001, STEEL, regions=[rect(0, 0.01, 0.01, 0.02, material=COPPER)]),
            0.4,
            boundary={"left": {"temperature": 900}},
            heaters=[{"gaussian": {"sigma": 3e-3}, "at": {"x": 0.01, "y": 0.015}, "power": 1e5}],
        ),
    }
    return [{"name": name, **job} for name, job in named.items()]


@pytest.fixture(scope="module")
def undivided(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("undivided").resolve())
    project.write(*jobs()).run("--device=cpu")
    return account(project / "out")


@pytest.mark.parametrize("device", devices())
@pytest.mark.parametrize(
    "flavour,ranks", [("mpich", 1), ("openmpi", 2), ("mpich", 3), ("openmpi", 4), ("openmpi", 5)]
)
def test_any_number_of_ranks_gives_the_bytes_of_one_device(project, undivided, device, flavour, ranks):
    log = run_ranks(project.write(*jobs()), ranks, f"--device={device}", "--log-level=debug", flavour=flavour)
    assert account(project / "out") == undivided
    assert ranks == 1 or f"{ranks} parts, with halos 16 deep" in log
    assert log.count("plane: wrote") == 1


@pytest.mark.parametrize("device", devices())
@pytest.mark.parametrize(
    "job",
    [
        # A block of the checkpoint's digest lies within a part, and another across a cut.
        heat_job(
            grid={"width": 2100, "height": 2111},
            precision="float64",
            steps=60,
            record={"probes": {"every": 7}},
        ),
        laser(4e-3, 1e-4),
    ],
    ids=["heat", "conduction"],
)
def test_a_checkpoint_goes_on_with_any_number_of_ranks(project, job, device):
    project.write(job).run("--out=whole", "--device=cpu")
    options = ["--max-time=0s", f"--device={device}"]
    run_ranks(project, 2, *options, code=75)
    logs = [project.run(*options, code=75).stderr, run_ranks(project, 3, *options, code=75)]
    logs.append(run_ranks(project, 4, f"--device={device}"))
    assert all("resuming from" in log and "going back" not in log for log in logs), logs
    assert account(project / "out") == account(project / "whole")


def test_named_files_and_more_steps_work_on_ranks(project):
    project.add_images("mask.png", "start.png", size=(33, 48))
    record = {"frames": {"every": 45, "colormap": "none"}, "snapshots": {"every": 40}}
    heaters = [{"mask": "mask.png", "temperature": 2, "until": 50}]
    project.write(heat_job(initial={"file": "start.png"}, heaters=heaters, record=record)).run("--out=whole")
    run_ranks(project, 2, "--set=heat.steps=0")
    assert "resuming from" in run_ranks(project, 3, "--extend")
    assert account(project / "out") == account(project / "whole")


def test_a_body_that_is_painted_slab_by_slab_gives_the_same_bytes_and_warnings(project):
    labels = np.zeros((14, 12, 48), np.uint8)
    labels[:5] = np.random.default_rng(1).integers(0, 3, (5, 12, 48))
    labels[9:, 2:5, 30:] = 1
    tifffile.imwrite(project / "scan.tif", labels, photometric="minisblack")
    job = body(
        0.48,
        0.12,
        0.14,
        0.01,
        "foam",
        materials={"foam": FOAM, "steel": STEEL},
        regions=[
            box(0.1, 0.05, 0.07, 0.01, 0.01, 0.01, material="steel"),
            {"labels": "scan.tif", "materials": {1: "steel", 2: "void", 3: "steel"}},
            {"sphere": {"x": 0.1, "y": 0.06, "z": 0.07, "radius": 0.04}, "surface": air(30, 90)},
        ],
        heaters=[box(0.25, 0, 0.03, 0.1, 0.1, 0.1, name="chip", power=30)],
        boundary={
            side: [box(0, 0, 0.06, 0.3, 0.07, 0.08, temperature=70)] for side in ("left", "top", "back")
        },
        probes={"p": {"x": 0.145, "y": 0.06, "z": 0.07}},
    )
    project.write(in_time(job, 8, ALL_FIELDS)).run("--out=whole")
    run_ranks(project, 3)
    assert account(project / "out") == account(project / "whole")
    warnings = project.manifest()["warnings"]
    assert len(warnings) >= 2 and warnings == project.manifest("whole/job")["warnings"]


@pytest.mark.parametrize("shape", [(135, 64, 63), (1031, 517)], ids=["pages", "rows"])
def test_a_porous_scan_that_is_too_large_to_keep_gives_the_same_bytes(project, shape):
    labels = np.random.default_rng(2).choice([0, 1, 2], shape, p=[0.8, 0.19, 0.01]).astype(np.uint8)
    tifffile.imwrite(project / "scan.tif", labels, photometric="minisblack", rowsperstrip=7)
    sides = [side / 100 for side in reversed(shape)]
    job = (body if len(shape) == 3 else plate)(*sides, 0.01, FOAM)
    pores = rect(0, 0, *sides[:2], surface=air(3, 90))
    job["regions"] = [pores, {"labels": "scan.tif", "materials": {0: FOAM, 1: {**FOAM, "density": 50}}}]
    job["heaters"] = [rect(0.1, 0.2, 0.3, sides[1], name="strip", power=3)]
    project.write(in_time(job, 8, {"fields": ["temperature", "material"]})).run("--out=whole")
    run_ranks(project, 3)
    assert account(project / "out") == account(project / "whole")


def test_a_mask_of_many_pages_reaches_every_rank_across_a_periodic_edge(project):
    z, y, x = np.ogrid[:131, :257, :255]
    covered = (x * 7 + y * 3 + z * z) % 11 < 3
    tifffile.imwrite(project / "mask.tif", covered * np.uint8(255), photometric="minisblack")
    heaters = [
        {"mask": "mask.tif", "temperature": 5, "until": 1},
        {"mask": "mask.tif", "temperature": 2, "from": 2},
    ]
    grid = {"width": 255, "height": 257, "depth": 131}
    project.write(
        heat_job(grid=grid, k=0.1, steps=3, boundary="periodic", heaters=heaters, probes={}, record={})
    )
    project.run("--out=whole")
    run_ranks(project, 3)
    assert account(project / "out") == account(project / "whole")
    with h5py.File(project / "out/job/temperature.h5") as file:
        assert np.array_equal(file["temperature"][-1] == 2, covered)


def test_turned_masks_of_several_bands_are_taken_upright(project):
    covered = np.random.default_rng(3).random((1301, 1003)) < 0.3
    documents = []
    for turn in range(2, 9):
        stored = covered[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]
        stored = (stored.T if turn > 4 else stored) * np.uint16(65535)
        tifffile.imwrite(project / f"{turn}.tif", stored, rowsperstrip=9, extratags=[(274, "H", 1, turn)])
        initial = {"value": 0, "regions": [{"mask": f"{turn}.tif", "temperature": 1}]}
        job = heat_job(grid={"width": 1003, "height": 1301}, steps=0, initial=initial, heaters=[], record={})
        documents.append({"name": f"turn{turn}", **job})
    project.write(*documents).run("--out=whole")
    run_ranks(project, 3)
    assert account(project / "out") == account(project / "whole")
    for document in documents:
        with h5py.File(project / "out" / document["name"] / "temperature.h5") as file:
            assert np.array_equal(file["temperature"][0], covered)


def test_rank_0_compresses_the_part_of_a_rank_without_room(project):
    record = {"snapshots": {"compression": "gzip", "every": 3}}
    project.write(heat_job(grid={"width": 1300, "height": 1207}, steps=3, record=record)).run("--out=whole")
    ranks = [["-n", 1, *run_command(*options)] for options in ([], ["--memory=60M"], [])]
    finish(start(project, [mpiexec("openmpi"), *ranks[0], ":", *ranks[1], ":", *ranks[2]]))
    assert account(project / "out") == account(project / "whole")


def test_halos_of_18_megabytes_arrive_where_ranks_cannot_read_each_others_memory(project):
    job = heat_job(
        grid={"width": 140_000, "height": 64}, precision="float64", boundary="periodic", steps=17, record={}
    )
    project.write(job).run("--out=whole")
    run_ranks(project, 2, "--threads=2", env={"OMPI_MCA_btl_vader_single_copy_mechanism": "none"})
    assert account(project / "out") == account(project / "whole")


@pytest.mark.parametrize("name", ["start.png", "columns.h5"])
def test_a_start_and_a_mask_of_several_bands_reach_every_rank(project, name):
    y, x = np.ogrid[:4301, :2003]
    levels = (x * 7 + y * 13).astype(np.uint16)
    Image.fromarray(levels).save(project / "start.png", compress_level=1)
    with h5py.File(project / "columns.h5", "w") as file:
        file["temperature"] = levels.T / 65535
        file["temperature"].attrs["MATLAB_class"] = "double"
    initial = {"file": name, "regions": [{"mask": "start.png", "temperature": 2}]}
    grid = {"width": 2003, "height": 4301}
    project.write(heat_job(grid=grid, precision="float64", steps=0, initial=initial, heaters=[], record={}))
    run_ranks(project, 3)
    with h5py.File(project / "out/job/temperature.h5") as file:
        assert np.array_equal(file["temperature"][0], np.where(levels >= 32768, 2, levels / 65535))


@pytest.mark.parametrize("flavour", ["openmpi", "mpich"])
def test_a_signal_to_any_rank_stops_all_and_a_kill_leaves_none(project, flavour):
    project.write(heat_job(steps=1e12, record={}))
    for rank, number in [(2, signal.SIGUSR1), (0, signal.SIGKILL), (1, signal.SIGKILL), (0, signal.SIGTERM)]:
        launcher = start_ranks(project, 3, "--checkpoint-every=0s", "--device=cpu", flavour=flavour)
        await_new_checkpoint(project, launcher)
        processes = descendants(launcher.pid)
        os.kill(process_of_rank(processes, rank), number)
        # The log ends only once every rank has.
        log = finish(launcher, None if number == signal.SIGKILL else 75)
        assert log.count(f"stopped by {number.name}") == (number != signal.SIGKILL), log
        assert number == signal.SIGUSR1 or "resuming from" in log


def test_a_rank_that_is_killed_while_it_writes_loses_nothing(project):
    project.write(heat_job(grid={"width": 701, "height": 603}, record={"snapshots": {"every": 20}}))
    project.run("--out=whole")
    log = project / "changes.log"
    fault = preloading("faults", FAULT_ROOT=project.out, FAULT_LOG=log, FAULT_KIND="kill", FAULT_AT=6)
    command = run_command("--checkpoint-every=0s")
    harmed = ["env", *(f"{key}={value}" for key, value in fault.items()), *command]
    finish(start(project, [mpiexec("openmpi"), "-n", 2, *command, ":", "-n", 1, *harmed]), None)
    changes = log.read_text()
    assert "temperature.h5" in changes and ".pending" in changes  # so it writes its own part of both
    assert "resuming from" in run_ranks(project, 2)
    assert account(project / "out") == account(project / "whole")


@pytest.mark.parametrize(
    "prefix,options,code,cause",
    [
        ([], ["--memory=1M"], 1, "job: rank 1: job.yaml:1:19: a 3000 by 2000 grid does not fit: not enough"),
        ([], ["--device=gpu:99"], 3, "rank 1: cannot use --device gpu:99"),
        (["full"], [], 1, "job: rank 1: cannot write out/job/temperature.h5: No space left"),
    ],
)
def test_one_ranks_error_is_reported_once_and_ends_all(project, prefix, options, code, cause):
    project.write(heat_job(grid={"width": 3000, "height": 2000}, steps=1, record={}))
    if prefix:
        fault = preloading(
            "faults", FAULT_ROOT=project.out, FAULT_LOG=project / "log", FAULT_KIND=28, FAULT_AT=1
        )
        prefix = ["env", *(f"{key}={value}" for key, value in fault.items())]
    command = run_command("--device=cpu")
    launcher = [mpiexec("openmpi"), "-n", 1, *command, ":", "-n", 2, *prefix, *command, *options]
    log = finish(start(project, launcher), code)
    assert log.count(cause) == 1 and log.count("error:") == 1, log


def test_an_overflow_and_a_grid_too_large_fail_their_jobs_as_on_one(project):
    regions = [rect(0, 590, 9, 9, temperature=3e38)]
    project.write(
        heat_job(grid={"width": 701, "height": 603}, initial={"value": 0, "regions": regions}, record={}),
        {"name": "large", **in_time(body(200, 200, 200, 1), 1)},
    )
    log = run_ranks(project, 2, "--device=cpu", "--memory=10M", code=1)
    assert log.count("not finite at step 100") == 1
    assert re.search(r"large: job.yaml:3:\d+: a 200 by 200 by 200 grid does not fit", log), log
    assert not (project / "out/large").exists()


@pytest.mark.skipif("gpu" not in devices(), reason="needs a GPU")
def test_a_rank_that_falls_back_to_the_cpu_is_named(project):
    command = run_command()
    launcher = [mpiexec("openmpi"), "-n", 1, *command, ":", "-n", 2, "env", "CUDA_VISIBLE_DEVICES=", *command]
    log = finish(start(project.write(heat_job()), launcher))
    assert log.count("will wait for 2 ranks on the CPU") == 1 and "rank 1: there is no usable GPU" in log, log


def test_jobs_that_cannot_be_divided_are_refused_at_once(project):
    project.add_images("in/a.png")
    project.write(
        {"name": "fine", **heat_job()},
        {
            "name": "steady",
            "conduction": {**MIXED, "steady": True},
            "sweep": {"conduction.cell": [0.01, 0.005]},
        },
        {"name": "implicit", **in_time(MIXED, 2, method="implicit", time_step=1)},
        image_job(),
    )
    for log in (
        run_ranks(project, 2, code=2),
        project.call("submit", "job.yaml", "--ranks=2", code=2).stderr,
    ):
        for what in ("a steady job", "an implicit job", "a job of the kind image"):
            assert log.count(f"{what} cannot be divided among ranks") == 1, log
        assert log.count("--shards") == 3
    assert not (project / "out").exists()


def test_a_launcher_of_the_other_mpi_is_an_error_that_says_how_to_mend_it(project):
    mpiexec("mpich")
    log = run_ranks(project.write(heat_job()), 2, code=2, env={"GRIDKILN_MPI_LIBRARY": "libmpich.so.12"})
    assert log.count("makes each a world of one; start them with the mpiexec of MPICH") == 1
    assert not (project / "out").exists()


def test_mpi_is_loaded_only_on_demand(project):
    assert "libmpi" not in output_of("ldd", PROGRAM)
    missing = {"GRIDKILN_MPI_LIBRARY": "libabsent.so"}
    log = project.write(heat_job()).run("--mpi", env=missing, code=2).stderr
    assert "--mpi needs Open MPI or MPICH" in log and "libabsent.so" in log
    log = project.run("--mpi", env={"GRIDKILN_MPI_GPU_AWARE": "yes"}, code=2).stderr
    assert "GRIDKILN_MPI_GPU_AWARE must be 0 or 1, not yes" in log
    log = project.run(env={"LD_DEBUG": "files", "PMI_SIZE": "3", "PMI_RANK": "0"}).stderr
    assert "libmpi" not in log and "3 tasks were started, but each runs alone; give --mpi" in log


@pytest.fixture
def two_hosts():
    """Each has a name and a network of its own, and a cable to the other alone. Gives how to enter each."""
    if not all(map(shutil.which, ["unshare", "nsenter", "ip"])):
        unavailable("two hosts need unshare, nsenter and ip")
    with contextlib.ExitStack() as stack:
        pids = []
        for number in (1, 2):
            script = f"hostname host{number} && ip link set lo up && echo ready && cat"
            command = ["unshare", "--net", "--uts", "--ipc", "sh", "-c", script]
            holder = stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            )
            if not holder.stdout.readline():
                pytest.skip("namespaces cannot be made here")
            pids.append(str(holder.pid))
        hosts = [["nsenter", "--target", pid, "--net", "--uts", "--ipc"] for pid in pids]
        cable = ["ip", "link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", pids[1]]
        if subprocess.run([*hosts[0], *cable]).returncode != 0:
            pytest.skip("namespaces cannot be joined here")
        for number, host in enumerate(hosts, 1):
            output_of(
                *host, "sh", "-c", f"ip address add 10.0.0.{number}/24 dev cable && ip link set cable up"
            )
        yield hosts


def test_two_hosts_give_the_same_bytes(project, two_hosts):
    project.write(*(job for job in jobs() if job["name"] in ("ring", "volume", "pages", "mixed")))
    project.run("--out=whole")
    first, second = two_hosts
    (project / "rsh").write_text(f'#!/bin/sh\nshift\nexec {" ".join(second)} sh -c "$*"\n')
    (project / "rsh").chmod(0o755)
    options = ["--mca", "plm_rsh_agent", project / "rsh", "--host", "10.0.0.1:1,10.0.0.2:2", "-n", 3]
    note_host = ["sh", "-c", 'hostname >>hosts; exec "$@"', "sh"]
    finish(start(project, [*first, mpiexec("openmpi"), *options, *note_host, *run_command()]))
    assert sorted((project / "hosts").read_text().split()) == ["host1", "host2", "host2"]
    assert account(project / "out") == account(project / "whole")
