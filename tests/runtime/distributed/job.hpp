#pragma once

#include <heddle/mpi.hpp>

#include "support/device.hpp"

namespace heddle::test {

inline int rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int ranks() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

inline Device distributed(const mpi::Options& options = {}) {
  return mpi::distribute(MPI_COMM_WORLD, device(), options);
}

/// In slabs along z, where there is a z.
inline Device in_slabs() { return distributed({.ranks_along = {1, 1, 0}}); }

/// Different in each cell, and exact in any type.
inline std::vector<int> pattern(std::int64_t cells) {
  std::vector<int> values(cells);
  for (std::int64_t i = 0; i < cells; ++i) values[i] = static_cast<int>(i * 7919 % 1009);
  return values;
}

}  // namespace heddle::test

#define SKIP_ON_FEWER_RANKS_THAN(count) \
  if (::heddle::test::ranks() < (count)) GTEST_SKIP() << "it needs " << (count) << " ranks"
