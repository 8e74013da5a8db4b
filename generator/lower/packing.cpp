#include "generator/lower/packing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "elements/view_bytes.hpp"
#include "generator/graph/access.hpp"
#include "generator/ir/builder.hpp"
#include "generator/lower/block_index.hpp"

namespace heddle::detail {
namespace {

/// How the work-items go through a view. Each takes `bytes` at once. The first count is of those in
/// a run with no gaps, and the others are of the view's axes, unless the run has them.
struct Walk {
  explicit Walk(const View& view) {
    const Grid& grid = *view.grid;
    constexpr std::int64_t widest_access = 16;
    const auto [first, strides] = ViewBytes(view);
    std::int64_t run = view.element_bytes();
    std::ranges::copy(view.shape.extents, counts.begin() + 1);
    bytes = std::gcd(std::gcd(widest_access, grid.layout.base_alignment), first);
    if (grid.layout.is_blocked()) bytes = std::gcd(bytes, grid.cell_bytes);
    if (strides[0] == run && !grid.layout.is_blocked()) run *= std::exchange(counts[1], 1);
    bytes = std::gcd(bytes, run);
    for (int axis = 0; axis < max_rank; ++axis) {
      if (counts[axis + 1] > 1) bytes = std::gcd(bytes, strides[axis]);
    }
    counts[0] = run / bytes;
  }

  std::int64_t items() const {
    return std::reduce(counts.begin(), counts.end(), std::int64_t{1}, std::multiplies());
  }
  std::int64_t run_bytes() const { return bytes * counts[0]; }
  Type word() const {
    return integer_type(static_cast<int>(std::min<std::int64_t>(bytes, 4)), false);
  }
  int lanes() const { return static_cast<int>(bytes / size_of(word())); }
  bool operator==(const Walk&) const = default;

  std::int64_t bytes = 1;
  std::array<std::int64_t, max_rank + 1> counts{};
};

/// Views that the same items take.
struct Bundle {
  std::int64_t items() const { return walk.items() * (are_row_ends ? 2 : 1); }

  Walk walk;
  std::vector<PackedView> views = {};
  /// Then items take turns between the end of a row and the start of the next. So a warp fills
  /// their sector of memory at once, and the device need not read it first.
  bool are_row_ends = false;
  std::int64_t first_group = 0;
};

bool are_row_ends(const PackedView& start, const PackedView& end) {
  constexpr std::int64_t sector_bytes = 32;
  Placement moved = end.view->placement;
  const std::int64_t x = std::exchange(moved.axes[0].origin, start.view->placement.axes[0].origin);
  if (start.slot != end.slot || moved != start.view->placement || x <= moved.axes[0].origin)
    return false;
  const Walk walk(*start.view);
  return walk == Walk(*end.view) && walk.run_bytes() < sector_bytes;
}

std::vector<Bundle> bundles_of(std::span<const PackedView> views) {
  constexpr std::size_t most_in_flight = 4;
  std::vector<Bundle> bundles;
  for (std::vector left(views.begin(), views.end()); !left.empty(); left.erase(left.begin())) {
    const PackedView first = left.front();
    const Walk walk(*first.view);
    const auto other_end = std::ranges::find_if(left, [&](const PackedView& other) {
      return are_row_ends(first, other) || are_row_ends(other, first);
    });
    if (other_end != left.end()) {
      const bool starts = are_row_ends(first, *other_end);
      bundles.push_back({walk, {starts ? *other_end : first, starts ? first : *other_end}, true});
      left.erase(other_end);
      continue;
    }
    auto bundle = std::ranges::find_if(bundles, [&](const Bundle& each) {
      return each.walk == walk && !each.are_row_ends && each.views.size() < most_in_flight;
    });
    if (bundle == bundles.end()) bundle = bundles.insert(bundle, {walk});
    bundle->views.push_back(first);
  }
  // Short runs wait longest for memory, so they start first.
  std::ranges::stable_sort(bundles, {}, [](const Bundle& each) { return each.walk.run_bytes(); });
  return bundles;
}

class Packer {
 public:
  Packer(std::span<const PackedView> views, bool packs, const Target& target)
      : packs_(packs),
        group_size_(
            std::min<std::int64_t>({256, target.max_chosen_group(), target.max_group_extents[0]})),
        bundles_(bundles_of(views)) {
    for (Bundle& bundle : bundles_) {
      bundle.first_group = groups_;
      groups_ += ceil_div(bundle.items(), group_size_);
      bytes_ += bundle.walk.items() * bundle.walk.bytes * std::ssize(bundle.views);
    }
  }

  Kernel lower() {
    choose(bundles_, b_.id(Code::group_id, 0, groups_));
    Kernel& kernel = b_.kernel();
    kernel.geometry[0] = {group_size_, groups_};
    kernel.work = {.cells = bytes_, .bytes_per_cell = 2};
    kernel.summary = fmt::format("{} {} bytes.", packs_ ? "Packs" : "Unpacks", bytes_);
    return std::move(kernel);
  }

 private:
  void choose(std::span<const Bundle> bundles, Value group) {
    if (bundles.size() == 1) return copy(bundles.front(), group);
    const std::size_t half = bundles.size() / 2;
    b_.branch(
        b_.apply(Op::less, group, b_.index(bundles[half].first_group)),
        [&] { choose(bundles.first(half), group); }, [&] { choose(bundles.subspan(half), group); });
  }

  int memory(int slot, Type word, bool is_packed, std::int64_t alignment) {
    const auto [entry, is_new] = memories_.try_emplace({slot, word});
    if (is_new) {
      entry->second =
          b_.add_memory({.type = word,
                         .name = is_packed ? "packed" : "cells",
                         .argument = {Argument::Kind::slot, slot},
                         .alignment = alignment,
                         .written = is_packed == packs_,
                         // What has been packed should still be in the cache when it is fetched.
                         .is_passing = !(packs_ && is_packed)});
    }
    return entry->second;
  }

  /// The memory and index of an item's words in the view's grid.
  std::pair<int, Value> in_grid(const PackedView& packed, const Walk& walk, Value item) {
    Values place;
    for (const std::int64_t count : walk.counts) {
      place.push_back(b_.apply(Op::modulo, item, b_.index(count)));
      item = b_.apply(Op::divide, item, b_.index(count));
    }
    const View& view = *packed.view;
    const Grid& grid = *view.grid;
    const std::int64_t word = size_of(walk.word());
    Value index = b_.times(place[0], walk.lanes());
    for (int axis = 0; axis < grid.shape.rank; ++axis) {
      const auto [source, origin, step] = view.placement.axes[axis];
      const std::int64_t stride = grid.layout.strides[axis] * grid.cell_bytes;
      const Value along = source < 0 ? b_.index(0) : place[source + 1];
      Value words = b_.times(along, step * stride / word);
      if (axis == 0 && grid.layout.is_blocked()) {
        const Value slot =
            BlockIndex(b_, grid.layout.blocks).slot_of(b_.plus(b_.times(along, step), origin));
        words = b_.times(b_.plus(slot, -origin), stride / word);
      }
      index = b_.apply(Op::add, index, words);
    }
    return {memory(packed.slot, walk.word(), false, grid.layout.base_alignment),
            b_.plus(index, ViewBytes(view).first / word)};
  }

  std::pair<int, Value> in_buffer(const PackedView& packed, const Walk& walk, Value item) {
    return {memory(packed.packed_slot, walk.word(), true, buffer_alignment),
            b_.plus(b_.times(item, walk.lanes()), packed.first_byte / size_of(walk.word()))};
  }

  Value load(std::pair<int, Value> from, const Walk& walk) {
    return b_.load(from.first, from.second, walk.lanes(), walk.lanes() > 1);
  }
  void store(std::pair<int, Value> to, Value value, const Walk& walk) {
    b_.store(to.first, to.second, value, walk.lanes(), walk.lanes() > 1);
  }

  void copy_side_by_side(const Bundle& bundle, Value item) {
    const Walk& walk = bundle.walk;
    Values values;
    for (const PackedView& each : bundle.views)
      values.push_back(
          load(packs_ ? in_grid(each, walk, item) : in_buffer(each, walk, item), walk));
    for (auto value = values.begin(); const PackedView& each : bundle.views)
      store(packs_ ? in_buffer(each, walk, item) : in_grid(each, walk, item), *value++, walk);
  }

  void copy_row_ends(const Bundle& bundle, Value item) {
    const Walk& walk = bundle.walk;
    const PackedView &end = bundle.views[0], &start = bundle.views[1];
    const Value is_end = b_.apply(Op::equal, b_.apply(Op::modulo, item, b_.index(2)), b_.index(0));
    const Value own = b_.apply(Op::divide, item, b_.index(2));
    const Value next = b_.apply(Op::modulo, b_.plus(own, walk.counts[0]), b_.index(walk.items()));
    const Value place = b_.select(is_end, own, next);
    auto cells = in_grid(end, walk, place);
    cells.second = b_.select(is_end, cells.second, in_grid(start, walk, place).second);
    if (packs_) {
      const Value value = load(cells, walk);
      return b_.branch(
          is_end, [&] { store(in_buffer(end, walk, place), value, walk); },
          [&] { store(in_buffer(start, walk, place), value, walk); });
    }
    const Value of_end = load(in_buffer(end, walk, own), walk);
    store(cells, b_.select(is_end, of_end, load(in_buffer(start, walk, next), walk)), walk);
  }

  void copy(const Bundle& bundle, Value group) {
    const Value start = b_.times(b_.plus(group, -bundle.first_group), group_size_);
    const Value number = b_.apply(Op::add, start, b_.id(Code::local_id, 0, group_size_));
    b_.branch(b_.apply(Op::less, number, b_.index(bundle.items())), [&] {
      const Value item = b_.named(b_.refine(number, {0, bundle.items() - 1}), "item");
      bundle.are_row_ends ? copy_row_ends(bundle, item) : copy_side_by_side(bundle, item);
    });
  }

  bool packs_;
  std::int64_t group_size_;
  std::vector<Bundle> bundles_;
  std::int64_t groups_ = 0;
  std::int64_t bytes_ = 0;
  Builder b_;
  std::map<std::pair<int, Type>, int> memories_;
};

}  // namespace

std::vector<Kernel> lower_packing(std::span<const PackedView> views, bool packs,
                                  const Target& target) {
  // A view may bring two buffers, and a launch has a few arguments of its own.
  const auto most =
      static_cast<std::size_t>(std::max<std::int64_t>(target.argument_bytes / 16 - 2, 1));
  std::vector<Kernel> kernels;
  for (std::size_t first = 0; first < views.size(); first += most)
    kernels.push_back(
        Packer(views.subspan(first, std::min(most, views.size() - first)), packs, target).lower());
  return kernels;
}

}  // namespace heddle::detail
