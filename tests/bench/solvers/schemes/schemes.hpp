#pragma once

#include "../solver.hpp"

namespace bench::solvers {

SolverPointer euler3d(const Problem& problem);
SolverPointer euler2d(const Problem& problem);
SolverPointer muscl_hllc(const Problem& problem);
SolverPointer shallow_water(const Problem& problem);
SolverPointer burgers(const Problem& problem);
SolverPointer lattice_boltzmann(const Problem& problem);

SolverPointer heat_bare(const Problem& problem);
SolverPointer heat_energy(const Problem& problem);
SolverPointer heat_points(const Problem& problem);
SolverPointer diffusion(const Problem& problem);
SolverPointer stencil27(const Problem& problem);
SolverPointer gray_scott(const Problem& problem);
SolverPointer cahn_hilliard(const Problem& problem);
SolverPointer cahn_hilliard_fields(const Problem& problem);
SolverPointer cahn_hilliard_calls(const Problem& problem);

SolverPointer fdtd_bare(const Problem& problem);
SolverPointer fdtd_probes(const Problem& problem);
SolverPointer fdtd_loop(const Problem& problem);
SolverPointer fdtd_small(const Problem& problem);
SolverPointer fdtd_design(const Problem& problem);
SolverPointer fdtd_fourier(const Problem& problem);
SolverPointer maxwell3d(const Problem& problem);
SolverPointer acoustic(const Problem& problem);
SolverPointer acoustic_bare(const Problem& problem);
SolverPointer elastic(const Problem& problem);

SolverPointer multigrid(const Problem& problem);
SolverPointer pcg(const Problem& problem);

// `count` fields of two axes, each divided by their total.
SolverPointer species(const Problem& problem, int count);

}  // namespace bench::solvers
