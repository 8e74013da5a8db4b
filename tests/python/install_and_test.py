"""Usage: install_and_test.py HEDDLE_PREFIX WORK_FOLDER

Unless this Python has all that the builds require, pip fetches that.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent


def main(prefix: str, work: str) -> int:
    has_headers = Path(sysconfig.get_path("include"), "Python.h").exists()
    if np.lib.NumpyVersion(np.__version__) < "2.1.0" or not has_headers:
        print(f"Skipped: {sys.executable} needs NumPy 2.1 and Python's headers")
        return 77
    shutil.rmtree(work, ignore_errors=True)
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", work]
    if all(map(importlib.util.find_spec, ["scikit_build_core", "nanobind", "tvm_ffi"])):
        install.append("--no-build-isolation")
    install += [f"-Ccmake.define.heddle_ROOT={prefix}"]
    subprocess.run([*install, HERE.parents[1] / "examples/python", HERE / "extension"], check=True)
    tests = [sys.executable, "-B", "-m", "unittest", "discover", "-v", str(HERE), "*_test.py"]
    return subprocess.run(tests, env=os.environ | {"PYTHONPATH": work}, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
