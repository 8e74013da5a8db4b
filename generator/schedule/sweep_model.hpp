// Predicts how long sweeps take, in the device's cycles.
#pragma once

#include "elements/shape.hpp"
#include "elements/types.hpp"
#include "generator/plan.hpp"
#include "generator/target.hpp"

namespace heddle::detail {

/// Two kinds of work that mostly hide each other.
double overlapped(double a, double b);
double launch_cycles(const Target& target);
/// For moving `bytes`, of fields that take `resident_bytes`.
double memory_cycles(double bytes, double resident_bytes, const Target& target);
/// With its launch. No tile can do the same work in less.
double cycles_of_sweep(const KernelWork& work, const Target& target);

/// What it costs a cell to store a value and read it back, in the units of `cost_of`.
double price_of_storing(const Shape& shape, Type type, const Target& target);

}  // namespace heddle::detail
