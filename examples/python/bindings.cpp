// The module colony._solver.
#include "arrays.hpp"
#include "solver.hpp"

namespace nb = nanobind;
using colony::Map, colony::Solver;

namespace {

Map map_in(const Solver& solver, nb::handle array) {
  return arrays::adopt<double, 2>(solver.device(), array);
}

void make(Solver* solver, std::pair<std::int64_t, std::int64_t> shape, std::int64_t steps) {
  new (solver) Solver(heddle::Device::best(), shape.second, shape.first, steps);
}

Map run(Solver& solver, nb::handle start, nb::handle rate) {
  return solver.run(map_in(solver, start), map_in(solver, rate));
}

std::pair<Map, Map> pull_back(Solver& solver, nb::handle start, nb::handle rate,
                              nb::handle weight) {
  return solver.pull_back(map_in(solver, start), map_in(solver, rate), map_in(solver, weight));
}

}  // namespace

NB_MODULE(_solver, module) {
  arrays::bind_field<Map>(module, "Map");
  nb::class_<Solver>(module, "Solver")
      .def("__init__", make, nb::arg("shape"), nb::arg("steps"))
      .def("run", run, nb::arg("start"), nb::arg("rate"), "The density after the steps.")
      .def("pull_back", pull_back, nb::arg("start"), nb::arg("rate"), nb::arg("weight"),
           "The derivatives of sum(weight * run(start, rate)) by start and by rate.");
}
