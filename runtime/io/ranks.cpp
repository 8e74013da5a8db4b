#include "runtime/io/ranks.hpp"

#include "runtime/distributed/hooks.hpp"
#include "runtime/memory/host_block.hpp"

namespace heddle::detail {
namespace {

constexpr std::int64_t max_slab_bytes = std::int64_t{16} << 20;

HostRef box_on_host(const ViewRef& leaf, const Boxes& wanted, const Ranks& ranks, Where where) {
  const Box& box = wanted[ranks.rank];
  const std::int64_t count = shape_of(box, max_rank).cells(), bytes = leaf->element_bytes();
  auto block = std::make_shared<HostBlock>(storage_of(*leaf->grid).device,
                                           allocate_pages(count * bytes), count, bytes);
  if (is_distributed(*leaf->grid)) {
    read_boxes(leaf, wanted, block->memory.get(), where);
  } else if (count > 0) {
    Coordinates low{}, high{};
    for (int axis = 0; axis < max_rank; ++axis) {
      low[axis] = box[axis].begin;
      high[axis] = box[axis].end;
    }
    read_cells(box_view(leaf, low, high, where), block->memory.get(), where);
  }
  return block;
}

}  // namespace

Ranks* ranks_of(const FieldList& fields) {
  for (const Named& field : fields) {
    if (field.leaves.empty()) continue;
    if (Ranks* ranks = ranks_of(field.leaves.front())) return ranks;
  }
  return nullptr;
}

Snapshot snapshot_of(const Named& field, const Boxes& wanted, Ranks& ranks, Where where) {
  ranks.require_no_failure();
  std::vector<HostRef> leaves;
  leaves.reserve(field.leaves.size());
  for (const ViewRef& leaf : field.leaves)
    leaves.push_back(box_on_host(leaf, wanted, ranks, where));
  const Shape shape = shape_of(wanted[ranks.rank], field.leaves.front()->shape.rank);
  return {field, {shape.used().begin(), shape.used().end()}, std::move(leaves)};
}

void for_each_slab(const Shape& shape, std::int64_t cell_bytes, int shares,
                   Callback<void(const Box&)> visit) {
  if (shape.cells() == 0) return;
  std::int64_t room =
      std::min(ceil_div(shape.cells(), shares), ceil_div(max_slab_bytes, cell_bytes));
  Shape slab = shape, slabs = shape;
  for (int axis = 0; axis < max_rank; ++axis) {
    slab.extents[axis] = std::clamp<std::int64_t>(room, 1, shape[axis]);
    slabs.extents[axis] = ceil_div(shape[axis], slab[axis]);
    room /= shape[axis];
  }
  for (std::int64_t number = 0; number < slabs.cells(); ++number) {
    Box box{};
    std::int64_t rest = number;
    for (int axis = 0; axis < max_rank; rest /= slabs[axis++]) {
      const std::int64_t begin = rest % slabs[axis] * slab[axis];
      box[axis] = {begin, std::min(begin + slab[axis], shape[axis])};
    }
    visit(box);
  }
}

void FirstRank::attempt(Callback<void()> work) {
  try {
    if (ranks_.rank == 0 && !failure_) work();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

void FirstRank::stream(const Named& field, Callback<void(Snapshot&)> take) {
  Boxes wanted(ranks_.count);
  const auto fetch = [&](const Box& slab) {
    wanted[0] = slab;
    Snapshot cells = snapshot_of(field, wanted, ranks_, where_);
    attempt([&] { take(cells); });
  };
  for_each_slab(field.leaves.front()->shape, cell_bytes(field.form), ranks_.count, fetch);
}

void FirstRank::finish() {
  ranks_.together("writing a file", [&] {
    if (failure_) std::rethrow_exception(failure_);
  });
}

}  // namespace heddle::detail
