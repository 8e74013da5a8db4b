// Takes a set of unknowns through the stages of one time step.
#pragma once

#include <heddle/solvers/unknowns.hpp>

#include "elements/grid.hpp"

namespace heddle::detail {

/// Throws unless it is one value, and a number if the host knows it. `what` is such as "dt".
void check_time_value(const TimeValue& value, const char* what, Where where);
NodeRef time_value_as(Type type, const TimeValue& value);

/// Outside a Program the weight is an argument, so that stages of one form share a kernel.
NodeRef weighted(double weight, const NodeRef& value);

/// Values that outlast changes to what they read. In a Program any expression does, and otherwise
/// they are stored; with 0 on the held walls of `models`, if those are given.
Nodes lasting(Nodes values, Where where, std::span<const ViewRef> models = {});
/// With 0 where the unknown holds a wall, whose rate is then not computed.
NodeRef between_walls(const NodeRef& value, const View& unknown, Where where);
Nodes reads_of(std::span<const ViewRef> views);
void assign_each(std::span<const ViewRef> targets, const Nodes& values, Where where);

/// Whether a number belongs to both.
bool share_a_number(const View& a, const View& b);

/// All its `Nodes` have one value for each unknown.
class Stepper {
 public:
  /// Throws if the unknowns cannot be stepped together.
  Stepper(const Equations& equations, TimeValue dt);

  /// The values of the present stage, which at first are the unknowns' own.
  Nodes values() const { return reads_of(stage_); }
  /// The rates of change there. They last only until the next stage.
  Nodes rates() const;
  /// The values at the start of the step, and the rates there. Both last.
  std::pair<Nodes, Nodes> begin() const;
  Nodes lasting_rates() const { return lasting(rates(), equations_.where, equations_.unknowns); }

  /// `weight * dt * rates`
  Nodes change(double weight, const Nodes& rates) const;
  /// `from + weight * dt * rates`
  Nodes moved(Nodes from, double weight, const Nodes& rates) const;

  /// Makes these the values of the present stage.
  void enter_stage(const Nodes& values);
  /// Gives the unknowns these values.
  void store(const Nodes& values);

 private:
  bool is_read_by_a_rule(const View& unknown) const;
  bool has_own_stages(const View& unknown) const;
  void check_not_written(Callback<bool(const Grid&)> is_written) const;
  void check_not_captured(const View& used) const;

  const Equations& equations_;
  TimeValue dt_;
  int highest_rank_ = 0;
  std::vector<ViewRef> stage_;
};

}  // namespace heddle::detail
