// A radix sort, from the lowest byte up. Each pass counts the digits in every chunk of the array,
// turns the counts into places by a prefix sum, and moves the elements there.
#include <heddle/elements/atomics.hpp>
#include <heddle/runtime/algorithms/prefix_sum.hpp>
#include <heddle/runtime/algorithms/sort.hpp>
#include <heddle/runtime/for_each.hpp>

#include "elements/fail.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/algorithms/group.hpp"
#include "runtime/algorithms/launch_shape.hpp"
#include "runtime/algorithms/ordering.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail {
namespace algorithms {
namespace {

constexpr int digit_bits = 8;
constexpr std::int64_t digits = 1 << digit_bits;

struct Pass {
  std::int64_t count;
  std::int64_t chunks;
  Type key_type;
  int shift = 0;
  /// The keys and then the values, as unsigned integers, so that no bit changes on the way.
  std::vector<ViewRef> from = {};
  std::vector<ViewRef> to = {};
  /// For each digit, an entry for each chunk. One more at the end receives the total.
  ViewRef table;
  Where where;

  Type counter() const { return table->placement.type; }
  Value entry(const Value& digit, const Value& chunk) const {
    return digit * argument(chunks) + chunk;
  }
  Value digit_at(const Value& i) const {
    const Value order = ordinal(Memory(from[0])[i], key_type);
    return (order >> argument(shift).as(order.type())).as(Type::u32) & (digits - 1);
  }
  void move(const Value& source, const Value& destination) const {
    for (std::size_t array = 0; array < from.size(); ++array) {
      Memory(to[array]).store({destination}, Memory(from[array])[source]);
    }
  }
  void turn_counts_into_places() const {
    submit_prefix_sum(Prefix::exclusive, table, make_read(table), where);
  }
};

/// For a CPU: one work-item to a chunk.
void submit_serial(const Pass& pass) {
  const Memory table = pass.table;
  const auto for_each_element = [&](const Value& chunk, Callback<void(Value)> body) {
    const Value length = argument(ceil_div(pass.count, pass.chunks));
    loop(chunk * length, least((chunk + 1) * length, argument(pass.count)), 1, body);
  };
  const auto count = [&](const Value& chunk, const Index&) {
    const Memory counts = local_array(pass.counter(), digits, pass.where);
    loop(digits, [&](const Value& digit) { counts.store({digit}, 0); });
    for_each_element(chunk, [&](const Value& i) { counts.add(pass.digit_at(i), 1); });
    loop(digits,
         [&](const Value& digit) { table.store({pass.entry(digit, chunk)}, counts[digit]); });
  };
  const auto move = [&](const Value& chunk, const Index&) {
    const Memory next = local_array(pass.counter(), digits, pass.where);
    loop(digits, [&](const Value& digit) { next.store({digit}, table[pass.entry(digit, chunk)]); });
    for_each_element(chunk, [&](const Value& i) {
      const Value digit = pass.digit_at(i);
      const Value place = next[digit];
      next.store({digit}, place + 1);
      pass.move(i, place);
    });
  };
  for_each_group(pass.chunks, 1, count, pass.where);
  pass.turn_counts_into_places();
  for_each_group(pass.chunks, 1, move, pass.where);
}

// On a GPU a group first sorts its tile in local memory, so that it writes runs of neighbours.
// What it sorts are tags, each of which holds a digit above a place in the tile.

/// Odd, so that the items' runs start in different banks of local memory.
constexpr std::int64_t run = 15;
constexpr std::int64_t tile = run * wide_group;
constexpr int place_bits = 16;
/// Counters for each item. Eight are used, but this number too must be odd.
constexpr std::int64_t words = 9;
static_assert(digits == wide_group && tile < 1 << place_bits);

/// Sorts the tags stably by the four bits from `shift` up. Every item counts its run in counters of
/// its own. A word holds two, for nibbles `n` and `n + 8`, so one prefix sum serves both.
void sort_by_nibble(const Memory& tags, const Memory& counters, const Value& item,
                    const Value& shift, Where where) {
  const auto word = [&](const Value& tag) {
    return ((tag >> shift) & 7).as(Type::i64) * wide_group + item;
  };
  const auto half = [&](const Value& tag) { return ((tag >> shift) & 8) * 2; };

  const Memory own = declare_scratch(ScratchKind::private_array, Type::u32, run, where);
  loop(words, [&](const Value& j) { counters.store({j * wide_group + item}, 0); });
  loop(run, [&](const Value& j) {
    const Value tag = tags[item * run + j];
    own.store({j}, tag);
    counters.add(word(tag), 1 << half(tag));
  });
  barrier();

  const Variable sum(Value(0).as(Type::u32));
  loop(words, [&](const Value& j) { sum.set(sum.get() + counters[item * words + j]); });
  const GroupSums sums = group_sums(sum.get(), where);
  sum.set(sums.before + (sums.total << 16));  // the high nibbles follow all the low ones
  loop(words, [&](const Value& j) {
    const Value count = counters[item * words + j];
    counters.store({item * words + j}, sum.get());
    sum.set(sum.get() + count);
  });
  barrier();

  loop(run, [&](const Value& j) {
    const Value tag = own[j];
    const Value pair = counters[word(tag)];
    counters.store({word(tag)}, pair + (1 << half(tag)));
    tags.store({(pair >> half(tag)) & 0xffff}, tag);
  });
  barrier();
}

void submit_tiled(const Pass& pass) {
  const Memory table = pass.table;
  const Value last = argument(pass.count - 1);
  const auto for_each_place = [&](const Value& item, Callback<void(Value)> body) {
    loop(run, [&](const Value& j) { body(j * wide_group + item); });
  };
  // Beyond the end it is the highest digit, which stays at the end. With no branch, loads overlap.
  const auto digit_at = [&](const Value& i) {
    return choose(i <= last, pass.digit_at(least(i, last)), digits - 1);
  };

  const auto count = [&](const Value& group, const Value& item) {
    const Memory counts = local_array(Type::u32, digits, pass.where);
    counts.store({item}, 0);
    barrier();
    for_each_place(item, [&](const Value& place) {
      record_atomic(AtomicKind::add, counts[digit_at(group * tile + place)].node(), {},
                    Value(1).as(Type::u32).node(), pass.where);
    });
    barrier();
    table.store({pass.entry(item, group)}, counts[item]);
  };
  const auto move = [&](const Value& group, const Value& item) {
    const Memory tags = local_array(Type::u32, tile, pass.where);
    const Memory counters = local_array(Type::u32, words * wide_group, pass.where);
    const Memory offsets = local_array(pass.counter(), digits, pass.where);
    for_each_place(item, [&](const Value& place) {
      tags.store({place}, digit_at(group * tile + place) << place_bits | place.as(Type::u32));
    });
    const Value destination = table[pass.entry(item, group)];
    const Value length = table[pass.entry(item, group) + 1] - destination;
    const Value start = group_sums(length.as(Type::u32), pass.where).before;
    offsets.store({item}, destination - start.as(pass.counter()));

    loop(place_bits, place_bits + digit_bits, 4, [&](const Value& shift) {
      sort_by_nibble(tags, counters, item, shift.as(Type::u32), pass.where);
    });
    for_each_place(item, [&](const Value& place) {
      when(group * tile + place <= last, [&] {
        const Value tag = tags[place];
        pass.move(group * tile + (tag & ((1 << place_bits) - 1)).as(Type::i64),
                  offsets[tag >> place_bits] + place.as(pass.counter()));
      });
    });
  };
  for_each_group(pass.chunks, wide_group, count, pass.where);
  pass.turn_counts_into_places();
  for_each_group(pass.chunks, wide_group, move, pass.where);
}

/// The keys, and then the other arrays, without any that is the keys again.
std::vector<ViewRef> checked_arrays(std::span<const ViewRef> arrays, Where where) {
  require_outside_kernel("a sort", where);
  const View& keys = writable(arrays[0], where);
  std::vector<ViewRef> distinct{arrays[0]};
  for (const ViewRef& array : arrays.subspan(1)) {
    const View& values = writable(array, where);
    if (values.shape != keys.shape) {
      fail(where, "shapes differ: the keys are {} and the values {}", describe(keys),
           describe(values));
    }
    check_same_device(*keys.grid, *values.grid, where);
    if (values.grid == keys.grid && values.placement == keys.placement) continue;
    if (may_overlap(keys, values)) {
      fail(where, "the keys and the values of a sort overlap in {}", describe(*keys.grid));
    }
    distinct.push_back(array);
  }
  return distinct;
}

ViewRef as_bits(const View& view) {
  View bits = view;
  bits.placement.type = bits_type(view.placement.type);
  return std::make_shared<const View>(std::move(bits));
}

void radix_sort(std::span<const ViewRef> arrays, Where where) {
  const std::int64_t count = arrays[0]->shape[0];
  const Device device = device_of(arrays[0]);
  const bool tiled = prefers_tiles(device);
  const std::int64_t chunks = tiled ? ceil_div(count, tile) : walkers(device, count);
  Pass pass{.count = count,
            .chunks = chunks,
            .key_type = arrays[0]->placement.type,
            .table = workspace(device, counter_type(count), digits * chunks + 1),
            .where = where};
  for (const ViewRef& array : arrays) {
    pass.from.push_back(as_bits(*array));
    pass.to.push_back(workspace(device, bits_type(array->placement.type), count));
  }

  for (; pass.shift < 8 * size_of(pass.key_type); pass.shift += digit_bits) {
    (tiled ? submit_tiled : submit_serial)(pass);
    std::swap(pass.from, pass.to);
  }
  if (size_of(pass.key_type) == 1) {
    const auto copy_back = [&](const Value& i) { pass.move(i, i); };
    for_each(count, copy_back, where);
  }
}

/// Moves many arrays once, and not in every pass: the passes move their places.
void sort_through_places(std::span<const ViewRef> arrays, Where where) {
  // Few enough for any kernel's arguments.
  constexpr std::size_t batch = 16;
  const std::int64_t count = arrays[0]->shape[0];
  const Device device = device_of(arrays[0]);
  const ViewRef places = workspace(device, counter_type(count), count);
  assign(places, Value(make_coordinate(places, 0)).as(counter_type(count)).node(), where);
  radix_sort(std::array{arrays[0], places}, where);

  for (std::size_t first = 1; first < arrays.size(); first += batch) {
    std::vector<std::pair<Memory, Memory>> copies;
    for (const ViewRef& array : arrays.subspan(first, std::min(batch, arrays.size() - first)))
      copies.emplace_back(as_bits(*array),
                          workspace(device, bits_type(array->placement.type), count));
    const auto gather = [&](const Value& i) {
      const Value place = Memory(places)[i].as(Type::i64);
      for (const auto& [array, copy] : copies) copy.store({i}, array[place]);
    };
    const auto copy_back = [&](const Value& i) {
      for (const auto& [array, copy] : copies) array.store({i}, copy[i]);
    };
    for_each(count, gather, where);
    for_each(count, copy_back, where);
  }
}

}  // namespace
}  // namespace algorithms

void submit_sort(std::span<const ViewRef> arrays, Where where) {
  const std::vector<ViewRef> distinct = algorithms::checked_arrays(arrays, where);
  if (distinct[0]->shape[0] <= 1) return;
  (distinct.size() > 2 ? algorithms::sort_through_places : algorithms::radix_sort)(distinct, where);
}

}  // namespace heddle::detail
