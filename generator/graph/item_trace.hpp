// What one work-item does to shared memory, as far as that does not depend on data.
#pragma once

#include <tuple>

#include "elements/statement.hpp"

namespace heddle::detail {

struct ItemIds {
  Coordinates group{};
  Coordinates item{};

  auto operator<=>(const ItemIds&) const = default;
};

/// An access that is sure to happen.
struct Touch {
  const Node* access = nullptr;
  Coordinates subscripts{};
  Coordinates cell{};  // of the grid or array
  int phase = 0;       // grows at each barrier
  /// Of a store: equal for values that are computed alike, or nothing if that cannot be told.
  std::optional<std::size_t> value;
  Where where;

  /// The memory, the cell and the member.
  using Element = std::tuple<const void*, Coordinates, std::int64_t>;
  Element element() const {
    const ViewRef* view = access->view();
    return {memory_of(*access), cell, view ? (*view)->placement.byte_offset : 0};
  }
};

/// Takes one from `budget` for each node that it evaluates, and stops early when that runs out.
std::vector<Touch> trace_item(const ItemKernel& kernel, const ItemIds& ids, Where where,
                              std::int64_t& budget);

}  // namespace heddle::detail
