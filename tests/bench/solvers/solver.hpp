// A solver is a class in schemes/ and a line in catalogue.cpp.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <heddle/heddle.hpp>
#include <memory>
#include <optional>

#include "objective.hpp"
#include "results.hpp"

namespace bench::solvers {

using Real = hd::Expr<float>;
using Extents = std::array<std::int64_t, 3>;  // 1 along an axis that the solver lacks

constexpr int longest_run = 2000;

struct Problem {
  hd::Device device;
  Extents extents;
  hd::Options options;
  int series_steps = longest_run;  // the length of each series and wavelet, which no run may exceed

  template <int N>
  std::array<std::int64_t, N> shape() const {
    std::array<std::int64_t, N> first{};
    for (int axis = 0; axis < N; ++axis) first[axis] = extents[axis];
    return first;
  }

  template <class T, int N>
  hd::Field<T, N> field(const hd::Boundary& rule = {}) const {
    return hd::Field<T, N>(device, shape<N>(), rule);
  }
};

// Its constructor only records, so it also works on an offline device.
class Solver {
 public:
  Solver() = default;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  // Gives the fields their first values.
  virtual void start() = 0;
  virtual void run(int steps) { program().run(steps); }
  virtual void show(Results& results) const = 0;
  // Those whose gradient is timed give it a loss and inputs.
  virtual void define(Objective& /*objective*/) const {}

  hd::Program& program() { return step_.value(); }

 protected:
  void record(const Problem& problem, const std::function<void()>& step) {
    step_.emplace(step, problem.options);
  }

 private:
  std::optional<hd::Program> step_;
};

using SolverPointer = std::unique_ptr<Solver>;

}  // namespace bench::solvers
