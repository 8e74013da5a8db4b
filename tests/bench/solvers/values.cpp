#include "values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <stdexcept>

namespace bench::solvers {

void check_finite(const Values& values) {
  for (const auto& [name, cells] : values) {
    if (!std::ranges::all_of(cells, [](double cell) { return std::isfinite(cell); }))
      throw std::runtime_error(name + " is not finite");
  }
}

void check_agreement(const std::string& what, const Values& found, const Values& expected) {
  constexpr double tolerance = 1e-4;
  for (const auto& [name, cells] : found) {
    const std::vector<double>& reference = expected.at(name);
    if (cells.size() != reference.size())
      throw std::runtime_error(fmt::format("{} has another size {}", name, what));
    double error = 0, norm = 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      error += (cells[i] - reference[i]) * (cells[i] - reference[i]);
      norm += reference[i] * reference[i];
    }
    const double share = std::sqrt(error / norm);
    if (!(share <= tolerance))
      throw std::runtime_error(fmt::format("{} differs by {:.2g} {}", name, share, what));
  }
}

}  // namespace bench::solvers
