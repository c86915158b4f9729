"""Checks a command of the manual without running it: its program, options and files must exist."""

import functools
import os
import re
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

from harness import PROGRAM, ROOT

# Other people's programs, and the arguments that make each list its options. {} is the subcommand.
HELP = {
    "apptainer": ["{}", "--help"],
    "apt": ["--help"],
    "cmake": ["--help"],
    "compute-sanitizer": ["--help"],
    "cpack": ["--help"],
    "ctest": ["--help"],
    "git": ["{}", "-h"],
    "gridkiln_tests": ["--help"],
    "pip": ["{}", "--help"],
    "sbatch": ["--help"],
    "tar": ["--help"],
}
# Scripts that hand their arguments on.
HANDS_ON = {"tools/run": ("gridkiln", "run"), "tools/test": ("ctest", ""), "tools/sanitize": ("ctest", "")}


@functools.cache
def help_of(name, subcommand):
    """None if the program is not installed here."""
    if name == "gridkiln":
        result = subprocess.run([PROGRAM, subcommand, "--help"], capture_output=True, text=True)
        assert subcommand.startswith("-") or f"gridkiln {subcommand}" in result.stdout, subcommand
        return result.stdout
    assert name in HELP, f"add {name} to HELP, so that its options are checked"
    program = shutil.which(name, path=f"{PROGRAM.parent}:{os.environ['PATH']}")
    if program is None:
        warnings.warn(f"{name} is not installed, so its options are not checked", stacklevel=1)
        return None
    is_cmake_mode = name == "cmake" and subcommand in ("--build", "--install")  # each has a help of its own
    with tempfile.NamedTemporaryFile("w") as slurm_conf:  # sbatch wants one even for its help
        print("ClusterName=none\nSlurmctldHost=localhost", file=slurm_conf, flush=True)
        result = subprocess.run(
            [program, *(word.format(subcommand) for word in (["{}"] if is_cmake_mode else HELP[name]))],
            env={**os.environ, "SLURM_CONF": slurm_conf.name},
            capture_output=True,
            text=True,
        )
    return result.stdout + result.stderr


def options_in(arguments):
    for word in arguments:
        if long := re.match(r"--[a-z][\w-]*", word):
            yield long[0]
        elif short := re.match(r"-([A-Z]|[a-z]+)", word):
            yield from (f"-{letter}" for letter in short[1])


def check_options(arguments, help_text):
    for option in options_in(arguments) if help_text is not None else ():
        assert re.search(rf"(?<![\w-]){option}(?![\w-])", help_text), f"there is no option {option}"


def check_files(words):
    for word in words:
        if re.match(r"(\.ci|configs|data|docs|kernels|runner|tests|tools)/", word) and "/out" not in word:
            assert any(ROOT.glob(word)), f"there is no {word}"


def check_without_running(program, arguments):
    check_files([program, *arguments])
    name = Path(program).name
    if name == "sudo":
        check_without_running(arguments[0], arguments[1:])
    elif name == "mpiexec":  # its own options differ from one MPI to the next
        check_without_running("gridkiln", arguments[arguments.index("gridkiln") + 1 :])
    elif name in ("python", "python3") and arguments[0] == "-m":
        assert arguments[1] in ("pytest", "venv", "pip"), arguments
    elif name in ("python", "python3"):
        check_options(arguments[1:], (ROOT / arguments[0]).read_text())
    elif program.startswith(("tools/", ".ci/")):
        assert os.access(ROOT / program, os.X_OK), f"{program} is not executable"
        handed_on = help_of(*HANDS_ON[program]) if program in HANDS_ON else ""
        if handed_on is not None:
            check_options(arguments, handed_on + (ROOT / program).read_text())
    elif name == "apptainer" and arguments[0] == "run":  # what follows the image goes to gridkiln
        image = next(at for at, word in enumerate(arguments) if word.endswith(".sif"))
        check_options(arguments[:image], help_of(name, "run"))
        check_without_running("gridkiln", arguments[image + 1 :])
    elif (
        name == "gridkiln_fuzzer"
    ):  # only a build of its own has it; the options with one dash are libFuzzer's
        usage = re.search(
            r"--target=([\w|]+) CORPUS_FOLDER \[-", (ROOT / "tests/fuzz/fuzzer.cpp").read_text()
        )
        assert arguments[0].removeprefix("--target=") in usage[1].split("|")
    elif name == "gridkiln" and "--" in arguments:
        dashes = arguments.index("--")
        check_without_running(program, arguments[:dashes])
        check_without_running("sbatch", arguments[dashes + 1 :])
    else:
        if name == "compute-sanitizer":  # the rest is the command that it watches
            start = next(at for at, word in enumerate(arguments) if "gridkiln" in word)
            check_without_running(arguments[start], arguments[start + 1 :])
            arguments = arguments[:start]
        check_options(arguments, help_of(name, arguments[0] if arguments else "--help"))
