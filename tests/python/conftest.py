import inspect
import os
import shutil
import subprocess

import h5py
import pytest
from harness import IS_SANITIZED, PROGRAM, Project, devices, image_job

LONG_SIMULATIONS = "full-size simulations take minutes with sanitizers"
OWN_MEMORY = "AddressSanitizer's own memory counts against --memory"
MPI_LEAKS = "the MPI libraries keep memory to the end, which counts as a leak"
SAME_PROGRAM = "it runs nothing that the other tests do not"

# A test is skipped under AddressSanitizer if its file's name or its code holds one of these.
NOT_FOR_SANITIZERS = {
    "VmHWM": "AddressSanitizer holds on to freed memory",
    "RLIMIT_AS": "AddressSanitizer cannot start under an address-space cap",
    "RLIMIT_NOFILE": "UBSan checks virtual calls through a pipe, and reports them when it can open none",
    "test_limits.py": "AddressSanitizer cannot start under a cap on memory",
    "*SMALL": OWN_MEMORY,
    "streams_as_whole": OWN_MEMORY,
    "run_every_example": LONG_SIMULATIONS,
    "test_codec_crashes.py": "a sanitized program has no supervisor",
    "test_a_published_case_passes": LONG_SIMULATIONS,
    "test_neumanns_front": LONG_SIMULATIONS,
    "test_the_laser_example": LONG_SIMULATIONS,
    "drain(slurm)": LONG_SIMULATIONS,
    "test_ranks.py": MPI_LEAKS,
    "launchers.": MPI_LEAKS,
    "test_manual.py": LONG_SIMULATIONS,
    "test_walkthroughs.py": SAME_PROGRAM,
    "test_an_installation_works_after_it_is_moved": SAME_PROGRAM,
    "test_the_archive_works_where_it_is_unpacked": SAME_PROGRAM,
}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path.resolve())


def pytest_collection_modifyitems(items):
    reasons = dict(NOT_FOR_SANITIZERS) if IS_SANITIZED else {}
    if "liblog4cplus" in subprocess.run(["ldd", PROGRAM], capture_output=True, text=True).stdout:
        reasons["test_one_thread_means_one_thread_in_the_codecs_too"] = (
            "Debian's OpenImageIO loads log4cplus, which starts four idle threads"
        )
    for item in items:
        for sign, reason in reasons.items():
            if sign in item.path.name + inspect.getsource(item.function):
                item.add_marker(pytest.mark.skip(reason=reason))


@pytest.fixture(scope="session")
def sanitizer_reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sanitizers")
    log = f"log_path={folder}/report"
    # UBSan writes to standard error only, so it aborts and leaves the file to AddressSanitizer. The crash
    # tests preload a library of their own, which then comes before the sanitizer's.
    os.environ["UBSAN_OPTIONS"] = f"{log}:abort_on_error=1"
    os.environ["ASAN_OPTIONS"] = f"{log}:handle_abort=1:verify_asan_link_order=0"
    return folder


@pytest.fixture(autouse=IS_SANITIZED)
def no_sanitizer_finding(sanitizer_reports):
    """A sanitizer exits with 1, which many tests expect or ignore, so its reports are looked for."""
    yield
    reports = list(sanitizer_reports.iterdir())
    findings = "\n".join(report.read_text(errors="replace") for report in reports)
    for report in reports:
        report.unlink()
    if findings:
        pytest.fail(findings, pytrace=False)


@pytest.fixture
def batch(project):
    project.add_images("in/a.png", "in/b.bmp", "in/deep/c.png")
    project.write(image_job()).run()
    return project


@pytest.fixture(params=devices())
def solve(request, project):
    """Gives a job's results and its last field, having checked that it conserved heat."""

    def run(job):
        shutil.rmtree(project / "out", ignore_errors=True)
        project.write({"conduction": job}).run(f"--device={request.param}")
        results = project.manifest()["results"]
        balance = results["energy_balance"]
        assert abs(balance["edges"] + balance["heaters"] - balance["stored"]) <= 1e-6 * balance["moved"]
        assert balance["error"] <= 1e-6
        with h5py.File(project.out / "temperature.h5") as file:
            return results, file["temperature"][-1]

    return run
