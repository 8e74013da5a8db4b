#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <heddle/heddle.hpp>
#include <string>
#include <utility>
#include <vector>

#include "values.hpp"

namespace bench::solvers {

namespace hd = heddle;

// Collects what a solver shows of its state.
class Results {
 public:
  enum class Cells { sample, all };

  // With a folder, each array also goes there as NAME.npy.
  Results(Cells cells, int steps, std::filesystem::path folder = {})
      : cells_(cells), steps_(steps), folder_(std::move(folder)) {}

  // A sample has an odd stride, so that it meets every lane of a vector and every row of a tile.
  template <class T, int N>
  void add_field(const std::string& name, const hd::Field<T, N>& field) {
    std::array<std::int64_t, N> low{}, stride = field.shape();
    for (auto& cells : stride) cells = cells_ == Cells::all ? 1 : (cells / 40) | 1;
    add(name, field.view(low, field.shape(), stride));
  }

  template <class T, int N>
  void add_series(const std::string& name, const hd::Field<T, N>& series) {
    std::array<std::int64_t, N> low{}, high = series.shape();
    high.back() = steps_;
    if (steps_ > 0) add(name, series.view(low, high));
  }

  const Values& values() const { return values_; }

 private:
  template <class T, int N>
  void add(const std::string& name, const hd::Field<T, N>& cells) {
    const std::vector<T> read = cells.read();
    values_[name].assign(read.begin(), read.end());
    if (!folder_.empty()) hd::save_npy(folder_ / (name + ".npy"), cells);
  }

  Cells cells_;
  int steps_;
  std::filesystem::path folder_;
  Values values_;
};

}  // namespace bench::solvers
