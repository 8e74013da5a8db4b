#include <algorithm>
#include <sstream>

#include "elements/fail.hpp"
#include "runtime/tuning/tuner.hpp"

namespace heddle::detail {
namespace {

/// The plain kernels stand for the Program: they have its formulas, shapes and layouts.
std::string key_of(const ProgramPlans& untuned) {
  const Options& options = untuned.options();
  return fmt::format("tuning 4\n{}{} {} {} {} {} {} {}\n{}",
                     untuned.device()->backend().binary_identity(), options.vector_width,
                     options.tile_depth, options.group[0], options.group[1], options.rows,
                     options.march, options.in_place ? static_cast<int>(*options.in_place) : -1,
                     untuned.sweeps().source());
}

struct Figures {
  Tuning tuning;
  int in_place = 0;
  int is_tiled = 0;
  int tiles_runs = 0;
  TileShape tile;

  std::array<int*, 20> all() {
    return {&tuning.vector_width, tuning.group.data(), &tuning.group[1],
            &tuning.march,        &in_place,           &is_tiled,
            &tile.depth,          &tile.width,         &tile.rows,
            &tile.items_x,        &tile.items_y,       &tile.march,
            &tile.phases,         &tile.unroll,        &tile.prefetch,
            &tile.has_inner_loop, &tile.resident,      &tile.passes_inputs,
            &tiles_runs,          &tile.repairs_points};
  }
};

}  // namespace

void store_tuning(const ProgramPlans& untuned, const Tuning& tuning) {
  Figures figures{tuning, tuning.in_place ? 1 : 0, tuning.tile ? 1 : 0, tuning.tiles_runs ? 1 : 0,
                  tuning.tile.value_or(TileShape{})};
  std::string text;
  for (const int* figure : figures.all()) text += fmt::format("{} ", *figure);
  untuned.device()->disk_cache().insert(key_of(untuned), text);
}

std::optional<Tuning> stored_tuning(const ProgramPlans& untuned) {
  const auto& device = untuned.device();
  if (!device || !device->backend().can_run() || !device->may_tune() ||
      !device->disk_cache().is_enabled())
    return std::nullopt;
  // The cache has checked the entry's digest.
  const auto text = device->disk_cache().find(key_of(untuned));
  if (!text) return std::nullopt;
  std::istringstream stream(*text);
  stream.imbue(std::locale::classic());
  Figures figures;
  for (int* figure : figures.all()) {
    if (!(stream >> *figure)) return std::nullopt;
  }
  figures.tuning.in_place = figures.in_place != 0;
  figures.tuning.tiles_runs = figures.tiles_runs != 0;
  if (figures.is_tiled != 0) figures.tuning.tile = figures.tile;
  return figures.tuning;
}

}  // namespace heddle::detail
