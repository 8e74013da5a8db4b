#include "generator/graph/costs.hpp"

#include <algorithm>
#include <unordered_map>

#include "elements/op_table.hpp"

namespace heddle::detail {
namespace {

double single_cost_of(Op op) {
  switch (op) {
    case Op::divide:
    case Op::modulo:
    case Op::sqrt: return 15;  // correctly rounded, with a branch for extreme operands
    case Op::exp:
    case Op::exp2:
    case Op::exp10: return 9;
    case Op::rsqrt:
    case Op::load: return 4;
    case Op::pow:
    case Op::powr:
    case Op::pown: return 60;
    case Op::fma:
    case Op::fabs:
    case Op::fmin:
    case Op::fmax:
    case Op::copysign:
    case Op::floor:
    case Op::ceil:
    case Op::rint:
    case Op::trunc: return 1;
    default: return is_call(op) ? 24 : 1;
  }
}

}  // namespace

double cost_of(Op op, Type type) {
  const double single = is_call(op) && !is_floating(type) ? 2 : single_cost_of(op);
  return size_of(type) == 8 ? 2 * single : single;
}

int most_live_words(const Formula& formula, std::span<const TermId> terms) {
  const std::vector<TermId> data = formula.with_data(terms);
  std::unordered_map<TermId, TermId> last_users;
  for (const TermId id : data) {
    last_users[id] = no_term;
    for (const TermId operand : formula[id].operands) {
      if (const auto found = last_users.find(operand); found != last_users.end())
        found->second = id;
    }
  }
  const auto words = [&](TermId id) { return size_of(formula[id].type) / 4; };
  int live = 0, most = 0;
  for (const TermId id : data) {
    for (const TermId operand : formula[id].operands) {
      const auto found = last_users.find(operand);
      if (found == last_users.end() || found->second != id) continue;
      live -= words(operand);
      found->second = no_term;
    }
    most = std::max(most, live += words(id));
  }
  return most;
}

}  // namespace heddle::detail
