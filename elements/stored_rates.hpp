// Outside a Program each statement comes alone. To find the stage in `u + dt * k`, the stencils
// that gave `k` its values are remembered until it changes, with no hold on any field.
#pragma once

#include "elements/inventory.hpp"

namespace heddle::detail {

/// Lives while statements run at once. It searches them only if their form is new, or that of the
/// rates which they read.
class ImmediateStageCheck {
 public:
  /// Throws as `refuse_unclear_stages` does.
  ImmediateStageCheck(std::span<const Statement> statements, const Inventory& inventory);
  ImmediateStageCheck(const ImmediateStageCheck&) = delete;
  ImmediateStageCheck& operator=(const ImmediateStageCheck&) = delete;
  /// Notes that the fields now hold the rates that the statements store.
  ~ImmediateStageCheck();

 private:
  /// Each grid that gets a rate, and where to note the time at which it did.
  boost::container::small_vector<std::pair<const Grid*, std::atomic<std::uint64_t>*>, 4> stored_;
};

}  // namespace heddle::detail
