#include "runtime/tuning/tuner.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <heddle/elements/error.hpp>
#include <limits>

#include "runtime/tuning/trial_run.hpp"

namespace heddle::detail {
namespace {

using Clock = std::chrono::steady_clock;

class Tuner {
 public:
  Tuner(ProgramPlans& untuned, const TuningRequest& request)
      : untuned_(untuned),
        options_(untuned.options()),
        request_(request),
        on_gpu_(untuned.device()->target().architecture == Architecture::gpu),
        trial_(untuned, request.step_index),
        best_(untuned.choices()) {}

  Tuning tune() {
    try_out(best_);
    if (!options_.in_place && options_.tile_depth <= 1 && untuned_.can_stream_in_place()) {
      vary([](Tuning& each) { each.in_place = !each.in_place, each.tile.reset(); });
    }
    if (options_.tile_depth == 0) vary([](Tuning& each) { each.tile.reset(); });
    if (!untuned_.inner().tiler().runs().spans.empty())
      vary([](Tuning& each) { each.tile.reset(), each.tiles_runs = false; });
    const std::vector<TileShape> tiles = promising_tiles();
    // The likeliest first, then the neighbours of the best so far, then more for as long as there
    // is time.
    for (std::size_t first = 0; first < tiles.size() && has_time(); first += tiles_a_round) {
      for (std::size_t k = first; k < std::min(first + tiles_a_round, tiles.size()); ++k) {
        vary([&](Tuning& each) { each.tile = tiles[k], each.in_place = false; });
      }
      if (!best_.tile) break;
      refine_tile();
    }
    if (!best_.tile) refine_sweeps();
    return best_;
  }

 private:
  static constexpr std::size_t tiles_a_round = 8;

  bool has_time() const {
    return std::chrono::duration<double>(Clock::now() - start_).count() < request_.seconds;
  }

  double seconds_a_step(const Tuning& tuning) {
    constexpr double long_enough = 0.004;
    constexpr std::int64_t most_repeats = 1000;
    const auto plans = untuned_.variant(tuning);
    const std::int64_t unit = !request_.may_repeat ? 1 : tuning.tile ? tuning.tile->depth : 2;
    Route route = plans->inner().route(unit);
    route.prepare(*untuned_.device());
    double fastest = trial_.run(*plans, route);  // a driver may finish building here
    fastest = std::min(fastest, trial_.run(*plans, route));
    if (fastest / static_cast<double>(unit) > 2 * best_seconds_)
      return fastest / static_cast<double>(unit);
    if (request_.may_repeat) {
      route = plans->inner().route(
          unit * std::clamp<std::int64_t>(std::llround(long_enough / fastest), 1, most_repeats));
    }
    fastest = std::min(trial_.run(*plans, route), trial_.run(*plans, route));
    return fastest / static_cast<double>(route.steps);
  }

  void try_out(const Tuning& tuning) {
    if (!has_time() || std::ranges::count(tried_, tuning) > 0) return;
    tried_.push_back(tuning);
    try {
      // A change must be clearly better than the noise.
      if (const double seconds = seconds_a_step(tuning); seconds < 0.99 * best_seconds_) {
        best_seconds_ = seconds;
        best_ = tuning;
      }
    } catch (const Error&) {
      if (tried_.size() == 1) throw;  // any other schedule is simply beyond the device
    }
  }

  void vary(Callback<void(Tuning&)> change) {
    Tuning changed = best_;
    change(changed);
    try_out(changed);
  }

  std::vector<TileShape> promising_tiles() {
    if (options_.tile_depth == 1 || options_.in_place == true) return {};
    std::vector<RatedTile> rated;
    for (const int depth : Tiler::depths) {
      if (!has_time()) break;
      std::ranges::copy(
          untuned_.inner().tiler().tiles(options_.tile_depth > 0 ? options_.tile_depth : depth),
          std::back_inserter(rated));
      if (options_.tile_depth > 0) break;
    }
    std::ranges::stable_sort(rated, {}, &RatedTile::cycles_per_step);
    std::vector<TileShape> shapes;
    for (const RatedTile& tile : rated) {
      if (tile.cycles_per_step < 1.6 * rated.front().cycles_per_step) shapes.push_back(tile.shape);
    }
    return shapes;
  }

  void refine_tile() {
    if (on_gpu_) {
      for (const int prefetch : {1, 2, 3})
        vary([&](Tuning& each) { each.tile->prefetch = prefetch; });
      for (const int unroll : {1, 2, 3, 4}) vary([&](Tuning& each) { each.tile->unroll = unroll; });
      vary([](Tuning& each) { each.tile->has_inner_loop ^= 1; });
      vary([](Tuning& each) { each.tile->resident = 0; });
      if (options_.vector_width == 0 && best_.tile->width <= 8)
        vary([](Tuning& each) { each.tile->width *= 2, each.tile->resident = 0; });
      for (const int phases : {1, 2}) vary([&](Tuning& each) { each.tile->phases = phases; });
    }
    if (options_.march > 0) return;
    const int march = best_.tile->march;
    for (const int other : {(march + 1) / 2, (march + 3) / 4, 2 * march}) {
      vary([&](Tuning& each) { each.tile->march = other; });
    }
  }

  void refine_sweeps() {
    for (const int width : on_gpu_ ? std::array{2, 4, 1, 8} : std::array{16, 8, 4, 1}) {
      if (options_.vector_width == 0) vary([&](Tuning& each) { each.vector_width = width; });
    }
    for (const int march : {1, 4, 16, 64}) {
      if (options_.march == 0) vary([&](Tuning& each) { each.march = march; });
    }
    if (!on_gpu_ || options_.group != std::array<int, 2>{}) return;
    using Group = std::array<int, 2>;
    for (const Group group :
         {Group{128, 1}, Group{64, 2}, Group{64, 1}, Group{256, 1}, Group{32, 8}, Group{64, 8}}) {
      vary([&](Tuning& each) { each.group = group; });
    }
  }

  Clock::time_point start_ = Clock::now();
  ProgramPlans& untuned_;
  const Options& options_;
  TuningRequest request_;
  bool on_gpu_;
  TrialRun trial_;
  Tuning best_;
  double best_seconds_ = std::numeric_limits<double>::infinity();
  std::vector<Tuning> tried_;
};

}  // namespace

Tuning tune(ProgramPlans& untuned, const TuningRequest& request) {
  return Tuner(untuned, request).tune();
}

}  // namespace heddle::detail
