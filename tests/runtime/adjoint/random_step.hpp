// Random differentiable steps, written as a user would.
#pragma once

#include <algorithm>
#include <deque>

#include "runtime/adjoint/laboratory.hpp"

namespace heddle::test {

class RandomStep {
 public:
  RandomStep(const Device& device, std::uint64_t seed)
      : dice_(seed),
        lab_(device, seed),
        shape_{dice_.pick({5, 8, 12, 40}), dice_.pick({4, 7, 16})},
        wraps_{dice_.percent(35), dice_.percent(35)},
        scalar_(lab_.scalar()),
        row_(lab_.array(shape_[0])),
        series_(lab_.field<2>({2, 64})) {
    if (dice_.percent(50)) lab_.make_last_no_input();
    for (int k = 0; k < 3; ++k) {
      Grid& field = *fields_.emplace_back(&lab_.field<2>(shape_));
      for (const int axis : {0, 1}) {
        for (const Side side : {Side::low, Side::high}) field.set_boundary(axis, side, rule(axis));
      }
    }
  }

  void check() {
    const Options options = dice_.pick<Options>({{},
                                                 {},
                                                 {.vector_width = 1},
                                                 {.vector_width = 4},
                                                 {.fma = false},
                                                 {.tile_depth = 1},
                                                 {.tile_depth = 2},
                                                 {.unaligned = true},
                                                 {.march = 3},
                                                 {.in_place = true},
                                                 {.checked = true}});
    const int count = 2 + dice_.below(3), steps = 1 + dice_.below(4);
    lab_.check(
        [&] {
          for (int k = 0; k < count; ++k) statement(1);
          scalar_ *= 0.99;
        },
        steps, options);
  }

 private:
  using Grid = Field<double, 2>;
  using Real = Expr<double>;

  Boundary rule(int axis) {
    if (wraps_[axis] && (fields_.size() < 3 || shape_[0] != 8)) return Boundary::periodic();
    switch (dice_.below(9)) {
      case 0: return Boundary::mirror();
      case 1: return Boundary::nearest();
      case 2: return Boundary::fixed(0.75);
      case 3: return Boundary::fixed(scalar_);
      case 4: return axis == 1 ? Boundary::dirichlet(row_) : Boundary::dirichlet(scalar_);
      case 5: return Boundary::neumann(scalar_, 0.25);
      case 6: return axis == 1 ? Boundary::robin(1, 2, row_) : Boundary::robin(2, 1, 0.5);
      case 7: return Boundary::extrapolate(dice_.below(3));
      default: return Boundary::dirichlet(1);
    }
  }

  Grid& field() { return *dice_.pick(fields_); }

  /// Somewhere in a field, and perhaps strided.
  Grid part(const std::array<std::int64_t, 2>& shape) {
    if (shape == shape_) return field().view({0, 0}, shape);
    std::array<std::int64_t, 2> low{}, high{}, steps{};
    for (const int axis : {0, 1}) {
      steps[axis] = 2 * shape[axis] <= shape_[axis] && dice_.percent(30) ? 2 : 1;
      const std::int64_t length = (shape[axis] - 1) * steps[axis] + 1;
      low[axis] = dice_.between(0, shape_[axis] - length);
      high[axis] = low[axis] + length;
    }
    return field().view(low, high, steps);
  }

  Real leaf(const std::array<std::int64_t, 2>& shape) {
    const Grid cells = part(shape);
    switch (dice_.below(12)) {
      case 0: return scalar_ * cells;
      case 1: return row_[abs(cells.index(0)) % shape_[0]] * cells;
      case 2:
        return field().at(abs(3 * cells.index(1) + step_index()) % shape_[0],
                          abs(cells.index(0)) % shape_[1]);
      case 3: return cells * row_[step_index() % shape_[0]];
      case 4: return cells + 0.01 * cast<double>(cells.index(0) - step_index());
      case 5: return cells;
      default: {
        const int x = dice_.below(3) - 1, y = dice_.below(3) - 1;
        return cells(x, y);
      }
    }
  }

  Real value(const std::array<std::int64_t, 2>& shape, int depth) {
    if (depth == 0) return leaf(shape);
    const Real a = value(shape, depth - 1), b = value(shape, dice_.below(depth));
    switch (dice_.below(9)) {
      case 0: return a * b;
      case 1: return a / (1 + b * b);
      case 2: return sin(a) - 0.3 * b;
      case 3: return select(a > 1.01, sqrt(a - 1), b);
      case 4: return max(a, 0.9 * b + 0.07);
      case 5: {
        if (depth > 1) return a - b;
        const Real flux = extended(exp(0.1 * a * b));
        return flux - flux(dice_.pick({-1, 1}), 0) + flux(0, -1);
      }
      default: return 0.5 * a + 0.25 * b;
    }
  }

  Real bounded(const std::array<std::int64_t, 2>& shape) {
    return 1 + 0.5 * sin(value(shape, 1 + dice_.below(2)));
  }

  void item_kernel() {
    Grid &from = field(),
         &to = *fields_[(std::ranges::find(fields_, &from) - fields_.begin() + 1) % 3];
    const bool is_straight = dice_.percent(50);
    for_each(shape_[0], [&](const Index& i) {
      Var<double> total = scalar_;
      for_(0, 3, [&](const Index& k) {
        if_(from.at(i, k) > 1.4, [] { break_(); });
        total = 0.5 * total * from.at((i + k) % shape_[0], k);
      });
      const Index row = is_straight ? Index(1) : (i + step_index()) % shape_[1];
      if_(total > 0.2, [&] { to.at(i, row) += sin(total); }).else_([&] {
        to.at(i, row) = row_[i];
      });
    });
  }

  void statement(int depth) {
    switch (dice_.below(depth > 0 ? 15 : 10)) {
      case 0: {
        Grid& first = field();
        return swap(first, field());
      }
      case 1: {
        const Real terms = bounded(shape_);
        const int kind = dice_.below(3);
        scalar_ = kind == 0 ? sum(terms) / static_cast<double>(shape_[0] * shape_[1])
                            : Real(kind == 1 ? max(terms) : product(1 + 0.001 * terms));
        return;
      }
      case 2:
      case 3: {
        const std::array shape = dice_.percent(50)
                                     ? std::array{shape_[0] - 2, shape_[1] - 1}
                                     : std::array{dice_.between(1, 3), dice_.between(1, 3)};
        const Real next = bounded(shape);
        part(shape) = next;
        return;
      }
      case 7: {
        const std::array shape{dice_.pick<std::int64_t>({1, shape_[0] - 1}),
                               dice_.pick<std::int64_t>({2, shape_[1]})};
        const Real more = 0.1 * bounded(shape);
        part(shape) += more;
        return;
      }
      case 4: {
        const Real next = bounded(shape_);
        Grid& target = field();
        where(parity(target) == 0, target) = next;
        return;
      }
      case 5: return item_kernel();
      case 6: {
        const Real first = bounded(shape_), second = bounded(shape_);
        field() = first;
        field() = 0.5 * (first + second);
        return;
      }
      case 10: return every(2, [&] { statement(0); });
      case 11: return when(scalar_ > 0.9 || step_index() == 1, [&] { statement(0); });
      case 12: {
        const Real before = field();
        Program& callee = callees_.emplace_back([&] { statement(0); });
        lab_.callees.push_back(&callee);
        callee.run(2);
        field() += 0.1 * before;
        return;
      }
      case 13:
        if (std::exchange(has_probe_, true)) return;
        return probe(series_, field(), {{1, 2}, {4, 0}});
      case 14: {
        Grid& u = field();
        return heun(u, 0.05, [&](const Real& v) { return laplacian(v) - scalar_ * v * v; });
      }
      default: {
        const Real next = bounded(shape_);
        field() = next;
      }
    }
  }

  oracle::Dice dice_;
  Laboratory lab_;
  std::array<std::int64_t, 2> shape_;
  std::array<bool, 2> wraps_;
  Scalar<double>& scalar_;
  Array<double>& row_;
  Grid& series_;
  std::vector<Grid*> fields_;
  std::deque<Program> callees_;
  bool has_probe_ = false;
};

}  // namespace heddle::test
