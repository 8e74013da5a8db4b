#include "generator/adjoint/linear_form.hpp"

namespace heddle::detail::autodiff {
namespace {

// These keep the work small, and sums from wrapping.
constexpr int max_form_depth = 10;
constexpr std::int64_t max_form_number = std::int64_t{1} << 26;

std::optional<std::int64_t> small_number(const Node& node) {
  const auto number = static_cast<std::int64_t>(node.bits);
  if (!is_literal(node.op) || node.is_argument || number <= -max_form_number ||
      number >= max_form_number) {
    return std::nullopt;
  }
  return number;
}

}  // namespace

void LinearForm::add(const Node& tree, std::int64_t factor, int depth) {
  if (const auto number = small_number(tree)) {
    constant += factor * *number;
    return;
  }
  if (tree.type == Type::i64 && depth < max_form_depth && std::abs(factor) < max_form_number) {
    if (tree.op == Op::negate) return add(*tree.operands[0], -factor, depth + 1);
    if (tree.op == Op::add || tree.op == Op::subtract) {
      add(*tree.operands[0], factor, depth + 1);
      return add(*tree.operands[1], tree.op == Op::add ? factor : -factor, depth + 1);
    }
    for (int k = 0; k < 2 && tree.op == Op::multiply; ++k) {
      const auto number = small_number(*tree.operands[k]);
      if (number && std::abs(factor * *number) < max_form_number)
        return add(*tree.operands[1 - k], factor * *number, depth + 1);
    }
  }
  factors[&tree] += factor;
  if (factors[&tree] == 0) factors.erase(&tree);
}

}  // namespace heddle::detail::autodiff
