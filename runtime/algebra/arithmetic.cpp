#include <heddle/algebra/arithmetic.hpp>

#include "elements/fail.hpp"
#include "runtime/algebra/term.hpp"

namespace heddle::detail {
namespace {

/// Adds `entry * value`, where `entry` is a literal from a table.
void accumulate_multiple(NodeRef& sum, const NodeRef& entry, const NodeRef& value) {
  const auto is = [&](int number) {
    return entry->bits == literal_of(entry->type, Number(number));
  };
  if (is(0)) return;
  if (is(1)) {
    accumulate(sum, value);
  } else if ((is_floating(entry->type) || is_signed(entry->type)) && is(-1)) {
    sum = sum ? sum - value : -value;
  } else {
    accumulate(sum, entry * value);
  }
}

}  // namespace

int checked_component(std::int64_t index, int count) {
  if (index < 0 || index >= count) {
    fail("there is no component {}: they are numbered 0 to {}", index, count - 1);
  }
  return static_cast<int>(index);
}

Nodes elementwise(Op op, const Nodes& a, const Nodes& b) {
  Nodes result(std::max(a.size(), b.size()));
  for (std::size_t k = 0; k < result.size(); ++k) {
    result[k] = combine(op, a[k % a.size()], b[k % b.size()]);
  }
  return result;
}

Nodes matrix_product(const Factor& a, const Factor& b, int inner) {
  const std::size_t rows = a.nodes.size() / inner, columns = b.nodes.size() / inner;
  Nodes result(rows * columns);
  for (std::size_t entry = 0; entry < result.size(); ++entry) {
    NodeRef& sum = result[entry];
    for (int k = 0; k < inner; ++k) {
      const NodeRef& left = a.nodes[entry / columns * inner + k];
      const NodeRef& right = b.nodes[k * columns + entry % columns];
      if (a.is_table) {
        accumulate_multiple(sum, left, right);
      } else if (b.is_table) {
        accumulate_multiple(sum, right, left);
      } else {
        accumulate(sum, left * right);
      }
    }
    if (!sum) sum = constant_like(a.nodes[0], 0);
  }
  return result;
}

}  // namespace heddle::detail
