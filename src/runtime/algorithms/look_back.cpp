#include "runtime/algorithms/look_back.hpp"

#include <heddle/elements/atomics.hpp>
#include <heddle/runtime/algorithms/group.hpp>
#include <heddle/runtime/device.hpp>
#include <heddle/runtime/for_each.hpp>

#include "runtime/algorithms/cells.hpp"
#include "runtime/algorithms/launch_shape.hpp"
#include "runtime/algorithms/warps.hpp"

namespace heddle::detail::algorithms {
namespace {

/// The sum is of the tile alone, or of it and all before it. Until then the word is 0.
constexpr std::uint64_t own_sum = std::uint64_t{1} << 32, whole_sum = std::uint64_t{2} << 32;

void leave_loop_if(const Value& condition) {
  when(condition, [] { record_jump(Jump::break_loop, {}); });
}

}  // namespace

bool LookBack::suits(const Device& device, Type type) {
  return device.info().dialect == Dialect::cuda && is_integer(type) && size_of(type) == 4;
}

LookBack::LookBack(const Device& device, std::int64_t tiles, Where where)
    : board_(workspace(device, Type::u64, tiles + 1)), where_(where) {
  const auto clear = [&](const Value& i) { Memory(board_).store({i}, 0); };
  for_each(tiles + 1, clear, where);
}

Value LookBack::take_tile(const Value& item) const {
  const Memory taken = local_array(Type::u32, 1, where_);
  when(item == 0, [&] {
    taken.store({0}, record_atomic(AtomicKind::add, Memory(board_)[0].node(), {},
                                   Value(1).as(Type::u64).node(), where_));
  });
  barrier();
  return taken[0].as(Type::i64);
}

void LookBack::publish(const Value& tile, const Value& item, std::uint64_t state,
                       const Value& sum) const {
  when(item == 0, [&] {
    record_atomic(AtomicKind::exchange, Memory(board_)[tile + 1].node(), {},
                  (sum.as(Type::u32).as(Type::u64) | state).node(), where_);
  });
}

Value LookBack::wait_for(const Value& tile) const {
  const Variable word(Value(whole_sum).as(Type::u64));
  when(0 <= tile, [&] {
    loop(std::int64_t{1} << 62, [&](const Value& /*attempt*/) {
      with_warps(
          wide_group, [&] { word.set(fresh_load(board_, tile + 1)); },
          [&] {
            word.set(record_atomic(AtomicKind::add, Memory(board_)[tile + 1].node(), {},
                                   Value(0).as(Type::u64).node(), where_));
          });
      leave_loop_if(0 < word.get());
    });
  });
  return word.get();
}

// Each item looks at one earlier tile. Those as far as the nearest whole sum are added up.
Value LookBack::sum_before(const Value& tile, const Value& item, const Value& total) const {
  publish(tile, item, own_sum, total);
  const Variable sum(Value(0).as(Type::u32));
  loop(0, tile, wide_group, [&](const Value& passed) {
    const Value word = wait_for(tile - passed - 1 - item);
    const Value own = choose(whole_sum <= word, item, wide_group).as(Type::i32);
    const Value nearest = record_group_reduction(ReductionKind::min, own.node(), where_);
    const Value term = choose(item.as(Type::i32) <= nearest, word.as(Type::u32), 0);
    sum.set(sum.get() + record_group_reduction(ReductionKind::sum, term.node(), where_));
    leave_loop_if(nearest < wide_group);
  });
  Value before = sum.get().as(total.type());
  publish(tile, item, whole_sum, before + total);
  return before;
}

}  // namespace heddle::detail::algorithms
