// Two passes over chunks of the array: one totals each chunk, and the other walks it from the sum
// of the chunks before. A single pass would need groups to wait for each other, which OpenCL does
// not promise will end.
#include "runtime/algorithms/scan.hpp"

#include <algorithm>
#include <heddle/runtime/algorithms/group.hpp>
#include <heddle/runtime/for_each.hpp>

#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/algorithms/group.hpp"
#include "runtime/algorithms/launch_shape.hpp"

namespace heddle::detail::algorithms {
namespace {

class RunningSum {
 public:
  explicit RunningSum(const Value& start) : sum_(start) {}
  explicit RunningSum(Type type) : RunningSum(Value(0).as(type)) {}

  Value get() const { return sum_.get(); }
  void add(const Value& term) const { sum_.set(sum_.get() + term); }

 private:
  Variable sum_;
};

/// For a CPU: one work-item to a chunk.
class SerialScan {
 public:
  explicit SerialScan(const Scan& scan) : scan_(scan) {}

  void submit(const Device& device) const {
    const std::int64_t items = walkers(device, scan_.count);
    if (items == 1) {
      const auto walk_all = [&](const Index&, const Index&) {
        walk(0, argument(scan_.count), RunningSum(scan_.type));
      };
      return for_each_group(1, 1, walk_all, scan_.where);
    }

    // A head needs no total before it and the last chunk's is of no use, so the first pass walks
    // the head while it totals the others. Totalling is about twice as fast as walking.
    const std::int64_t chunk = round_up(ceil_div(2 * scan_.count, 2 * items + 1), block);
    const std::int64_t head =
        std::max<std::int64_t>(scan_.count - items * chunk, 0) / block * block;
    const auto start = [&](const Value& i) {
      return least(argument(head) + i * argument(chunk), argument(scan_.count));
    };
    const Memory totals = workspace(device, scan_.type, items);
    const auto first_pass = [&](const Value& item, const Index&) {
      const RunningSum sum(scan_.type);
      when(item == 0, [&] { walk(0, argument(head), sum); }).else_([&] {
        total(start(item - 1), start(item), sum);
      });
      totals.store({item}, sum.get());
    };
    const auto second_pass = [&](const Value& item, const Index&) {
      const RunningSum sum(scan_.type);
      loop(item + 1, [&](const Value& i) { sum.add(totals[i]); });
      const Value is_last = item + 1 == argument(items);
      walk(start(item), choose(is_last, argument(scan_.count), start(item + 1)), sum);
    };
    for_each_group(items, 1, first_pass, scan_.where);
    for_each_group(items, 1, second_pass, scan_.where);
  }

 private:
  static constexpr std::int64_t block = 8;

  /// Calls `body` with the terms of each block, and then with each one that is left over.
  void in_blocks(const Value& begin, const Value& end,
                 Callback<void(const Value&, const Values&)> body) const {
    const Value whole_end = end - ((end - begin) & (block - 1));
    loop(begin, whole_end, block, [&](const Value& first) {
      Values terms;
      for (int j = 0; j < block; ++j) terms.push_back(scan_.term(first + j));
      body(first, terms);
    });
    loop(whole_end, end, 1, [&](const Value& i) { body(i, {scan_.term(i)}); });
  }

  void total(const Value& begin, const Value& end, const RunningSum& sum) const {
    // The driver vectorises a plain loop.
    loop(begin, end, 1, [&](const Value& i) { sum.add(scan_.term(i)); });
  }

  void walk(const Value& begin, const Value& end, const RunningSum& sum) const {
    in_blocks(begin, end, [&](const Value& first, const Values& terms) {
      const Value base = sum.get();
      Value before = base;
      for (std::int64_t j = 0; j < std::ssize(terms); ++j) {
        scan_.emit(first + j, before, terms[j]);
        before = before + terms[j];
      }
      sum.add(before - base);
    });
  }

  const Scan& scan_;
};

/// For a GPU: one group to a chunk, which it takes a tile at a time.
class TiledScan {
 public:
  TiledScan(const Device& device, const Scan& scan) : device_(device), scan_(scan) {
    const std::int64_t tiles = ceil_div(scan.count, tile);
    chunk_ = tile * ceil_div(tiles, groups_per_unit * compute_units(device));
  }

  void submit() const {
    const std::int64_t groups = ceil_div(scan_.count, chunk_);
    const Memory totals = workspace(device_, scan_.type, groups);
    const auto first_pass = [&](const Value& group, const Value& item) {
      const RunningSum sum(scan_.type);
      for_each_tile(group, [&](const Value& first) {
        sum.add(combine(ReductionKind::sum, terms(first + item)));
      });
      const Value total = over_group(sum);
      when(item == 0, [&] { totals.store({group}, total); });
    };
    const auto second_pass = [&](const Value& group, const Value& item) {
      const RunningSum earlier(scan_.type);
      loop(item, group, wide_group, [&](const Value& i) { earlier.add(totals[i]); });
      const RunningSum sum(over_group(earlier));
      for_each_tile(group, [&](const Value& first) { walk_tile(first, item, sum); });
    };
    if (groups > 1) for_each_group(groups - 1, wide_group, first_pass, scan_.where);
    for_each_group(groups, wide_group, second_pass, scan_.where);
  }

 private:
  /// Odd, so that the items' runs start in different banks of local memory.
  static constexpr std::int64_t run = 9;
  static constexpr std::int64_t tile = run * wide_group;
  static constexpr std::int64_t groups_per_unit = 32;

  Value over_group(const RunningSum& sum) const {
    // A chunk's total may wrap where no prefix does.
    const Value term = sum.get().as(integer_type(size_of(scan_.type), false));
    return Value(record_group_reduction(ReductionKind::sum, term.node(), scan_.where))
        .as(scan_.type);
  }

  void for_each_tile(const Value& group, Callback<void(Value)> body) const {
    const Value begin = group * argument(chunk_);
    loop(begin, least(begin + argument(chunk_), argument(scan_.count)), tile, body);
  }

  /// Neighbouring items read neighbouring terms. With no branch, all the loads overlap.
  Values terms(const Value& first) const {
    const Value last = argument(scan_.count - 1);
    Values result;
    for (int j = 0; j < run; ++j) {
      const Value i = first + j * wide_group;
      result.push_back(choose(i <= last, scan_.term(least(i, last)), 0));
    }
    return result;
  }

  void walk_tile(const Value& first, const Value& item, const RunningSum& sum) const {
    const Memory shared = local_array(scan_.type, tile, scan_.where);
    const Values read = terms(first + item);
    for (int j = 0; j < run; ++j) shared.store({item + j * wide_group}, read[j]);
    barrier();

    Values within{shared[item * run]};
    for (int j = 1; j < run; ++j) within.push_back(within.back() + shared[item * run + j]);
    const GroupSums sums = group_sums(within.back(), scan_.where);
    shared.store({item * run}, sums.before);
    for (int j = 1; j < run; ++j) shared.store({item * run + j}, sums.before + within[j - 1]);
    barrier();

    const Value base = sum.get();
    for (int j = 0; j < run; ++j) {
      const Value place = item + j * wide_group;
      when(first + place < argument(scan_.count),
           [&] { scan_.emit(first + place, base + shared[place], read[j]); });
    }
    sum.add(sums.total);
  }

  const Device& device_;
  const Scan& scan_;
  std::int64_t chunk_;
};

}  // namespace

void submit_scan(const Device& device, const Scan& scan) {
  if (prefers_tiles(device)) {
    TiledScan(device, scan).submit();
  } else {
    SerialScan(scan).submit(device);
  }
}

}  // namespace heddle::detail::algorithms
