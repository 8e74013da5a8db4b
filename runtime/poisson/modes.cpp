#include "runtime/poisson/modes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numbers>
#include <numeric>

#include "runtime/cache/recent_cache.hpp"

namespace heddle::detail::algorithms::poisson {
namespace {

using Line = std::vector<double>;
using Basis = std::vector<Line>;

/// A symmetric matrix. `beside[i]` joins `i` and `i + 1`.
struct Tridiagonal {
  Line centre, beside;

  bool splits_after(std::size_t i) const {
    const double size = std::abs(centre[i]) + std::abs(centre[i + 1]);
    return !(std::abs(beside[i]) > std::numeric_limits<double>::epsilon() / 2 * size);
  }
};

/// One step of the implicit QR algorithm with Wilkinson's shift, on the rows `first` to `last`.
void chase_bulge(Tridiagonal& matrix, Basis& basis, std::size_t first, std::size_t last) {
  auto& [centre, beside] = matrix;
  const double half = (centre[last - 1] - centre[last]) / 2, corner = beside[last - 1];
  const double shift =
      centre[last] - corner * (corner / (half + std::copysign(std::hypot(half, corner), half)));
  double lead = centre[first] - shift, bulge = beside[first];
  for (std::size_t k = first; k < last; ++k) {
    const double length = std::hypot(lead, bulge);
    const double c = length > 0 ? lead / length : 1, s = length > 0 ? bulge / length : 0;
    if (k > first) beside[k - 1] = length;
    const double upper = centre[k], mixed = beside[k], lower = centre[k + 1];
    centre[k] = c * c * upper + 2 * c * s * mixed + s * s * lower;
    centre[k + 1] = s * s * upper - 2 * c * s * mixed + c * c * lower;
    lead = beside[k] = c * s * (lower - upper) + (c * c - s * s) * mixed;
    if (k + 1 < last) {
      bulge = s * beside[k + 1];
      beside[k + 1] *= c;
    }
    double *one = basis[k].data(), *next = basis[k + 1].data();
    for (const double* end = one + basis.size(); one != end; ++one, ++next) {
      const double old = *one;
      *one = c * old + s * *next;
      *next = c * *next - s * old;
    }
  }
}

Basis eigenvectors(Tridiagonal matrix) {
  const std::size_t n = matrix.centre.size();
  Basis basis(n, Line(n));
  for (std::size_t i = 0; i < n; ++i) basis[i][i] = 1;
  for (std::size_t last = n - 1; last > 0;) {
    std::size_t first = last;
    while (first > 0 && !matrix.splits_after(first - 1)) --first;
    if (first == last) {
      --last;
    } else {
      chase_bulge(matrix, basis, first, last);
    }
  }
  return basis;
}

Basis hartley_basis(std::size_t n) {
  Basis basis(n, Line(n));
  const auto count = static_cast<double>(n);
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t i = 0; i < n; ++i) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(k * i % n) / count;
      basis[k][i] = (std::cos(angle) + std::sin(angle)) / std::sqrt(count);
    }
  }
  return basis;
}

/// Cells that are joined in a row. Times the roots of their widths, their modes are orthonormal.
class Chain {
 public:
  explicit Chain(const Axis& axis) : wraps_(axis.wraps), is_closed_(axis.is_closed()) {
    const auto n = static_cast<std::size_t>(axis.cells);
    for (std::size_t i = 0; i < n; ++i)
      roots_.push_back(axis.stretch ? std::sqrt(axis.stretch->widths[i]) : 1);
    for (std::size_t i = 0; i <= n; ++i)
      links_.push_back(axis.stretch ? 1 / axis.stretch->gaps[i] : 1);
    links_.front() *= axis.drop(Side::low);
    links_.back() *= axis.drop(Side::high);
  }

  std::string key() const {
    return fmt::format("{} {} {}", wraps_, fmt::join(roots_, ","), fmt::join(links_, ","));
  }

  Modes modes() const {
    const std::size_t n = roots_.size();
    Basis basis = wraps_ ? hartley_basis(n) : eigenvectors(matrix());
    std::ranges::sort(basis, {}, [&](const Line& mode) { return energy(mode); });
    if (is_closed_) make_first_uniform(basis);
    Modes found{Line(n), Line(n * n), Line(n * n)};
    for (std::size_t k = 0; k < n; ++k) {
      found.eigenvalues[k] = is_closed_ && k == 0 ? 0 : energy(basis[k]);
      for (std::size_t i = 0; i < n; ++i) {
        found.analysis[k + n * i] = basis[k][i] * roots_[i];
        found.synthesis[i + n * k] = basis[k][i] / roots_[i];
      }
    }
    return found;
  }

 private:
  Tridiagonal matrix() const {
    Tridiagonal all;
    for (std::size_t i = 0; i < roots_.size(); ++i) {
      all.centre.push_back((links_[i] + links_[i + 1]) / (roots_[i] * roots_[i]));
      if (i > 0) all.beside.push_back(-links_[i] / (roots_[i - 1] * roots_[i]));
    }
    return all;
  }

  /// As a sum of squares, even a tiny eigenvalue is good to its last digits.
  double energy(const Line& mode) const {
    const double first = mode.front() / roots_.front(), last = mode.back() / roots_.back();
    double total = wraps_ ? (first - last) * (first - last)
                          : links_.front() * first * first + links_.back() * last * last;
    for (std::size_t i = 1; i < mode.size(); ++i) {
      const double step = mode[i] / roots_[i] - mode[i - 1] / roots_[i - 1];
      total += links_[i] * step * step;
    }
    return total;
  }

  /// So that the others have no mean.
  void make_first_uniform(Basis& basis) const {
    Line& uniform = basis.front() = roots_;
    for (double& cell : uniform) cell /= std::sqrt(static_cast<double>(roots_.size()));
    for (Line& mode : std::span(basis).subspan(1)) {
      const double overlap = std::inner_product(mode.begin(), mode.end(), uniform.begin(), 0.0);
      for (std::size_t i = 0; i < mode.size(); ++i) mode[i] -= overlap * uniform[i];
    }
  }

  bool wraps_, is_closed_;
  Line roots_;
  Line links_;  // the conductance of each face
};

}  // namespace

std::shared_ptr<const Modes> modes_of(const Axis& axis) {
  static std::mutex mutex;
  static RecentCache<const Modes> known(8);
  const Chain chain(axis);
  const std::string key = chain.key();
  const std::scoped_lock lock(mutex);
  if (auto modes = known.find(key)) return modes;
  auto modes = std::make_shared<const Modes>(chain.modes());
  known.insert(key, modes);
  return modes;
}

}  // namespace heddle::detail::algorithms::poisson
