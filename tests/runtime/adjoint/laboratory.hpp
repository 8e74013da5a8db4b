// Compares a step's gradient with its forward derivative, and both with differences of plain runs.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <heddle/heddle.hpp>
#include <numeric>

#include "elements/node.hpp"
#include "generator/random/dice.hpp"

namespace heddle::test {

/// Each of its fields is an input, starts between 0.5 and 1.5, and has a weight in the loss.
class Laboratory {
 public:
  using Numbers = std::vector<double>;

  explicit Laboratory(const Device& on, std::uint64_t seed = 1) : device(on), dice_(seed) {}

  /// The arguments are those of its constructor, after the device.
  template <class X, class... Arguments>
  X& make(const Arguments&... arguments) {
    X& value = kept<X>(arguments...);
    track(value, [&]() -> X& { return kept<X>(arguments...); });
    return value;
  }
  template <int N>
  Field<double, N>& field(const std::array<std::int64_t, N>& shape, const Boundary& rule = {}) {
    auto& value = kept<Field<double, N>>(shape, rule);
    track(value, [&]() -> auto& { return kept<Field<double, N>>(shape); });
    return value;
  }
  Array<double>& array(std::int64_t size, const Boundary& rule = {}) {
    return field<1>({size}, rule);
  }
  /// The step must use it.
  Scalar<double>& scalar() { return make<Scalar<double>>(); }

  /// Of a field or view of doubles that is made elsewhere. `another` makes one of its shape.
  template <class X, class Maker>
  void track(X& value, const Maker& another) {
    auto &gradient = another(), &direction = another(), &change = another(), &weight = another();
    inputs_.emplace_back(value, gradient);
    directions_.emplace_back(value, direction);
    results_.emplace_back(value, change);
    const std::size_t size = read(value).size();
    Slot slot{random_numbers(size, 0.5),
              random_numbers(size, -0.5),
              random_numbers(size, -0.5),
              [&value](const Numbers& numbers) { write(value, numbers); },
              [&value] { return read(value); },
              [&gradient] { return read(gradient); },
              [&change] { return read(change); },
              [&] { return total_of(weight * value); }};
    write(direction, slot.direction);
    write(weight, slot.weight);
    slots_.push_back(std::move(slot));
  }

  /// It keeps its weight in the loss.
  void make_last_no_input() {
    inputs_.pop_back();
    directions_.pop_back();
    std::ranges::fill(slots_.back().direction, 0);
  }

  /// The dot test holds to `tolerance`, and Taylor's remainder falls with slope 2.
  void check(const std::function<void()>& body, int steps = 3, const Options& options = {},
             double tolerance = 1e-11) {
    Program step(
        [&] {
          // So that each field counts as used.
          for (const Slot& slot : slots_) slot.loss();
          body();
        },
        options);
    const Adjoint adjoint(
        step, [&] { return loss(); }, inputs_);
    start(step, 0);
    const double value = adjoint.run(steps).get(), slope = dot(&Slot::gradient, &Slot::direction);
    start(step, 0);
    Tangent(step, directions_, results_).run(steps);
    const double size = std::abs(slope) + std::abs(value);
    EXPECT_NEAR(dot(&Slot::change, &Slot::weight), slope, tolerance * size);
    const auto remainder = [&](double h) {
      start(step, h);
      step.run(steps);
      return std::abs(dot(&Slot::value, &Slot::weight) - value - h * slope);
    };
    const double noise = tolerance * size / 100, h = std::sqrt(tolerance);
    EXPECT_LE(remainder(0), noise);
    EXPECT_LE(remainder(h / 4), remainder(h) / 14 + noise) << "the slope is " << slope;
  }

  const Device device;
  std::vector<Program*> callees;  // whose counts start anew with the step's

 private:
  struct Slot {
    Numbers start, direction, weight;
    std::function<void(const Numbers&)> write;
    std::function<Numbers()> value, gradient, change;
    std::function<Expr<double>()> loss;
  };

  template <class X, class... Arguments>
  X& kept(const Arguments&... arguments) {
    const auto object = std::make_shared<X>(device, arguments...);
    objects_.push_back(object);
    return *object;
  }

  static Numbers read(const Scalar<double>& x) { return {x.get()}; }
  static Numbers read(const auto& x) { return x.read(); }
  static void write(Scalar<double>& x, const Numbers& numbers) { x = numbers[0]; }
  static void write(auto& x, const Numbers& numbers) { x.write(numbers); }
  static Expr<double> total_of(const Expr<double>& terms) {
    return detail::node_of(terms)->shaped != nullptr ? Expr<double>(sum(terms)) : terms;
  }

  Numbers random_numbers(std::size_t size, double low) {
    Numbers numbers(size);
    for (double& each : numbers) each = low + std::ldexp(static_cast<double>(dice_.bits()), -64);
    return numbers;
  }

  Expr<double> loss() const {
    Expr<double> total = 0;
    for (const Slot& slot : slots_) total = total + slot.loss();
    return total;
  }

  void start(Program& step, double h) const {
    step.set_steps_run(0);
    for (const Slot& slot : slots_) {
      Numbers numbers = slot.start;
      for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] += h * slot.direction[i];
      slot.write(numbers);
    }
    for (Program* callee : callees) callee->set_steps_run(0);
  }

  double dot(std::function<Numbers()> Slot::*found, Numbers Slot::*given) const {
    double total = 0;
    for (const Slot& slot : slots_) {
      const Numbers numbers = (slot.*found)();
      total = std::inner_product(numbers.begin(), numbers.end(), (slot.*given).begin(), total);
    }
    return total;
  }

  oracle::Dice dice_;
  std::vector<std::shared_ptr<void>> objects_;
  std::vector<Slot> slots_;
  std::vector<Differential> inputs_, directions_, results_;
};

}  // namespace heddle::test
