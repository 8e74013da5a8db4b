"""Each twin by its solver's name."""

from ..scheme import Scheme
from . import diffusion, elliptic, finite_volumes, lattice, maxwell, seismic

SCHEMES: dict[str, type[Scheme]] = {
    "euler3d": finite_volumes.Euler,
    "euler2d": finite_volumes.Euler,
    "muscl_hllc": finite_volumes.MusclHllc,
    "shallow_water": finite_volumes.ShallowWater,
    "lattice_boltzmann": lattice.LatticeBoltzmann,
    "diffusion": diffusion.Diffusion,
    "heat_energy": diffusion.HeatEnergy,
    "stencil27": diffusion.Stencil27,
    "cahn_hilliard": diffusion.CahnHilliard,
    "gray_scott": diffusion.GrayScott,
    "burgers": diffusion.Burgers,
    "fdtd_bare": maxwell.Yee,
    "fdtd_loop": maxwell.Yee,
    "fdtd_probes": maxwell.ProbedYee,
    "fdtd_small": maxwell.SmallYee,
    "fdtd_design": maxwell.DesignedYee,
    "fdtd_fourier": maxwell.FourierYee,
    "maxwell3d": maxwell.Maxwell,
    "acoustic": seismic.Acoustic,
    "elastic": seismic.Elastic,
    "multigrid": elliptic.Multigrid,
    "pcg": elliptic.ConjugateGradients,
}
