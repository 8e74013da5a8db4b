"""Runs the grid examples in the folder EXAMPLES under MPIEXEC, beside one process."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLPImageDataReader

TUNNEL = ["--size=16", "--re=10", "--length=2", "--save-every=100"]


def velocity(path):
    reader = vtkXMLPImageDataReader() if path.suffix == ".pvti" else vtkXMLImageDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    return vtk_to_numpy(reader.GetOutput().GetPointData().GetArray("velocity"))


class Ranks(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, ranks, name, *flags, **environment):
        output = self.folder / f"{name}{ranks}"
        launcher = [os.environ["MPIEXEC"], "-n", str(ranks)] if ranks > 0 else []
        process = subprocess.run(
            [*launcher, Path(os.environ["EXAMPLES"]) / name, f"--output={output}", *flags],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(process.returncode, 0, process.stderr)
        self.assertEqual(process.stdout.count("Steps: "), 1)
        return output

    def assert_same_files(self, ranks, name, files, *flags):
        one, many = (self.start(count, name, *flags) for count in (0, ranks))
        for file in files:
            self.assertEqual((one / file).read_bytes(), (many / file).read_bytes(), file)

    def test_the_cavity_is_the_same_on_four_ranks(self):
        self.assert_same_files(4, "cavity", ["centerline.csv"], "--size=37", "--steps=301")

    @unittest.skipUnless(os.environ.get("HEDDLE_FULL") == "1", "set HEDDLE_FULL=1")
    def test_particles_are_the_same_on_three_and_four_ranks(self):
        for ranks in (3, 4):
            self.assert_same_files(ranks, "plasma", ["amplitude.csv"], "--size=50", "--per-cell=20")
            files = ["positions.npy", "velocities.npy", "mass.npy"]
            self.assert_same_files(ranks, "particles", files, "--size=20", "--steps=400")

    @unittest.skipUnless("HDF5" in os.environ["FORMATS"], "built without HDF5")
    @unittest.skipUnless(os.environ.get("HEDDLE_FULL") == "1", "set HEDDLE_FULL=1")
    def test_the_tunnel_is_the_same_on_four_ranks_and_restarts_on_three(self):
        one = self.start(0, "wind_tunnel", *TUNNEL, "--steps=200")
        four = self.start(4, "wind_tunnel", *TUNNEL, "--steps=100")
        restart = f"--restart={four / 'checkpoint.h5'}"
        three = self.start(3, "wind_tunnel", *TUNNEL, "--steps=200", restart)
        for folder, frame in ((four, 0), (three, 1)):
            self.assertIn("flow_000000.pvti", (folder / "flow.pvd").read_text())
            expected = velocity(one / f"flow_00000{frame}.vti")
            self.assertGreater(expected.max(), 1)
            np.testing.assert_array_equal(velocity(folder / "flow_000000.pvti"), expected)
        forces = [
            np.loadtxt(each / "forces.csv", delimiter=",", skiprows=1) for each in (one, four)
        ]
        np.testing.assert_allclose(forces[1], forces[0][: len(forces[1])], atol=1e-5)

    @unittest.skipUnless(os.environ.get("HEDDLE_FULL") == "1", "set HEDDLE_FULL=1")
    def test_the_other_examples_are_the_same_on_three_ranks(self):
        self.assert_same_files(3, "heat", ["heat.npy"], "--size=50", "--steps=99")
        self.assert_same_files(3, "wave", ["receivers.csv", "wave.vti"], "--size=25")
        self.assert_same_files(3, "shock_tube", ["profile.csv"], "--size=100")
        solutions = [np.load(self.start(n, "poisson", "--size=16") / "poisson.npy") for n in (0, 3)]
        np.testing.assert_allclose(solutions[1], solutions[0], atol=1e-9)

    @unittest.skipUnless(os.environ.get("HEDDLE_FULL") == "1", "set HEDDLE_FULL=1")
    def test_sixteen_ranks_start_together_on_an_empty_cache(self):
        flags, cache = ["--size=32", "--steps=20"], self.folder / "cache"
        many = self.start(16, "cavity", *flags, HEDDLE_CACHE=str(cache))
        self.assertTrue(any(cache.rglob("*")))
        one = self.start(0, "cavity", *flags)
        self.assertEqual(
            (one / "centerline.csv").read_text(), (many / "centerline.csv").read_text()
        )


unittest.main()
