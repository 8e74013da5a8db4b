import unittest

import example
import numpy as np

# de Vahl Davis, Int. J. Numer. Methods Fluids 3 (1983): the mean Nusselt number, by Rayleigh number.
NUSSELT = {1e3: 1.118, 1e4: 2.243, 1e5: 4.519, 1e6: 8.800}


class Convection(example.ExampleTest):
    def nusselt(self, **options: float) -> float:
        run = self.simulate(**options)
        self.assertIn("Steady: yes", run.text)
        self.assertTrue((run.folder / "convection.vtr").exists())
        print(options, run.number("Nusselt number"), "after", run.number("Steps"), "steps")
        return float(run.number("Nusselt number"))

    def test_agrees_with_de_vahl_davis(self) -> None:
        for rayleigh in NUSSELT if example.FULL else [1e5]:
            np.testing.assert_allclose(self.nusselt(ra=rayleigh), NUSSELT[rayleigh], rtol=0.01)

    @unittest.skipUnless(example.FULL, "set HEDDLE_FULL=1")
    def test_converges_at_second_order(self) -> None:
        changes = np.diff([self.nusselt(size=size) for size in (32, 64, 128)])
        self.assert_order([32, 64], np.abs(changes), 2, within=0.3)


unittest.main()
