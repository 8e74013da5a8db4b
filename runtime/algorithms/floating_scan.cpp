// Rounding keeps order, so sums never fall as long as each level adds its start to the finished
// sums of the level below, and takes its next start from the last of them, to the bit. So a chunk's
// total comes from the same walk as its sums, and one work-item adds up the totals.
#include "runtime/algorithms/floating_scan.hpp"

#include <heddle/runtime/for_each.hpp>

#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/algorithms/group.hpp"
#include "runtime/algorithms/launch_shape.hpp"

namespace heddle::detail::algorithms {
namespace {

/// A sum of any number of terms, with what rounding has taken from it.
struct Compensated {
  static constexpr std::int64_t size = 4;

  SplitSum sum;
  SplitSum lost;

  static Compensated zero(Type type) { return {SplitSum::zero(type), SplitSum::zero(type)}; }
  static Compensated from_parts(Callback<Value(int)> part) {
    return {{part(0), part(1)}, {part(2), part(3)}};
  }
  Values parts() const { return {sum.ordinary, sum.huge, lost.ordinary, lost.huge}; }

  SplitSum plus(const SplitSum& more) const { return sum + (lost + more); }

  /// Knuth's two-sum is exact, so that adding 0 to the result gives `plus(more)` again.
  Compensated after(const SplitSum& more) const {
    const SplitSum added = lost + more, next = sum + added, taken = next - sum;
    const SplitSum error = (sum - (next - taken)) + (added - taken);
    const auto finite = [](const Value& x) {
      return choose(make_op(Op::isfinite, Type::boolean, x.node()), x, 0);
    };
    return {next, {finite(error.ordinary), finite(error.huge)}};
  }
};

class CompensatedSum {
 public:
  explicit CompensatedSum(Type type) {
    for (const Value& part : Compensated::zero(type).parts()) parts_.emplace_back(part);
  }

  Compensated get() const {
    return Compensated::from_parts([&](int k) { return parts_[k].get(); });
  }
  void add(const SplitSum& more) const {
    const Values next = get().after(more).parts();
    for (std::size_t k = 0; k < next.size(); ++k) parts_[k].set(next[k]);
  }

 private:
  std::vector<Variable> parts_;
};

/// On a CPU a work-item takes each chunk, a block at a time. On a GPU a group does, by tiles.
class ChunkedScan {
 public:
  ChunkedScan(const Device& device, const FloatingScan& scan)
      : device_(device),
        scan_(scan),
        is_tiled_(prefers_tiles(device)),
        chunk_(is_tiled_ ? tile * ceil_div(ceil_div(scan.count, tile),
                                           groups_per_unit * compute_units(device))
                         : round_up(ceil_div(scan.count, walkers(device, scan.count)), block)) {}

  void submit() const {
    const std::int64_t chunks = ceil_div(scan_.count, chunk_);
    const std::int64_t group_size = is_tiled_ ? wide_group : 1;
    if (chunks == 1) {
      const Compensated start = Compensated::zero(scan_.type);
      const auto walk_all = [&](const Value& chunk, const Value& item) {
        walk(chunk, item, &start);
      };
      return for_each_group(1, group_size, walk_all, scan_.where);
    }
    const Memory totals = workspace(device_, scan_.type, 2 * chunks);
    const Memory starts = workspace(device_, scan_.type, Compensated::size * chunks);
    const auto total_chunk = [&](const Value& chunk, const Value& item) {
      const SplitSum total = walk(chunk, item, nullptr);
      when(item == 0, [&] {
        totals.store({2 * chunk}, total.ordinary);
        totals.store({2 * chunk + 1}, total.huge);
      });
    };
    const auto add_totals = [&](const Index&, const Index&) {
      const CompensatedSum sum(scan_.type);
      const auto store_start = [&](const Value& chunk) {
        const Values parts = sum.get().parts();
        for (int k = 0; k < Compensated::size; ++k) {
          starts.store({Compensated::size * chunk + k}, parts[k]);
        }
      };
      store_start(0);
      loop(argument(chunks - 1), [&](const Value& chunk) {
        sum.add({totals[2 * chunk], totals[2 * chunk + 1]});
        store_start(chunk + 1);
      });
    };
    const auto store_chunk = [&](const Value& chunk, const Value& item) {
      const auto start =
          Compensated::from_parts([&](int k) { return starts[Compensated::size * chunk + k]; });
      walk(chunk, item, &start);
    };
    for_each_group(chunks - 1, group_size, total_chunk, scan_.where);
    for_each_group(1, 1, add_totals, scan_.where);
    for_each_group(chunks, group_size, store_chunk, scan_.where);
  }

 private:
  static constexpr std::int64_t block = 8;
  /// Odd, so that the items' runs start in different banks of local memory.
  static constexpr std::int64_t run = 9;
  static constexpr std::int64_t tile = run * wide_group;
  static constexpr std::int64_t groups_per_unit = 8;

  /// The sums of none of `count` terms, of the first, and so on up to all.
  std::vector<SplitSum> partial_sums(std::int64_t count, Callback<Value(int)> term) const {
    std::vector sums{SplitSum::zero(scan_.type), SplitSum::of(term(0))};
    for (int j = 1; j < count; ++j) sums.push_back(sums.back() + SplitSum::of(term(j)));
    return sums;
  }
  /// Which of those belongs to term `j`.
  int place_of(int j) const { return scan_.prefix == Prefix::inclusive ? j + 1 : j; }

  /// Gives the chunk's total. With a `start`, it also stores the sums.
  SplitSum walk(const Value& chunk, const Value& item, const Compensated* start) const {
    const Value begin = chunk * argument(chunk_);
    const Value end = least(begin + argument(chunk_), argument(scan_.count));
    const CompensatedSum sum(scan_.type);
    if (is_tiled_) {
      loop(begin, end, tile, [&](const Value& first) { walk_tile(first, item, sum, start); });
    } else {
      const Value whole_end = end - ((end - begin) & (block - 1));
      loop(begin, whole_end, block, [&](const Value& i) { walk_block(i, block, sum, start); });
      loop(whole_end, end, 1, [&](const Value& i) { walk_block(i, 1, sum, start); });
    }
    return sum.get().sum;
  }

  void walk_block(const Value& first, std::int64_t count, const CompensatedSum& sum,
                  const Compensated* start) const {
    const auto within = partial_sums(count, [&](int j) { return scan_.term(first + j); });
    const Compensated base = sum.get();
    for (int j = 0; start != nullptr && j < count; ++j) {
      scan_.result.store({first + j}, start->plus(base.plus(within[place_of(j)])).joined());
    }
    sum.add(within.back());
  }

  /// Neighbouring items read and store neighbouring terms, but each adds up a run of them.
  void walk_tile(const Value& first, const Value& item, const CompensatedSum& sum,
                 const Compensated* start) const {
    const Memory shared = local_array(scan_.type, tile, scan_.where);
    const Value last = argument(scan_.count - 1);
    for (int j = 0; j < run; ++j) {
      const Value place = item + j * wide_group, i = first + place;
      shared.store({place}, choose(i <= last, scan_.term(least(i, last)), 0));
    }
    barrier();
    const auto within = partial_sums(run, [&](int j) { return shared[item * run + j]; });
    const FloatingGroupSums sums(within.back(), scan_.where);
    if (start != nullptr) {
      const Compensated base = sum.get();
      for (int j = 0; j < run; ++j) {
        const SplitSum in_chunk = base.plus(sums.before_plus(within[place_of(j)]));
        shared.store({item * run + j}, start->plus(in_chunk).joined());
      }
      barrier();
      for (int j = 0; j < run; ++j) {
        const Value place = item + j * wide_group;
        when(first + place <= last, [&] { scan_.result.store({first + place}, shared[place]); });
      }
    }
    sum.add(sums.total());
  }

  const Device& device_;
  const FloatingScan& scan_;
  bool is_tiled_;
  std::int64_t chunk_;
};

}  // namespace

void submit_floating_scan(const Device& device, const FloatingScan& scan) {
  ChunkedScan(device, scan).submit();
}

}  // namespace heddle::detail::algorithms
