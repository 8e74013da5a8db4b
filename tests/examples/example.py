"""Runs the example that EXAMPLE names, as a user does."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from PIL import Image

PROGRAM = Path(os.environ["EXAMPLE"])
FORMATS = os.environ["FORMATS"]
FULL = os.environ.get("HEDDLE_FULL") == "1"


class Result:
    def __init__(self, folder, text):
        self.folder, self.text = folder, text

    def number(self, label):
        return float(re.search(rf"^{label}: ([-+.e\d]+)", self.text, re.MULTILINE)[1])

    def array(self, name):
        return np.load(self.folder / name).astype(float)

    def table(self, name):
        return np.genfromtxt(self.folder / name, delimiter=",", names=True)


class ExampleTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, flags, options):
        options.setdefault("output", tempfile.mkdtemp(dir=self.folder))
        words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        process = subprocess.run(
            [PROGRAM, *flags, *words], capture_output=True, text=True, check=False
        )
        if "has no double precision" in process.stderr:
            self.skipTest("the device has no double")
        if "without VkFFT" in process.stderr:
            self.skipTest("built without VkFFT")
        return process

    def simulate(self, *flags, **options):
        """Also checks what every example promises: its kernels, its speed and a picture."""
        process = self.start(["--dump", *flags], options)
        self.assertEqual(process.returncode, 0, process.stderr)
        result = Result(Path(options["output"]), process.stdout)
        self.assertRegex(result.text, "__kernel|__global__")
        if result.number("Steps") > 1:
            self.assertIn("Speed: ", result.text)
        if "PNG" in FORMATS:
            with Image.open(result.folder / f"{PROGRAM.name}.png") as picture:
                self.assertGreater(picture.width, 400)
        return result

    def assert_fails(self, pattern, *flags, **options):
        process = self.start(flags, options)
        self.assertGreater(process.returncode, 0, process.stdout)
        self.assertRegex(process.stderr, pattern)

    def assert_order(self, sizes, errors, order, within):
        orders = -np.diff(np.log(errors)) / np.diff(np.log(sizes))
        print(f"sizes {sizes}: errors {np.array(errors)}, orders {orders}")
        np.testing.assert_allclose(orders, order, atol=within)

    def test_the_common_options(self):
        text = self.start(["--help"], {}).stdout
        for flag in ("--size", "--steps", "--device", "--output", "--dump"):
            self.assertIn(flag, text)
        self.assert_fails("--size: 0 is not", size=0)
        self.assert_fails("abacus", device="abacus")
