import os
import subprocess

import pytest
from harness import PROGRAM, Project

IS_SANITIZED = PROGRAM.exists() and b"__asan_init" in PROGRAM.read_bytes()

# Files and tests that a build with AddressSanitizer leaves to the ordinary one.
NOT_FOR_SANITIZERS = {
    "test_memory_does_not_grow_with_the_snapshots": "AddressSanitizer holds on to freed memory",
    "test_memory_does_not_grow_with_pages_or_files": "AddressSanitizer holds on to freed memory",
    "test_too_little_memory_names_the_bytes": "AddressSanitizer cannot start under an address-space cap",
    "test_every_example_runs_and_verifies": "full-size simulations take minutes with sanitizers",
    "test_a_kill_at_any_write_loses_nothing": "hundreds of starts take minutes with sanitizers",
    "test_slurm.py": "full-size simulations take minutes with sanitizers",
    "test_manual.py": "full-size simulations take minutes with sanitizers",
    "test_install.py": "a build with sanitizers is not for installing",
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
        if reason := reasons.get(item.originalname, reasons.get(item.path.name)):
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
