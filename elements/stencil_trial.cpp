#include "elements/stencil_trial.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "elements/face_trial.hpp"

namespace heddle::detail {
namespace {

constexpr std::size_t max_work = 4'000'000;
/// The powers of a wider stencil take too long.
constexpr std::size_t max_rate_cells = 27;
constexpr double rise = 1e-4;
/// A smaller change, relative to the value, may be rounding.
constexpr double least_change = 1e-14;

Coordinates moved(Coordinates a, const Coordinates& b) {
  std::ranges::transform(a, b, a.begin(), std::plus());
  return a;
}

/// Over the neighbours alone.
double dot(const Stencil& a, const Stencil& b) {
  double sum = 0;
  for (const auto& [offset, weight] : a) {
    const auto other = b.find(offset);
    if (offset != Coordinates{} && other != b.end()) sum += weight * other->second;
  }
  return sum;
}

double product_of_norms(const Stencil& a, const Stencil& b) {
  return std::sqrt(dot(a, a) * dot(b, b));
}

Stencil taylor_series(const Stencil& rate, double multiple, int order) {
  Stencil series{{Coordinates{}, 1}};
  for (; order > 0; --order) {
    Stencil next{{Coordinates{}, 1}};
    for (const auto& [first, a] : rate) {
      for (const auto& [second, b] : series) next[moved(first, second)] += multiple / order * a * b;
    }
    series = std::move(next);
  }
  return series;
}

}  // namespace

class StencilTrial::Pass {
 public:
  Pass(StencilTrial& trial, Callback<bool(const Node&)> is_raised, double level,
       const Definitions& definitions)
      : trial_(trial), is_raised_(is_raised), level_(level), definitions_(definitions) {}

  Stencils run() {
    Stencils stencils;
    for (const Node* node : trial_.tree_.order) {
      if (trial_.work_ > max_work) return {};
      const Values& values = values_of(*node);
      for (const auto& [offset, value] : values.raised) {
        const double change = value - values.uniform;
        if (std::abs(change) > least_change * std::abs(value))
          stencils[node][offset] = change / rise;
      }
    }
    return stencils;
  }

 private:
  struct Values {
    double uniform = 0;
    /// With the raised cell at each offset from which it makes a difference.
    boost::container::flat_map<Coordinates, double> raised = {};
  };

  const Values& values_of(const Node& root) {
    const auto is_done = [&](const Node& node) { return values_.contains(&node); };
    visit_operands_first(root, is_done,
                         [&](const Node& node) { values_.emplace(&node, derive(node)); });
    return values_.at(&root);
  }

  Values derive(const Node& node) {
    if (++trial_.work_ > max_work) return {};
    if (is_raised_(node)) return {level_, {{Coordinates{}, level_ + rise}}};
    if (const auto stored = definitions_.find(&node); stored != definitions_.end())
      return values_of(*stored->second);
    if (node.operands.empty() || node.shaped == nullptr) return {trial_.tree_.uniform_value(node)};
    Values values = node.op == Op::shift ? shifted(node) : computed(node);
    trial_.work_ += values.raised.size();
    return values;
  }

  Values shifted(const Node& node) const {
    const Values& below = values_.at(node.operands[0].get());
    Values values{below.uniform};
    for (const auto& [offset, value] : below.raised)
      values.raised.emplace(moved(offset, std::get<Coordinates>(node.payload)), value);
    return values;
  }

  Values computed(const Node& node) const {
    std::array<double, 3> uniform{};
    std::ranges::transform(node.operands, uniform.begin(), [&](const NodeRef& operand) {
      return values_.at(operand.get()).uniform;
    });
    boost::container::flat_map<Coordinates, std::array<double, 3>> operands;
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      for (const auto& [offset, value] : values_.at(node.operands[k].get()).raised)
        operands.try_emplace(offset, uniform).first->second[k] = value;
    }
    Values values{trial_value(node, uniform)};
    for (const auto& [offset, raised] : operands) {
      const double value = trial_value(node, raised);
      if (value != values.uniform) values.raised.emplace(offset, value);
    }
    return values;
  }

  StencilTrial& trial_;
  Callback<bool(const Node&)> is_raised_;
  double level_;
  const Definitions& definitions_;
  std::unordered_map<const Node*, Values> values_;
};

Stencils StencilTrial::on_field(const View& field, const Definitions& definitions) {
  const auto is_raised = [&](const Node& node) {
    return node.op == Op::read && is_same_field(**node.view(), field);
  };
  return Pass(*this, is_raised, tree_.uniform_value(field), definitions).run();
}

Stencils StencilTrial::on_stage(const Node& stage, const View& field) {
  const auto is_raised = [&](const Node& node) { return tree_.are_copies(node, stage); };
  return Pass(*this, is_raised, tree_.uniform_value(field), {}).run();
}

double sum_of(const Stencil& stencil) {
  double sum = 0;
  for (const auto& [offset, weight] : stencil) sum += weight;
  return sum;
}

bool have_like_neighbours(const Stencil& a, const Stencil& b) {
  return dot(a, b) > 0.9999 * product_of_norms(a, b);
}

int compare_leaning(const Stencil& a, const Stencil& b) {
  const auto moment = [](const Stencil& stencil) {
    std::array<double, max_rank> sums{};
    for (const auto& [offset, weight] : stencil) {
      for (int axis = 0; axis < max_rank; ++axis)
        sums[axis] += weight * static_cast<double>(offset[axis]);
    }
    return sums;
  };
  const auto first = moment(a), second = moment(b);
  const double product = std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
  if (!(std::abs(product) > 0.01 * product_of_norms(a, b))) return 0;
  return product > 0 ? 1 : -1;
}

bool extrapolates(const Stencil& stencil) {
  const auto centre = stencil.find({});
  return stencil.size() == 2 && centre != stencil.end() && centre->second > sum_of(stencil);
}

bool is_taylor_series(const Stencil& step, const Stencil& rate) {
  if (rate.size() < 2 || rate.size() >= step.size() || rate.size() > max_rate_cells) return false;
  // Only the last term reaches the furthest cell, whose weight therefore gives the multiple.
  const auto& [edge, weight] =
      rate.begin()->first != Coordinates{} ? *rate.begin() : *rate.rbegin();
  for (int order = 2; order <= 4; ++order) {
    Coordinates furthest{};
    std::ranges::transform(edge, furthest.begin(), [&](std::int64_t d) { return order * d; });
    const auto last = step.find(furthest);
    if (last == step.end()) break;
    const double size = std::pow(std::abs(last->second) * std::tgamma(order + 1), 1.0 / order);
    // -2 - A gives the series of A too, but is the stage itself.
    if (std::abs(size / weight * sum_of(rate)) > 1) continue;
    for (const double multiple : {size / weight, -size / weight}) {
      Stencil error = taylor_series(rate, multiple, order);
      for (const auto& [offset, each] : step) error[offset] -= each;
      if (dot(error, error) < 1e-6 * dot(step, step)) return true;
    }
  }
  return false;
}

Stencil odd_part(const Stencil& stencil) {
  Stencil odd;
  for (auto [offset, weight] : stencil) {
    odd[offset] += weight / 2;
    std::ranges::transform(offset, offset.begin(), std::negate());
    odd[offset] -= weight / 2;
  }
  return odd;
}

}  // namespace heddle::detail
