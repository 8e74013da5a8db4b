// What the history of drag and lift says. A row is the step, the time, the drag and the lift.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "../support/csv.hpp"

namespace example {

inline constexpr const char* forces_header = "step,time,drag,lift";

// Looks at the last third of the run. Time is in passes of the flow over the obstacle's span, so
// the lift's frequency is the Strouhal number.
inline void print_forces(const Rows& history) {
  enum Column : std::uint8_t { step, time, drag, lift };
  const auto rows = std::span(history).subspan(2 * history.size() / 3);
  if (rows.empty()) return;
  double mean_drag = 0, mean_lift = 0, swing = 0;
  for (const Row& row : rows) {
    mean_drag += row[drag] / rows.size();
    mean_lift += row[lift] / rows.size();
  }
  for (const Row& row : rows) swing = std::max(swing, std::abs(row[lift] - mean_lift));
  fmt::print("Drag coefficient: {:.3f}\nLift coefficient: {:.3f}, swinging by {:.3f}\n", mean_drag,
             mean_lift, swing);

  // A rise through the mean counts only after a deep trough, so that ripples do not.
  std::vector<double> rises;
  bool was_low = false;
  for (std::size_t k = 1; k < rows.size(); ++k) {
    const double before = rows[k - 1][lift] - mean_lift, after = rows[k][lift] - mean_lift;
    was_low = was_low || before < -swing / 2;
    if (!was_low || after < 0) continue;
    rises.push_back(std::lerp(rows[k - 1][time], rows[k][time], before / (before - after)));
    was_low = false;
  }
  if (rises.size() < 3 || swing < 0.01) {
    fmt::print("The lift shows no regular shedding\n");
  } else {
    fmt::print("Strouhal number: {:.4f}\n", (rises.size() - 1) / (rises.back() - rises.front()));
  }
}

}  // namespace example
