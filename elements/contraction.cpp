// Decides which products may become part of an fma. One that is not rounded no longer cancels one
// that is: fma(a, a, -(b * b)) is not 0 where a == b. So a product stays by itself wherever the
// other side of the sum might hold its equal.
//
// It does not ask whether a number is baked, so a statement rounds alike in a Program and outside.
#include "elements/contraction.hpp"

#include <algorithm>
#include <optional>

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
std::uint8_t form_of(Op op, const Node& a, const Node& b) {
  const auto [low, high] = std::minmax(a.sum.form, b.sum.form);
  const unsigned kind = op == Op::multiply ? 1 : 2;
  return static_cast<std::uint8_t>((kind << 16 | unsigned{low} << 8 | high) * 0x9e3779b1U >> 26);
}

bool is_square(const Node& product) {
  const Node &a = *product.operands[0], &b = *product.operands[1];
  return &a == &b ||
         (a.op == b.op && a.view() && b.view() && (*a.view())->grid == (*b.view())->grid);
}

/// Of a product with one value, if that is a host number.
std::optional<bool> has_negative_weight(const Node& product) {
  const Node& weight = *product.operands[is_one_value(*product.operands[0]) ? 0 : 1];
  if (!is_literal(weight.op) || weight.is_argument) return std::nullopt;
  return floating_value(weight.type, weight.bits) < 0;
}

bool may_cancel(const Node& product, const Node& other, Op sum) {
  if ((other.products >> product.sum.form & 1) != 0) return true;
  if (sum == Op::subtract && other.sum.is_all_products) return true;
  // The host may have squared the other side.
  if (sum == Op::subtract && is_one_value(other) && is_square(product)) return true;
  const Node* scaled = scaled_by(product);
  if (scaled == nullptr) return false;
  if (other.op == Op::multiply && scaled_by(other) != nullptr) {  // as in `-2 * c * u + c * ring`
    const auto sign = has_negative_weight(product);
    return !sign || sign != has_negative_weight(other);
  }
  return other.sum.terms >= 3 * scaled->sum.terms;  // as in `ring - 6 * u`
}

/// A product of a longer sum is ready later, so it gains more from being fused.
std::pair<int, int> claim_to_fma(const Node& operand) {
  const Node& node = under_shifts(operand);
  const auto terms = [&](int factor) { return node.operands[factor]->sum.terms; };
  return {node.op == Op::multiply ? std::max(terms(0), terms(1)) : 0, node.sum.form};
}

void plan_sum(Node& node) {
  const Node &a = *node.operands[0], &b = *node.operands[1];
  node.sum = {static_cast<std::uint8_t>(std::min(a.sum.terms + b.sum.terms, max_summands)),
              form_of(Op::add, a, b), a.sum.is_all_products && b.sum.is_all_products};
  // The later one wins, by an order that does not depend on which is written first.
  const int first = claim_to_fma(a) > claim_to_fma(b) ? 1 : 0;
  for (const int operand : {first, 1 - first}) {
    const Node& product = under_shifts(*node.operands[operand]);
    if (product.op == Op::multiply &&
        (node.bits == nothing_to_cancel || !may_cancel(product, operand == 0 ? b : a, node.op))) {
      node.fused_operand = static_cast<std::int8_t>(operand);
    }
  }
}

/// Whether the result may be an operand, or as good as one: `x - floor(x)` must not be negative.
bool passes_on(Op op) {
  static constexpr auto ops = [] {
    std::array<bool, 256> all{};
    for (const Op each : {Op::shift, Op::convert, Op::negate, Op::add, Op::subtract, Op::select,
                          Op::min, Op::max, Op::fmin, Op::fmax, Op::maxmag, Op::minmag, Op::fabs,
                          Op::copysign, Op::floor, Op::ceil, Op::rint, Op::round, Op::trunc}) {
      all[static_cast<std::size_t>(each)] = true;
    }
    return all;
  }();
  return ops[static_cast<std::size_t>(op)];
}

/// Also a quotient by one value, since a product may equal that.
void plan_product(Node& node) {
  const Node* scaled = scaled_by(node);
  node.sum = {1, form_of(Op::multiply, *node.operands[0], *node.operands[1]), true};
  node.products = std::uint64_t{1} << node.sum.form | (scaled != nullptr ? scaled->products : 0);
}

}  // namespace

void plan_contraction(Node& node) {
  if (is_floating(node.type) &&
      (node.op == Op::multiply || (node.op == Op::divide && is_one_value(*node.operands[1])))) {
    return plan_product(node);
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
