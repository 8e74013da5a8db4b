#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "loops.hpp"

namespace bench::loops {

using Offset = std::ptrdiff_t;

// A grid with ghost cells, which start at zero, around each axis that has more than one cell.
class Padded {
 public:
  Padded(const Start& start, Offset ghosts) {
    Offset cells = 1;
    for (int axis = 0; axis < 3; ++axis) {
      extents_[axis] = start.extents[axis];
      ghosts_[axis] = extents_[axis] > 1 ? ghosts : 0;
      strides_[axis] = cells;
      origin_ += ghosts_[axis] * cells;
      cells *= extents_[axis] + 2 * ghosts_[axis];
    }
    cells_.resize(cells);
  }

  Padded(const Start& start, Offset ghosts, const std::string& name) : Padded(start, ghosts) {
    const double* dense = start.fields.at(name).data();
    for_rows([&](Offset row, Offset number) {
      for (Offset x = 0; x < width(); ++x)
        data()[row + x] = static_cast<float>(dense[number * width() + x]);
    });
  }

  float* data() { return cells_.data() + origin_; }
  const float* data() const { return cells_.data() + origin_; }
  Offset width() const { return extents_[0]; }
  Offset rows() const { return extents_[1] * extents_[2]; }
  Offset stride(int axis) const { return strides_[axis]; }

  // Calls `visit(offset, number)` for each row along x, on all threads.
  void for_rows(auto visit) const {
#pragma omp parallel for collapse(2)
    for (Offset z = 0; z < extents_[2]; ++z) {
      for (Offset y = 0; y < extents_[1]; ++y)
        visit(y * strides_[1] + z * strides_[2], y + z * extents_[1]);
    }
  }

  // Calls `visit(offset)` for each cell, on all threads and in vectors.
  void for_cells(auto visit) const {
    for_rows([visit, cells = width()](Offset row, Offset) {
      const auto own = visit;  // so that the compiler sees that no store changes what it captured
#pragma omp simd
      for (Offset i = row; i < row + cells; ++i) own(i);
    });
  }

  void wrap() {
    fill_ghosts([](Offset i, Offset n) { return i < 0 ? i + n : i - n; });
  }

  void mirror() {
    fill_ghosts([](Offset i, Offset n) { return i < 0 ? -1 - i : 2 * n - 1 - i; });
  }

  std::vector<double> read() const {
    std::vector<double> dense(width() * rows());
    for_rows([&](Offset row, Offset number) {
      std::copy_n(data() + row, width(), &dense[number * width()]);
    });
    return dense;
  }

 private:
  // A layer of one axis is contiguous, with the ghosts of the axes before it.
  void fill_ghosts(auto source) {
    for (int axis = 0; axis < 3; ++axis) {
      const Offset n = extents_[axis], ghosts = ghosts_[axis], layer = strides_[axis];
      const Offset block = layer * (n + 2 * ghosts), blocks = std::ssize(cells_) / block;
#pragma omp parallel for if (blocks > 1)
      for (Offset b = 0; b < blocks; ++b) {
        float* first = cells_.data() + b * block + ghosts * layer;
        for (Offset g = 0; g < ghosts; ++g) {
          for (const Offset i : {-1 - g, n + g})
            std::copy_n(first + source(i, n) * layer, layer, first + i * layer);
        }
      }
    }
  }

  std::array<Offset, 3> extents_{}, ghosts_{}, strides_{};
  Offset origin_ = 0;
  std::vector<float> cells_;
};

}  // namespace bench::loops
