// Flow along x through a duct with an obstacle. The outermost cells are its walls, inlet and
// outlet.
#pragma once

#include <string>

#include "lattice.hpp"

namespace example {

// `Stored` is float or half. An obstacle one cell deep makes the flow two-dimensional.
template <class Stored>
class Tunnel {
 public:
  // The inflow is parabolic, with this mean speed, and the fluid starts with it everywhere.
  Tunnel(heddle::Field<bool, 3> obstacle, double speed, double viscosity)
      : obstacle_(std::move(obstacle)), speed_(speed), viscosity_(viscosity) {
    obstacle_.set_name("obstacle");
    for (int q = 0; q < lattice_.size(); ++q) {
      f_.emplace_back(obstacle_.device(), shape_, heddle::Boundary::nearest());
      f_[q].set_name("f" + std::to_string(q));
    }
    heddle::Program([&] {
      const Velocity u = {heddle::select(solid(), 0, inflow()), 0, 0};
      for (int q = 0; q < lattice_.size(); ++q) f_[q] = lattice_.equilibrium(q, 0, u);
    }).run();
  }

  // A solid cell sends back what arrives, and the inlet is a solid that moves. The outlet holds
  // the equilibrium at zero pressure.
  void step() {
    Populations arrived;
    for (int q = 0; q < lattice_.size(); ++q) {
      const auto [cx, cy, cz] = lattice_[q].c;
      arrived.push_back(f_[q](-cx, -cy, -cz));
    }
    const heddle::Index x = obstacle_.index(0);
    const auto inlet = x == 0, outlet = x == shape_[0] - 1, bounces = solid() || inlet;
    const Real excess = heddle::select(outlet, 0, excess_density(arrived));
    const Real rate = heddle::select(outlet, 1, relaxation_rate(viscosity_));
    const Velocity u = lattice_.velocity(arrived);
    for (int q = 0; q < lattice_.size(); ++q) {
      Real bounced = arrived[lattice_.opposite(q)];
      if (lattice_[q].c[0] > 0) bounced += lattice_.push(q, heddle::select(inlet, inflow(), 0));
      const Real collided = heddle::mix(arrived[q], lattice_.equilibrium(q, excess, u), rate);
      f_[q] = heddle::select(bounces, bounced, collided);
    }
  }

  heddle::Expr<bool> solid() const { return obstacle_ || wall(); }
  Real pressure() const { return heddle::select(fluid(), excess_density(now()) / 3, 0); }
  Velocity velocity() const {
    const Real entering = heddle::select(solid(), 0, inflow());
    return heddle::select(fluid(), lattice_.velocity(now()), Velocity{entering, 0, 0});
  }
  // In each cell, the momentum that the obstacle took from the fluid in the last step.
  Velocity force() const {
    return heddle::select(obstacle_ && !wall(), -2 * lattice_.velocity(now()), 0);
  }

  const heddle::Field<bool, 3>& obstacle() const { return obstacle_; }
  const std::vector<heddle::Field<Stored, 3>>& populations() const { return f_; }

 private:
  Populations now() const { return {f_.begin(), f_.end()}; }
  heddle::Expr<bool> fluid() const { return !solid() && obstacle_.index(0) > 0; }

  heddle::Expr<bool> wall() const {
    heddle::Expr<bool> result = false;
    for (int axis = 1; axis < dimensions_; ++axis) {
      result = result || obstacle_.index(axis) == 0 || obstacle_.index(axis) == shape_[axis] - 1;
    }
    return result;
  }

  Real inflow() const {
    Real u = speed_;
    for (int axis = 1; axis < dimensions_; ++axis) {
      const Real across =
          (heddle::cast<float>(obstacle_.index(axis)) - 0.5) * (1.0 / (shape_[axis] - 2));
      u *= heddle::fmax(6 * across * (1 - across), 0);
    }
    return u;
  }

  heddle::Field<bool, 3> obstacle_;
  double speed_, viscosity_;
  std::array<std::int64_t, 3> shape_ = obstacle_.shape();
  int dimensions_ = shape_[2] == 1 ? 2 : 3;
  Lattice lattice_{dimensions_};
  std::vector<heddle::Field<Stored, 3>> f_;
};

}  // namespace example
