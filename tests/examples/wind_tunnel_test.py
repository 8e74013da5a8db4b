import itertools
import unittest

import example
import numpy as np
from PIL import Image, ImageDraw


class WindTunnel(example.ExampleTest):
    @unittest.skipUnless(example.FULL, "set HEDDLE_FULL=1")
    def test_the_cylinder_sheds_at_the_published_rate(self):
        for flags in ([], ["--half"]):
            run = self.simulate(*flags, size=128)
            forces = run.table("forces.csv")
            late = forces[forces["time"] > 60]
            spectrum = np.abs(
                np.fft.rfft((late["lift"] - late["lift"].mean()) * np.hanning(len(late)), 1 << 16)
            )
            strouhal = spectrum.argmax() / (1 << 16) / (late["time"][1] - late["time"][0])
            print(f"{flags}: Strouhal number {strouhal:.4f}, drag {late['drag'].mean():.3f}")
            self.assertAlmostEqual(strouhal, 0.3, delta=0.005)  # Schäfer and Turek (1996), 2D-2
            self.assertAlmostEqual(run.number("Strouhal number"), strouhal, delta=0.001)

    @unittest.skipUnless("HDF5" in example.FORMATS, "built without HDF5")
    def test_a_restarted_run_is_identical_to_an_unbroken_one(self):
        options = {"size": 16, "re": 10, "length": 2, "save_every": 100}
        for flags in ([], ["--half", "--3d"])[0 if example.FULL else 1 :]:
            whole = self.simulate(*flags, steps=300, **options).folder
            parts = self.simulate(*flags, steps=100, **options).folder
            checkpoint = (parts / "checkpoint.h5").rename(self.folder / "early.h5")
            for steps in (251, 300):  # the second goes back over the first's output
                self.simulate(*flags, steps=steps, restart=checkpoint, output=parts, **options)
            for name in ("checkpoint.h5", "forces.csv", "flow.pvd", "flow_000002.vti"):
                self.assertEqual((whole / name).read_bytes(), (parts / name).read_bytes(), name)
        elsewhere = self.simulate(*flags, steps=300, restart=checkpoint, **options).folder
        self.assertEqual((whole / "forces.csv").read_text(), (elsewhere / "forces.csv").read_text())
        self.assert_fails("early.h5.*float16", "--3d", restart=checkpoint, **options)
        self.assert_fails(
            "early.h5 was made with --re 10", *flags, restart=checkpoint, **options | {"re": 11}
        )

    def assert_drag_of_a_ball(self, obstacle, *flags):
        options = {"size": 32, "re": 10, "length": 2, "span": 0.4, "steps": 1500}
        drags = [
            self.simulate(*flags, **options | more).number("Drag coefficient")
            for more in ({}, {"obstacle": obstacle})
        ]
        self.assertAlmostEqual(drags[1] / drags[0], 1, delta=0.03)

    @unittest.skipUnless("PNG" in example.FORMATS, "built without libpng")
    def test_a_drawn_disc_has_the_drag_of_a_cylinder(self):
        picture = Image.new("RGBA", (500, 300))
        picture.save(self.folder / "blank.png")
        self.assert_fails("blank.png shows no dark shape", obstacle=self.folder / "blank.png")
        ImageDraw.Draw(picture).ellipse((250, 20, 449, 219), fill="navy")
        picture.save(self.folder / "disc.png")
        self.assert_drag_of_a_ball(self.folder / "disc.png")

    @unittest.skipUnless(example.FULL, "set HEDDLE_FULL=1")
    def test_a_meshed_sphere_has_the_drag_of_a_ball(self):
        def corner(i, j):
            polar, around = np.pi * i / 32, np.pi * (j % 64) / 32
            x, y = np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around)
            return f"vertex {900 + 40 * x} {40 * y} {40 * np.cos(polar)}\n"

        text = "solid\n"
        for i, j in itertools.product(range(32), range(64)):
            for last_two in (
                corner(i + 1, j) + corner(i + 1, j + 1),
                corner(i + 1, j + 1) + corner(i, j + 1),
            ):
                text += (
                    f"facet normal 0 0 0\nouter loop\n{corner(i, j)}{last_two}endloop\nendfacet\n"
                )
        (self.folder / "SPHERE.STL").write_text(text + "endsolid\n")
        self.assert_drag_of_a_ball(self.folder / "SPHERE.STL", "--3d")

    def test_a_blow_up_names_the_step(self):
        self.assert_fails(r"blew up by step \d+", size=32, re=1e6, speed=0.2)


unittest.main()
