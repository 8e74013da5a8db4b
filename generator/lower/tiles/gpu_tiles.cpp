// A group streams through a tile. Each item keeps its patch of every level's latest planes in
// registers, and gives its neighbours the patch's rim through local memory or by shuffles.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "generator/graph/costs.hpp"
#include "generator/lower/folds.hpp"
#include "generator/lower/tiles/tile_kernel.hpp"

namespace heddle::detail {
namespace {

/// What one item gives to others: a row of its patch, or one lane of that.
struct Gift {
  int value = 0;
  std::int64_t age = 0;
  std::int64_t row = 0;
  int lane = -1;

  auto operator<=>(const Gift&) const = default;
};

/// Where an item finds one cell of a read.
struct Source {
  Gift gift;
  std::int64_t dx = 0;  // in items
  std::int64_t dy = 0;

  auto operator<=>(const Source&) const = default;
};

/// Lays out local memory. The phases take turns in its two halves, so one barrier each is enough.
class Exchanges {
 public:
  struct Array {
    Type type = Type::u8;
    int lanes = 1;
  };

  explicit Exchanges(const Tiles& tiles) : tiles_(tiles), phases_(tiles.timing.phase_count) {
    const Cascade& cascade = tiles.cascade;
    for (int level = 0; level < std::ssize(cascade.levels); ++level) {
      for (const Cascade::Read& read : cascade.levels[level].reads) {
        if (cascade.is_sideways(read)) note(level, read);
      }
    }
    for (Phase& phase : phases_) place_gifts(phase);
  }

  Source source_of(int level, const Cascade::Read& read, int row, int lane) const {
    const TileShape& shape = tiles_.shape;
    const std::int64_t x = lane + read.offsets[0];
    const std::int64_t y = row + (tiles_.cascade.domain.rank == 3 ? read.offsets[1] : 0);
    return {{read.value, tiles_.timing.age(tiles_.cascade, level, read), floor_mod(y, shape.rows),
             static_cast<int>(floor_mod(x, shape.width))},
            floor_div(x, shape.width),
            floor_div(y, shape.rows)};
  }

  bool is_shuffled(const Source& source) const { return tiles_.shuffles && source.dy == 0; }

  /// The row that has the lane, if it is worth taking whole.
  Gift gift_for(int phase, Source source) const {
    const Gift lane = source.gift;
    source.gift.lane = -1;
    const auto wanted = std::ssize(phases_[phase].lanes_wanted.at(source));
    return 2 * wanted > tiles_.shape.width ? source.gift : lane;
  }

  const std::map<Gift, int>& arrays_of_gifts(int phase) const { return phases_[phase].arrays; }
  std::int64_t half() const { return std::int64_t{tiles_.shape.items_x} * tiles_.shape.items_y; }
  /// A margin lies on each side of each half, so that nobody reads the half that is being written.
  std::int64_t places() const { return 2 * half() + 3 * margin; }

  std::vector<Array> arrays;
  /// Items at a tile's rim may read this far beyond a half, and throw away what they get.
  std::int64_t margin = 0;
  std::int64_t words = 0;

 private:
  struct Phase {
    std::map<Source, std::set<int>> lanes_wanted;
    std::map<Gift, int> arrays;
  };

  Type type_of(const Gift& gift) const {
    return tiles_.cascade.formula[tiles_.cascade.values[gift.value].bits].type;
  }

  void note(int level, const Cascade::Read& read) {
    for (int row = 0; row < tiles_.shape.rows; ++row) {
      for (int lane = 0; lane < tiles_.shape.width; ++lane) {
        Source source = source_of(level, read, row, lane);
        if (source.dx == 0 && source.dy == 0) continue;
        if (is_shuffled(source)) {
          if (shuffled_.insert(source).second) words += ceil_div(size_of(type_of(source.gift)), 4);
          continue;
        }
        margin = std::max(margin, std::abs(source.dy * tiles_.shape.items_x + source.dx));
        const int wanted = std::exchange(source.gift.lane, -1);
        phases_[tiles_.timing.phase_of[level]].lanes_wanted[source].insert(wanted);
      }
    }
  }

  void place_gifts(Phase& phase) {
    std::vector<bool> is_taken(arrays.size());
    for (const auto& [row, lanes] : phase.lanes_wanted) {
      const Type type = type_of(row.gift);
      for (const int lane : lanes) {
        Source source = row;
        source.gift.lane = lane;
        const Gift gift = gift_for(static_cast<int>(&phase - phases_.data()), source);
        const std::int64_t lane_words = ceil_div(size_of(type), 4);
        words += lane_words;
        if (phase.arrays.contains(gift)) continue;
        const int width = gift.lane < 0 ? tiles_.shape.width : 1;
        words += width * lane_words;
        std::size_t array = 0;
        while (array < arrays.size() &&
               (is_taken[array] || arrays[array].type != type || arrays[array].lanes != width)) {
          ++array;
        }
        if (array == arrays.size()) arrays.push_back({type, width});
        is_taken.resize(arrays.size());
        is_taken[array] = true;
        phase.arrays[gift] = static_cast<int>(array);
      }
    }
  }

  const Tiles& tiles_;
  std::vector<Phase> phases_;
  std::set<Source> shuffled_;
};

class GpuTiles : TileKernel {
 public:
  GpuTiles(const Tiles& tiles, const TileBuffers& buffers, const Context& context)
      : TileKernel(tiles, buffers, context), timing_(tiles.timing), exchanges_(tiles) {}

  Kernel lower() {
    item_ = b_.named(b_.id(Code::local_id, 0, exchanges_.half()), "item");
    const Value columns = b_.index(shape_.items_x);
    const Value column = b_.times(b_.apply(Op::modulo, item_, columns), shape_.width);
    x_at_ = b_.named(b_.apply(Op::add, x_.start, column), "x");
    const Value row = b_.times(b_.apply(Op::divide, item_, columns), shape_.rows);
    const Value y = b_.named(b_.apply(Op::add, y_.start, row), "y");
    declare_memories();

    const Value planes = b_.apply(Op::subtract, z_.own_end, z_.own_begin);
    b_.loop(b_.index(0), b_.plus(planes, timing_.last - timing_.first), b_.index(shape_.unroll),
            "turn", [&](Value turn) { emit_turns(turn, y); });
    // In 2D the loads are several rows ahead, and the driver's own order is faster.
    if (cascade_.domain.rank == 3) keep_loads_ahead();
    b_.kernel().tolerated_spill = tolerated_spill_of(tiles_);
    return finish(item_, exchanges_.half());
  }

 private:
  /// For each value, its planes from the newest on, and in each the rows of the patch.
  using Windows = std::vector<std::vector<Values>>;

  void declare_memories() {
    for (const auto [type, lanes] : exchanges_.arrays) {
      arrays_.push_back(
          b_.add_memory({Space::local, type, "rim", lanes, exchanges_.places() * lanes}));
    }
    for_each_kept([&](int value, std::int64_t age, int /*row*/) {
      const Type type = cascade_.formula[cascade_.values[value].bits].type;
      variables_.push_back(
          b_.declare(fmt::format("v{}_age{}", value, age), shape_.width, b_.constant(type, 0)));
    });
  }

  void for_each_kept(Callback<void(int, std::int64_t, int)> visit) {
    for (int value = 0; value < std::ssize(timing_.oldest); ++value) {
      for (std::int64_t age = 1; age <= timing_.oldest[value]; ++age) {
        for (int row = 0; row < shape_.rows; ++row) visit(value, age, row);
      }
    }
  }

  /// A tile whose halo goes round the domain may meet any cells.
  Value meets_tile(const TileAxis& axis, const Stretch& tile, Interval cells) {
    const Value meets = b_.is_within(tile.start, {cells.begin - axis.size + 1, cells.end - 1});
    if (!axis.wraps) return meets;
    return b_.apply(Op::bit_or, meets,
                    b_.negation(b_.is_within(tile.start, {0, axis.extent - axis.size})));
  }

  /// Far from the first and last plane, and from any source or probe, the loop may have a second
  /// body that makes no choice for those. Only that one is unrolled.
  void emit_turns(Value turn, Value y) {
    const Value time =
        b_.named(b_.plus(b_.apply(Op::add, z_.own_begin, turn), timing_.first), "time");
    if (shape_.has_inner_loop == 0) return emit_planes(turn, time, y, shape_.unroll);
    const auto [least_lag, most_lag] = std::ranges::minmax(timing_.lags);
    const Interval planes = cascade_.interior[cascade_.stream_axis()];
    const Range times{planes.begin + most_lag, planes.end + least_lag - shape_.unroll};
    const auto at_edges = [&] {
      if (shape_.unroll == 1) return emit_planes(turn, time, y, 1);
      b_.loop(b_.index(0), b_.index(shape_.unroll), b_.index(1), "part", [&](Value part) {
        const Value own_turn = b_.apply(Op::add, turn, part);
        emit_planes(own_turn, b_.apply(Op::add, time, part), y, 1);
      });
    };
    if (times.empty() || cascade_.domain.rank == 1) return at_edges();
    Value is_inner = b_.is_within(time, times);
    for (const Box& guard : rare_guards_) {
      const auto [begin, end] = guard[cascade_.stream_axis()];
      const Range near{begin + least_lag - shape_.unroll + 1, end + most_lag - 1};
      is_inner = b_.both(
          is_inner,
          b_.negation(b_.both(b_.both(meets_tile(tiles_.x, x_, guard[0]),
                                      cascade_.domain.rank == 3 ? meets_tile(tiles_.y, y_, guard[1])
                                                                : b_.boolean(true)),
                              b_.is_within(time, near))));
    }
    const auto inside = [&] {
      skips_rare_parts_ = true;
      emit_planes(turn, b_.refine(time, times), y, shape_.unroll);
      skips_rare_parts_ = false;
    };
    b_.branch(is_inner, inside, at_edges);
  }

  void emit_planes(Value turn, Value time, Value y, int count) {
    Windows windows(timing_.oldest.size());
    for (std::size_t value = 0; value < windows.size(); ++value) {
      windows[value].assign(std::max<std::int64_t>(timing_.oldest[value], 0) + 1,
                            Values(shape_.rows));
    }
    auto variable = variables_.begin();
    for_each_kept([&](int value, std::int64_t age, int row) {
      windows[value][age][row] = b_.get(*variable++);
    });
    for (int plane = 0; plane < count; ++plane) {
      emit_plane(windows, b_.plus(turn, plane), b_.plus(time, plane), y);
      for (auto& window : windows) std::rotate(window.begin(), window.end() - 1, window.end());
    }
    variable = variables_.begin();
    for_each_kept([&](int value, std::int64_t age, int row) {
      b_.set(*variable++, windows[value][age][row]);
    });
  }

  void emit_plane(Windows& windows, Value turn, Value time, Value y) {
    int phase = -1;
    Value own_place = no_value;
    for (int index = 0; index < std::ssize(cascade_.levels); ++index) {
      if (timing_.phase_of[index] != phase) own_place = give(windows, ++phase, turn);
      const Cascade::Level& level = cascade_.levels[index];
      const Value z = b_.plus(time, -timing_.lags[index]);
      const auto source = [&](const Cascade::Read& read, int row) {
        return take(windows, index, read, row, own_place);
      };
      compute(level, x_at_, y, z, shape_.rows, source, [&](const Values& values, int row) {
        for (std::size_t k = 0; k < values.size(); ++k)
          windows[level.values[k]][0][row] = values[k];
      });
    }
  }

  /// Returns the item's place in each array.
  Value give(const Windows& windows, int phase, Value turn) {
    const Value count = timing_.phase_count % 2 == 0 ? b_.index(phase) : b_.plus(turn, phase);
    const Value half =
        b_.times(b_.apply(Op::bit_and, count, b_.index(1)), exchanges_.half() + exchanges_.margin);
    const Value place = b_.plus(b_.apply(Op::add, item_, half), exchanges_.margin);
    for (const auto& [gift, array] : exchanges_.arrays_of_gifts(phase)) {
      const Value row = windows[gift.value][gift.age][gift.row];
      b_.store(arrays_[array], place, gift.lane < 0 ? row : b_.extract(row, gift.lane),
               exchanges_.arrays[array].lanes, true);
    }
    if (!exchanges_.arrays.empty()) b_.barrier(false);
    return place;
  }

  /// What lies in a margin is no likely operand, and would send the rim's warps down the slow path
  /// of each division.
  Value place_of(Value own_place, std::int64_t items_on) {
    if (!divides_) return b_.plus(own_place, items_on);
    const Value giver = clamp(b_, b_.plus(item_, items_on), {0, exchanges_.half() - 1});
    return b_.apply(Op::add, own_place, b_.apply(Op::subtract, giver, item_));
  }

  bool divides() const {
    for (TermId id = 0; id < cascade_.formula.size(); ++id) {
      const Term& term = cascade_.formula[id];
      if (has_branch(term.op) && is_floating(term.type)) return true;
    }
    return false;
  }

  Value take(const Windows& windows, int level, const Cascade::Read& read, int row,
             Value own_place) {
    Values lanes;
    for (int lane = 0; lane < shape_.width; ++lane) {
      const Source source = exchanges_.source_of(level, read, row, lane);
      const auto [value, age, source_row, source_lane] = source.gift;
      if ((source.dx == 0 && source.dy == 0) || exchanges_.is_shuffled(source)) {
        const Value own = b_.extract(windows[value][age][source_row], source_lane);
        lanes.push_back(source.dx == 0 ? own : b_.shuffle(own, source.dx));
        continue;
      }
      const int phase = timing_.phase_of[level];
      const int array = exchanges_.arrays_of_gifts(phase).at(exchanges_.gift_for(phase, source));
      const Value place = place_of(own_place, source.dy * shape_.items_x + source.dx);
      const Value given = b_.load(arrays_[array], place, exchanges_.arrays[array].lanes, true);
      lanes.push_back(b_.extract(given, source_lane));
    }
    return b_.compose(lanes);
  }

  const Timing& timing_;
  Exchanges exchanges_;
  bool divides_ = divides();
  Value item_ = no_value;
  Value x_at_ = no_value;
  std::vector<int> arrays_;
  std::vector<int> variables_;
};

}  // namespace

Kernel lower_gpu_tiles(const Tiles& tiles, const TileBuffers& buffers, const Context& context) {
  return GpuTiles(tiles, buffers, context).lower();
}

/// Code that few planes run may spill at little cost.
std::int64_t tolerated_spill_of(const Tiles& tiles) {
  const auto has_rare_part = [&](const Cascade::Level& level) {
    return std::ranges::any_of(
        level.parts, [&](const Cascade::Part& part) { return tiles.cascade.is_rare(part); });
  };
  return tiles.shape.has_inner_loop != 0 && std::ranges::any_of(tiles.cascade.levels, has_rare_part)
             ? 512
             : 96;
}

TileCost gpu_tile_cost(const Tiles& tiles) {
  const Exchanges exchanges(tiles);
  TileCost cost{.exchanged_words = exchanges.words};
  for (const auto [type, lanes] : exchanges.arrays) {
    cost.local_bytes += exchanges.places() * lanes * size_of(type);
  }
  const Cascade& cascade = tiles.cascade;
  for (const Cascade::Total& total : cascade.totals) {
    cost.local_bytes += exchanges.half() * size_of(cascade.formula[total.value].type);
    cost.registers += 2;
  }
  for (std::size_t value = 0; value < cascade.values.size(); ++value) {
    const std::int64_t words =
        ceil_div(size_of(cascade.formula[cascade.values[value].bits].type), 4);
    cost.registers += std::max<std::int64_t>(tiles.timing.oldest[value], 0) * tiles.shape.width *
                      tiles.shape.rows * words;
  }
  return cost;
}

}  // namespace heddle::detail
