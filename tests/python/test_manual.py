"""Every sample in README.md and docs/ is run or, where a test cannot run it, checked."""

import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import ROOT, Project, needs_checkout
from manual_console import typed_commands
from manual_options import HELP, check_files, check_without_running
from manual_shell import commands_in
from PIL import Image

pytestmark = needs_checkout

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^( *)(```+|~~~+)(.*)\n((?:.*\n)*?) *\2 *$", re.MULTILINE)
STOPPED = 75


def blocks():
    for page in PAGES:
        text = page.read_text()
        for match in FENCED.finditer(text):
            line = text.count("\n", 0, match.start()) + 1
            yield pytest.param(match[3].strip(), textwrap.dedent(match[4]), id=f"{page.name}:{line}")


def copy_examples(project):
    for name in ("configs", "data"):
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("out"))
    return project


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """Keeps the results of the examples, so that each is run once at most."""
    return copy_examples(Project(tmp_path_factory.mktemp("examples").resolve()))


def named_files(node, key=None):
    """Each path in a job, with the key that holds it."""
    if isinstance(node, dict):
        for inner, value in node.items():
            yield from named_files(value, str(inner).split(".")[-1])
    elif isinstance(node, list):
        for item in node:
            yield from named_files(item, key)
    elif key in ("inputs", "mask", "file", "flat", "dark", "list"):
        yield key, node


def make_stand_ins(project, job):
    """Gives a sample the files that it names."""
    grid = job.get("heat", {}).get("grid", {"width": 256, "height": 256})
    size = (int(grid["height"]), int(grid["width"]))
    for number, (key, pattern) in enumerate(named_files(job)):
        name = pattern.replace("**", "deep").replace("*", f"image{number}")
        if name.startswith("out/"):  # an earlier job writes it
            continue
        if name.endswith(".h5"):
            with h5py.File(project / name, "w") as file:
                file["temperature"] = np.zeros((1, *size))
        elif key == "dark":
            Image.new("L", size).save(project / name)
        elif key == "list":
            project.add_images("data/cat/1.png")
            (project / name).write_text("path\ncat/1.png\n")
        else:
            name = name if Path(name).suffix else f"{name}/image{number}.png"
            project.add_images(name, size=size if key in ("mask", "file") else (*size, 3))


def check_yaml(project, text):
    """Runs the first stretch of the sample, which for a small job is all of it."""
    import yaml

    for job in yaml.safe_load_all(text):
        make_stand_ins(project, job)
    (project / "job.yaml").write_text(text)
    result = project.run("--max-time=0s", code=None)
    assert result.returncode in (0, STOPPED), result.stderr
    assert not {"failed", "stale"} & set(project.states())


def run_gridkiln(project, arguments):
    arguments = [re.sub(r"^/.*/gridkiln/(?=configs/)", "", word) for word in arguments]  # an installation's
    # Other absolute paths are moved into the test's folder.
    arguments = [re.sub(r"(^|=)/", r"\1./", word.replace(f"{project.folder}/", "")) for word in arguments]
    for name in arguments:
        if name.endswith(".yaml") and not name.startswith("configs/") and not (project / name).exists():
            shutil.copy(ROOT / "configs/sweep.yaml", project / name)  # for a file of the reader's own
    if arguments[0] == "submit":
        arguments = ["submit", "--dry-run", *arguments[1:]]
    elif "--device" in " ".join(arguments):
        arguments = [*arguments, "--device=cpu"]  # the last one counts
    project.call(*arguments)


def check_shell(project, text):
    for name in re.findall(r">~/(\S+)", text):
        (project / name).touch()
    for program, arguments in commands_in(text, project.folder):
        check_without_running(program, arguments)
        if Path(program).name == "gridkiln":
            run_gridkiln(project, arguments)
        elif program == "tools/run":
            project.call("plan", *(name for name in arguments if name.endswith(".yaml")))


def check_console(project, text):
    """Each such block builds on those before it, so test_walkthroughs.py runs them in order."""
    assert any(text in page.read_text() for page in PAGES if page.name.startswith("walkthrough-"))
    for step in typed_commands(text):
        if step.command.startswith("gridkiln "):
            check_without_running("gridkiln", shlex.split(step.command)[1:])


def check_crontab(project, text):
    check_shell(project, re.fullmatch(r"(?:[\d*/,-]+ +){5}(.*)\n", text)[1])


def check_snakemake(project, text):
    source = re.search(r'input: "(.*)"', text)[1]
    check_shell(project, re.search(r'shell: "(.*)"', text)[1].format(input=source, threads=2))


def check_python(project, text):
    result = subprocess.run([sys.executable, "-c", text], cwd=project.folder, capture_output=True, text=True)
    if "No module named 'vtk" in result.stderr:
        pytest.skip("VTK is not installed")
    assert result.returncode == 0, result.stderr


def check_diagram(_project, text):
    """The only one is that of the layers, each of which stands above those that it uses."""
    rows = [re.split(r" {6,}", line.strip())[0].split() for line in text.splitlines()]
    below = next(number for number, row in enumerate(rows) if row[0].startswith("---"))
    depths = {
        f"{'runner' if number < below else 'kernels'}/{name}": number
        for number, row in enumerate(rows)
        for name in row
        if number != below
    }
    layers = dict(re.findall(r'"([\w/]+):(.*)"', (ROOT / "tools/cmake/layers.cmake").read_text()))
    assert depths.keys() == layers.keys()
    assert all(
        depths[used] > depths[layer] for layer, uses in layers.items() for used in uses.split(",") if used
    )


CHECKS = {
    "text": check_diagram,
    "yaml": check_yaml,
    "sh": check_shell,
    "console": check_console,
    "crontab": check_crontab,
    "snakemake": check_snakemake,
    "python": check_python,
}


@pytest.mark.parametrize("language,text", list(blocks()))
def test_a_sample_works(project, examples, language, text):
    assert language in CHECKS, f"there is no check for a block of {language!r}"
    copy_examples(project)
    for name in set(re.findall(r"configs/out/(\w+)", text)):
        examples.call("run", f"configs/{name}.yaml")
        shutil.copytree(examples / f"configs/out/{name}", project / f"configs/out/{name}")
    CHECKS[language](project, text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_in_running_text_exist(page):
    prose = FENCED.sub("", page.read_text())
    assert "```" not in prose
    for span in re.findall(r"`([^`]+)`", prose):
        program, *arguments = re.sub(r"[][]", "", span).split() or [""]
        if arguments and (program in ("gridkiln", "python", *HELP) or program.startswith("tools/")):
            check_without_running(program, arguments)
        else:
            check_files([program])


def test_every_setting_of_the_build_exists():
    named = {name for page in PAGES for name in re.findall(r"GRIDKILN_[A-Z_]+", page.read_text())}
    sources = [ROOT / "CMakeLists.txt", *(ROOT / "tools").rglob("*"), *(ROOT / "tests").glob("*/*.*p[py]")]
    sources += [*(ROOT / "tests").rglob("CMakeLists.txt"), *(ROOT / "tests/python").glob("*.py")]
    sources.append(ROOT / "runner/ranks/mpi.cpp")
    text = " ".join(path.read_text(errors="replace") for path in sources if path.is_file())
    assert named and named <= set(re.findall(r"GRIDKILN_[A-Z_]+", text))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = FENCED.sub("", page.read_text())
    for link in re.findall(r"\]\(([^):]+)\)", prose) + re.findall(r'<img src="([^"]+)"', prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
        ], link
