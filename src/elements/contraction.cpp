// Decides which products may become part of an fma. One that is not rounded no longer cancels one
// that is: fma(a, a, -(b * b)) is not 0 where a == b. So a product stays by itself wherever the
// other side of the sum might hold its equal.
//
// Nothing here looks at a number's value, so a statement rounds alike in a Program and outside it.
#include "elements/contraction.hpp"

#include <algorithm>

namespace heddle::detail {
namespace {

constexpr int max_summands = 255;

bool is_one_value(const Node& node) { return node.shaped == nullptr && node.scope == 0; }

/// The other factor, if just one is the same for all cells and items.
const Node* scaled_by(const Node& product) {
  const Node &a = *product.operands[0], &b = *product.operands[1];
  return is_one_value(a) == is_one_value(b) ? nullptr : is_one_value(a) ? &b : &a;
}

/// Alike for sums and products that differ only in their leaves, signs, shifts and order.
std::uint8_t form_of(const Node& arithmetic) {
  const auto [low, high] =
      std::minmax(arithmetic.operands[0]->sum.form, arithmetic.operands[1]->sum.form);
  const unsigned kind = arithmetic.op == Op::multiply ? 1 : 2;
  return static_cast<std::uint8_t>((kind << 16 | unsigned{low} << 8 | high) * 0x9e3779b1U >> 26);
}

bool may_cancel(const Node& product, const Node& other, Op sum) {
  if ((other.products >> product.sum.form & 1) != 0) return true;
  if (sum == Op::subtract && other.sum.is_all_products) return true;
  // As in `ring - 6 * u`.
  const Node* scaled = scaled_by(product);
  return scaled != nullptr && other.sum.terms >= 3 * scaled->sum.terms;
}

void plan_sum(Node& node) {
  const Node &a = *node.operands[0], &b = *node.operands[1];
  node.sum = {static_cast<std::uint8_t>(std::min(a.sum.terms + b.sum.terms, max_summands)),
              form_of(node), a.sum.is_all_products && b.sum.is_all_products};
  for (const int operand : {0, 1}) {
    const Node& product = under_shifts(*node.operands[operand]);
    if (product.op == Op::multiply &&
        (node.bits == nothing_to_cancel || !may_cancel(product, operand == 0 ? b : a, node.op))) {
      node.fused_operand = static_cast<std::int8_t>(operand);
    }
  }
}

/// Whether the result may be an operand, or as good as one: `x - floor(x)` must not be negative.
bool passes_on(Op op) {
  constexpr std::array ops{Op::shift,  Op::convert, Op::negate, Op::add,      Op::subtract,
                           Op::select, Op::min,     Op::max,    Op::fmin,     Op::fmax,
                           Op::maxmag, Op::minmag,  Op::fabs,   Op::copysign, Op::floor,
                           Op::ceil,   Op::rint,    Op::round,  Op::trunc};
  return std::ranges::find(ops, op) != ops.end();
}

}  // namespace

void plan_contraction(Node& node) {
  if (node.op == Op::multiply && is_floating(node.type)) {
    const Node* scaled = scaled_by(node);
    node.sum = {1, form_of(node), true};
    node.products = std::uint64_t{1} << node.sum.form | (scaled != nullptr ? scaled->products : 0);
    return;
  }
  if (node.operands.empty() || !passes_on(node.op)) return;
  for (const NodeRef& operand : node.operands) node.products |= operand->products;
  if (!is_floating(node.type)) return;
  if (node.op == Op::add || node.op == Op::subtract) return plan_sum(node);
  node.sum = std::ranges::max(node.operands, {}, [](const NodeRef& operand) {
               return std::pair(operand->sum.terms, operand->sum.form);
             })->sum;
}

}  // namespace heddle::detail
