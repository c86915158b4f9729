"""`submit`: its script, and its arrays on a real Slurm, which tools/slurm starts on loopback."""

import os
import re
import signal
import subprocess
from pathlib import Path

import launchers
import pytest
from harness import ROOT, Project, contents, heat_job, image_job, needs_checkout, output_of, wait_until


@pytest.fixture(scope="module")
def slurm():
    command = [ROOT / "tools/slurm", "sh", "-c", 'echo "$SLURM_CONF"; cat']
    server = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    configuration = server.stdout.readline().strip()
    if not configuration:
        (pytest.fail if "GRIDKILN_REQUIRE_SLURM" in os.environ else pytest.skip)(server.stderr.read().strip())
    yield {"SLURM_CONF": configuration}
    server.communicate()


def ask(slurm, *command):
    return output_of(*command, env={**os.environ, **slurm})


def drain(slurm):
    wait_until(lambda: ask(slurm, "squeue", "--noheader") == "")


def submit(project, slurm, *arguments):
    ids = project.call("submit", "job.yaml", "--device=cpu", *arguments, env=slurm).stdout.split()
    return ids[1], max((project / "out").glob("*.slurm-*"), key=os.path.getmtime)


@needs_checkout
def test_arrays_survive_a_requeue_and_a_resubmission(tmp_path, slurm):
    project = Project(tmp_path / "it's $(touch oops) `a` b")
    project.add_images(*(f"in/{number}.png" for number in range(7)))
    slow = heat_job(grid={"width": 256, "height": 256}, steps=100_000, record={"probes": {"every": 1000}})
    project.write({"name": "plate", **slow, "sweep": {"heat.k": [0.1, 0.2, 0.25]}}, image_job()).run(
        "--out=plain"
    )
    project.run("--set=heat.steps=1")

    array, folder = submit(project, slurm, "--shards=3", "--force", "--checkpoint-every=0.1s", "--", "--hold")
    os.remove(project / "job.yaml")
    project.add_images("in/late.png")
    for index in (0, 1):
        ask(slurm, "scontrol", "release", f"{array}_{index}")
    wait_until(lambda: list((project / "out/plate/k=0.1").glob(".gridkiln/checkpoint-*")))
    ask(slurm, "scancel", "--batch", "--signal=USR1", f"{array}_0")
    ask(slurm, "scancel", f"{array}_2")
    ask(slurm, "sbatch", "--array=2", folder / "array.sh")
    wait_until(lambda: (project / "out/plate/k=0.25/manifest.json").exists())
    final = ask(slurm, "squeue", "--noheader", "--name=plate-final", "--format=%i").strip()
    ask(slurm, "scontrol", "release", final)
    drain(slurm)

    log = (folder / "shard-0.log").read_text()
    assert log.index("stopped by SIGUSR1") < log.index("requeueing") < log.index("resuming from step")
    assert "3 already done" in (folder / "final.log").read_text()
    for name in ("plate", "job"):
        assert contents(project / f"out/{name}") == contents(project / f"plain/{name}")
    assert not list(tmp_path.rglob("oops"))


@needs_checkout
def test_requeues_are_capped_and_a_cancelled_job_stays_cancelled(project, slurm):
    project.write(heat_job(steps=1e12, record={}))
    _, folder = submit(project, slurm, "--shards=1", "--max-time=0s", "--max-requeues=1")
    drain(slurm)
    log = (folder / "shard-0.log").read_text()
    assert (log.count("stopped by --max-time"), log.count("requeueing"), log.count("has been requeued")) == (
        2,
        1,
        1,
    )

    _, folder = submit(project, slurm, "--shards=1")
    log = folder / "shard-0.log"
    wait_until(lambda: log.exists() and "resuming" in log.read_text())
    ask(slurm, "scancel", "--me")
    drain(slurm)
    assert "saved at step" in log.read_text() and "requeueing" not in log.read_text()


@needs_checkout
def test_ranks_survive_a_requeue(project, slurm):
    launchers.mpiexec("openmpi")
    project.write(heat_job(grid={"width": 256, "height": 256}, steps=100_000, record={})).run("--out=plain")
    environment = {**slurm, **launchers.OPEN_MPI, "SLURM_MPI_TYPE": "pmix"}
    job, folder = submit(project, environment, "--ranks=2", "--checkpoint-every=0s")
    wait_until(lambda: list(project.out.glob(".gridkiln/checkpoint-*")))
    ask(slurm, "scancel", "--batch", "--signal=USR1", job)
    drain(slurm)
    log = (folder / "ranks.log").read_text()
    assert log.index("among 2 ranks") < log.index("stopped by SIGUSR1") < log.index("resuming from step")
    assert contents(project.out) == contents(project / "plain/job")


@needs_checkout
def test_srun_without_mpi_is_an_error_and_a_dead_rank_ends_the_others(project, slurm):
    launchers.mpiexec("mpich")
    project.write(heat_job(steps=1e12, record={}))

    def srun(protocol, **variables):
        command = launchers.run_command("--device=cpu", "--checkpoint-every=1s")
        return launchers.start(
            project, ["srun", "--ntasks=2", f"--mpi={protocol}", *command], slurm | variables
        )

    for library, remedy in [("libmpi.so.40", "--mpi=pmix"), ("libmpich.so.12", "--mpi=pmi2")]:
        log = launchers.finish(srun("none", GRIDKILN_MPI_LIBRARY=library), 2)
        assert log.count("a world of one") == 1 and remedy in log

    # With this protocol, Slurm leaves the other task running.
    launcher = srun("pmi2")
    launchers.await_new_checkpoint(project, launcher)
    tasks = [int(line.split()[0]) for line in ask(slurm, "scontrol", "listpids").splitlines()[1:]]
    os.kill(launchers.process_of_rank(tasks, 1), signal.SIGKILL)
    assert launchers.finish(launcher, None).count("rank 1 has died") == 1


def test_ranks_are_one_job_with_a_gpu_each(project):
    script = project.write(heat_job()).call("submit", "job.yaml", "--ranks=8", "--dry-run").stdout
    assert "--ntasks=8\n#SBATCH --gpus-per-task=1\n" in script and "--array" not in script
    assert re.search(r"command=\(srun .*gridkiln run .*jobs.json --mpi\)", script)
    assert "gpus" not in project.call("submit", "job.yaml", "--ranks=8", "--dry-run", "--device=cpu").stdout
    assert "excludes" in project.call("submit", "job.yaml", "--ranks=8", "--shards=2", code=2).stderr
    for option in ("--mpi", "--mpi=pmix"):
        assert "--ranks N in place of --mpi" in project.call("submit", "job.yaml", option, code=2).stderr


def test_a_dry_run_prints_the_script_and_writes_nothing(project):
    project.write({"name": "a b\n$(c)", **heat_job()})
    script = project.call("submit", "job.yaml", "--shards=4", "--dry-run", "--max-time=55m").stdout
    directives = [line.removeprefix("#SBATCH ") for line in script.splitlines() if line.startswith("#SBATCH")]
    assert directives == [
        "--job-name=a_b___c_",
        "--array=0-3",
        "--gres=gpu:1",
        "--signal=B:USR1@120",
        "--requeue",
        "--open-mode=append",
    ]
    assert '--max-time 55m --shard "$SLURM_ARRAY_TASK_ID/4"' in script
    assert (
        "gres"
        not in project.call("submit", "job.yaml", "--shards=4", "--dry-run", "--", "--gpus=a100:1").stdout
    )
    assert os.listdir(project.folder) == ["job.yaml"]


@pytest.fixture
def fake_slurm(project):
    """Its commands note how they were called."""
    for name in ("sbatch", "scontrol"):
        (project / f"bin/{name}").write_text(
            f'#!/bin/sh\necho "$* $SLURM_RESTART_COUNT$SLURM_JOB_GPUS" >>"{project / name}.log"; echo 7\n'
        )
        (project / f"bin/{name}").chmod(0o755)
    return {"PATH": f"{project / 'bin'}:{os.environ['PATH']}"}


@pytest.mark.parametrize(
    "options,env,gres",
    [
        (["--gres-flags=enforce-binding", "--gpu-bind=closest"], {}, "gpu:1"),
        (["--gres=lscratch:10"], {}, "lscratch:10,gpu:1"),
        (["--gres", "gpudisk:1,lscratch:10"], {}, "gpudisk:1,lscratch:10,gpu:1"),
        ([], {"SBATCH_GRES": "lscratch:10"}, "lscratch:10,gpu:1"),
        (["--gres=lscratch:10,gpu:a100:2"], {}, None),
        (["--gres=lscratch:10", "--gpus-per-node=1"], {}, None),
        (["--tres-per-task=cpu=4,gres/gpu=1"], {}, None),
        (["--gres=shard:1"], {}, None),
    ],
)
def test_one_gpu_is_asked_for_unless_the_options_ask_for_some(project, fake_slurm, options, env, gres):
    project.write(heat_job()).call("submit", "job.yaml", "--shards=2", "--", *options, env=fake_slurm | env)
    _, *calls = (project / "sbatch.log").read_text().splitlines()
    assert len(calls) == 2
    for call in calls:
        *words, script = call.split()
        directives = re.findall(r"#SBATCH (--gres=.*)", Path(script).read_text())
        assert directives == ([f"--gres={gres}"] if gres else [])
        if gres:  # the last on the command line wins over all others
            assert [word for word in directives + words if word.startswith("--gres=")][-1] == directives[0]
            assert not env or directives[0] in words


def test_jobs_submitted_from_an_array_task_take_over_nothing_of_it(project, fake_slurm):
    parent = {"SLURM_ARRAY_JOB_ID": "100", "SLURM_ARRAY_TASK_ID": "3", **fake_slurm}
    project.write(heat_job(steps=1e12, record={})).call(
        *("submit", "job.yaml", "--shards=1", "--max-time=0s", "--trust-times"),
        env={**parent, "SLURM_RESTART_COUNT": "20", "SLURM_JOB_GPUS": "0"},
    )
    assert (project / "sbatch.log").read_text().endswith("final.sh \n")
    (script,) = (project / "out").glob("*.slurm-*/final.sh")
    assert "--trust-times" in script.read_text()
    assert subprocess.run(["bash", script], env={**parent, "SLURM_JOB_ID": "200"}).returncode == 75
    assert (project / "scontrol.log").read_text().split() == ["requeue", "200"]
