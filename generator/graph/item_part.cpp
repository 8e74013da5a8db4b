#include "generator/graph/item_part.hpp"

namespace heddle::detail {

ItemPart::ItemPart(const ItemKernel& whole, const Box& items) : kernel(whole) {
  const Shape all = counts_of(whole);
  for (int axis = 0; axis < all.rank; ++axis) {
    first[axis] = items[axis].begin;
    kernel.counts[axis] = make_number(Type::i64, Number(items[axis].size()));
    if (items[axis].end > all[axis]) {
      periods[axis] = all[axis];
    } else {
      kernel.most[axis] -= first[axis];
    }
  }
}

Shape counts_of(const ItemKernel& kernel) {
  Shape counts{kernel.rank};
  for (int axis = 0; axis < kernel.rank; ++axis)
    counts.extents[axis] = static_cast<std::int64_t>(kernel.counts[axis]->bits);
  return counts;
}

}  // namespace heddle::detail
