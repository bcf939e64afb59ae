"""Sets up an environment in .venv, then runs the demo, the tests or the linters. It needs only Python.

python dev.py demo
python dev.py test [pytest's arguments]
python dev.py lint
"""

import os
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
POSE_MODELS = ("pose_detection.tflite", "pose_landmark_full.tflite")


def run(*arguments):
    if status := subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT):
        sys.exit(status)


def install(extras):
    """Installs the checkout, unless it was installed with these extras since pyproject.toml last changed."""
    project, done = (ROOT / "pyproject.toml").read_bytes(), HOME / f"installed{extras}"
    if not (done.exists() and done.read_bytes() == project):
        if not PYTHON.exists():
            venv.create(HOME, with_pip=True)
        run("pip", "install", "--editable", f".{extras}")
        done.write_bytes(project)


def unpack_pose_models():
    """Takes BlazePose's files from Google's own wheel, so that the tests need nothing but a package index."""
    folder = Path(os.environ.setdefault("ACTLINE_MODELS", str(HOME / "models")))
    if all((folder / name).exists() for name in POSE_MODELS):
        return
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        wheel_for = ["--only-binary=:all:", "--python-version=3.11", "--platform=manylinux2014_x86_64"]
        run("pip", "download", "--no-deps", *wheel_for, "--dest", scratch, "mediapipe==0.10.14")
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            for member in (member for member in wheel.namelist() if Path(member).name in POSE_MODELS):
                (folder / Path(member).name).write_bytes(wheel.read(member))


def main(command="", *arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("actline needs Python 3.11 or later.")
    if command == "demo":
        install("")
        run("actline", "demo", *arguments)
    elif command == "test":
        install("[dev]")
        unpack_pose_models()
        run("pytest", "--numprocesses=2", "--dist=loadfile", *arguments)
    elif command == "lint":
        install("[dev]")
        run("ruff", "check", ".")
        run("ruff", "format", "--check", ".")
        run("mypy")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
