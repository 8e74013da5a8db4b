// The steps whose tiles are timed: solvers of the benchmark, parts of them, and plain stencils.
#pragma once

#include <string>
#include <vector>

#include "runtime/program/program_plans.hpp"
#include "solver.hpp"

namespace bench::fit {

namespace hd = heddle;

/// None is among the solvers that are held back.
std::vector<std::string> step_names();
solvers::SolverPointer make_step(const std::string& name, const hd::Device& device);
/// Those of a long run.
std::shared_ptr<hd::detail::ProgramPlans> plans_of(solvers::Solver& step);

}  // namespace bench::fit
