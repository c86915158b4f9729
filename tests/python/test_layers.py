"""The check of the layers, which ctest runs on the tree itself, notices each sort of offence."""

import shutil
import subprocess

import pytest
from harness import ROOT, needs_checkout


@needs_checkout
@pytest.mark.skipif(not shutil.which("cmake"), reason="CMake is not on the PATH")
@pytest.mark.parametrize(
    "name,included,complaint",
    [
        ("runner/jobs/heat/a.cpp", '"runner/base/b.hpp"', None),
        ("runner/store/a.cpp", '"runner/report/b.hpp"', "may not have"),
        ("runner/store/a.cpp", '"../report/b.hpp"', "may not have"),
        ("kernels/math/a.cuh", "<kernels/device/b.hpp>", "may not have"),
        ("runner/jobs/heat/a.cpp", '"runner/jobs/conduction/b.hpp"', "may not have"),
        ("runner/engine/a.cpp", '"runner/jobs/image/b.hpp"', "only as a JobKind"),
        ("runner/other/a.cpp", "<string>", "in no layer"),
    ],
)
def test_an_include_against_the_direction_fails(project, name, included, complaint):
    (project / name).write_text(f"#include {included}\n")
    command = ["cmake", f"-Droot={project.folder}", "-P", ROOT / "tools/cmake/check_layers.cmake"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode != 0) == bool(complaint)
    assert (complaint or "") in " ".join(result.stderr.split())
