#pragma once

#include <span>
#include <string_view>

#include "solver.hpp"

namespace bench::solvers {

enum class Size { gpu, cpu, tiny };

enum class Role {
  compared,   // with its twins in JAX and PyTorch
  held_back,  // likewise, and never used to fit the cost model
  variant,    // only with other rows of Heddle's
};

struct Scale {
  Extents extents;
  int batch_steps;  // fixed, so that every process builds the same kernels
};

struct Entry {
  std::string_view name;
  SolverPointer (*construct)(const Problem&);
  Scale gpu, cpu;
  Extents tiny;
  int checked_steps = 24;  // after which results are compared
  Role role = Role::compared;

  Scale scale(Size size) const {
    return size == Size::gpu ? gpu : size == Size::cpu ? cpu : Scale{tiny, checked_steps};
  }

  SolverPointer make(const hd::Device& device, Size size, const hd::Options& options = {}) const {
    return construct({device, scale(size).extents, options});
  }
};

std::span<const Entry> catalogue();
// Throws if there is none of that name.
const Entry& entry_named(std::string_view name);

}  // namespace bench::solvers
