// Twins of some solvers as plain OpenMP loops, which a CPU device is measured against.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "../values.hpp"

namespace bench::loops {

class Twin {
 public:
  virtual ~Twin() = default;
  virtual void step() = 0;
  virtual solvers::Values values() const = 0;
};

// The state that a solver shows before its first step, with every cell.
struct Start {
  std::array<std::int64_t, 3> extents;
  solvers::Values fields;
};

using TwinPointer = std::unique_ptr<Twin>;

TwinPointer euler3d(const Start& start);
TwinPointer stencil27(const Start& start);
TwinPointer diffusion(const Start& start);
TwinPointer heat_energy(const Start& start);
TwinPointer cahn_hilliard(const Start& start);
TwinPointer fdtd_bare(const Start& start);

}  // namespace bench::loops
