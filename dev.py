"""Sets up an environment in .venv, then runs the demo, the tests or the linters. It needs only Python.

python dev.py demo
python dev.py test [pytest's arguments]
python dev.py lint
python dev.py versions [newest|lowest]   tests the two ends of the versions that pyproject.toml allows
python dev.py pin                        writes the versions in .venv to constraints.txt
"""

import os
import re
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PROJECT, CONSTRAINTS = ROOT / "pyproject.toml", ROOT / "constraints.txt"
POSE_MODELS = ("pose_detection.tflite", "pose_landmark_full.tflite")
# PyTorch chooses these itself, and others on each system.
CHOSEN_BY_TORCH = ("cuda-", "nvidia-", "triton")


def python_in(home):
    return home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(*arguments, home=HOME):
    if status := subprocess.call([python_in(home), "-m", *arguments], cwd=ROOT):
        sys.exit(status)


def install(extras):
    """Installs the checkout with the tested versions, unless that was done since they last changed."""
    wanted, done = PROJECT.read_bytes() + CONSTRAINTS.read_bytes(), HOME / f"installed{extras}"
    if not (done.exists() and done.read_bytes() == wanted):
        if not python_in(HOME).exists():
            venv.create(HOME, with_pip=True)
        run("pip", "install", "--constraint", CONSTRAINTS, "--editable", f".{extras}")
        done.write_bytes(wanted)


def unpack_pose_models(home):
    """Takes BlazePose's files from Google's own wheel, so that the tests need nothing but a package index."""
    folder = Path(os.environ.setdefault("ACTLINE_MODELS", str(HOME / "models")))
    if all((folder / name).exists() for name in POSE_MODELS):
        return
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        wheel_for = ["--only-binary=:all:", "--python-version=3.11", "--platform=manylinux2014_x86_64"]
        run("pip", "download", "--no-deps", *wheel_for, "--dest", scratch, "mediapipe==0.10.14", home=home)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            for member in (member for member in wheel.namelist() if Path(member).name in POSE_MODELS):
                (folder / Path(member).name).write_bytes(wheel.read(member))


def test(*arguments, home=HOME):
    unpack_pose_models(home)
    run("pytest", "--numprocesses=2", "--dist=loadfile", *arguments, home=home)


def try_versions(end):
    """Runs the tests in a new environment with the newest or the lowest versions. The lowest need Python 3.11."""
    bounds = re.findall(r'"([\w-]+)>=([\d.]+)', PROJECT.read_text(encoding="utf-8"))
    pins = [f"{name}=={version}" for name, version in bounds] if end == "lowest" else []
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        venv.create(home, with_pip=True, upgrade_deps=True)
        run("pip", "install", "--editable", ".[dev]", *pins, home=home)
        test(home=home)


def pin():
    command = [python_in(HOME), "-m", "pip", "list", "--format=freeze", "--exclude-editable", "--exclude=pip"]
    lines = subprocess.check_output(command, text=True).split()
    pins = [line.partition("+")[0] for line in lines if not line.startswith(CHOSEN_BY_TORCH)]
    header = "# The versions that the tests pass with. Written by: python dev.py pin"
    CONSTRAINTS.write_text("\n".join([header, *pins, ""]), encoding="utf-8")


def main(command="", *arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("actline needs Python 3.11 or later.")
    if command == "demo":
        install("")
        run("actline", "demo", *arguments)
    elif command == "test":
        install("[dev]")
        test(*arguments)
    elif command == "lint":
        install("[dev]")
        run("ruff", "check", ".")
        run("ruff", "format", "--check", ".")
        run("mypy")
        sys.exit(subprocess.call([python_in(HOME).with_name("lint-imports"), "--no-cache"], cwd=ROOT))
    elif command == "versions" and set(arguments) <= {"newest", "lowest"}:
        for end in arguments or ("newest", "lowest"):
            try_versions(end)
    elif command == "pin":
        pin()
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
