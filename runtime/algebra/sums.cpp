#include <algorithm>
#include <heddle/algebra/algorithms.hpp>

#include "elements/fail.hpp"
#include "runtime/algorithms/value.hpp"

namespace heddle::detail {

std::vector<ViewRef> submit_sums(const Nodes& values, const HostLayout& total, Where where) {
  for (const auto [type, offset] : total.leaves) {
    if (size_of(type) < 4) {
      fail(where,
           "the struct cannot hold its sum: the member at byte {} is a {}; sum the members that "
           "you need, or give each 32 or 64 bits",
           offset, name_of(type));
    }
  }
  const auto shaped =
      std::ranges::find_if(values, [](const NodeRef& value) { return value->shaped != nullptr; });
  if (shaped == values.end()) fail(where, "a reduction needs an expression with a field in it");

  std::vector<Reducing> sums;
  for (algorithms::Value value : values) {
    // A part that is the same in every cell, such as a count's 1, takes the others' shape.
    if (value.node()->shaped == nullptr) {
      const algorithms::Value cell = make_coordinate(std::make_shared<View>(*(*shaped)->shaped), 0);
      value = choose(cell < 0, make_constant(value.type(), {}), value);
    }
    sums.push_back({ReductionKind::sum, value.node(), where});
  }
  return submit_reductions(sums);
}

}  // namespace heddle::detail
