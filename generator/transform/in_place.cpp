#include "generator/transform/in_place.hpp"

#include <algorithm>

namespace heddle::detail {
namespace {

struct Stream {
  Output* output = nullptr;
  Store* store = nullptr;
  TermId read = no_term;
  /// It wraps round, whatever the rules: beyond a fixed face, nothing uses the value.
  Access source = {};
  Access displaced = {};  // where the opposite field's values wait
  const Stream* opposite = nullptr;
};

bool is_plain_shift(const Access& access, const Shape& shape) {
  for (int axis = 0; axis < shape.rank; ++axis) {
    const std::int64_t origin = access.placement.axes[axis].origin;
    const Fold fold = access.folds[axis][origin < 0 ? 0 : 1];
    if (std::abs(origin) >= shape[axis]) return false;
    if (origin != 0 && fold != Fold::wrap && fold != Fold::any) return false;
  }
  return access.keeps_axes(shape.rank) && access.grid->shape == shape && access.has_whole_cells() &&
         !access.grid->layout.is_blocked();
}

std::optional<Stream> stream_of(Stage& stage, const std::vector<TermId>& terms, Output& output,
                                const StepGraph& graph) {
  if (output.mode != Output::Mode::separate || output.grid->shape.rank == 0) return std::nullopt;
  const std::vector<int>& users = graph.users_of(*output.grid);
  if (users.front() < stage.first_node || users.back() > stage.last_node) return std::nullopt;
  Stream stream{&output};
  for (Store& store : stage.stores) {
    if (store.target.grid == output.grid) stream.store = &store;
  }
  for (const TermId term : terms) {
    if (stage.formula[term].op != Op::read || stage.formula.access(term).grid != output.grid)
      continue;
    if (stream.read != no_term) return std::nullopt;
    stream.read = term;
    stream.source = stage.formula.access(term);
  }
  if (stream.read == no_term || !is_plain_shift(stream.source, stage.shape) ||
      !is_plain_shift(stream.store->target, stage.shape)) {
    return std::nullopt;
  }
  stream.source.folds.fill({Fold::wrap, Fold::wrap});
  return stream;
}

bool are_opposite(const Access& a, const Access& b) {
  return a.origins() == negated(b.origins()) && a.placement.type == b.placement.type;
}

bool can_own_rows(const Stage& stage, Type stored, const Context& context) {
  // Ranks trade displaced rows, while each has its own device and tuning.
  if (context.is_share) return false;
  const Options& options = context.options;
  const Target& target = context.target;
  const int width =
      options.vector_width > 0 ? options.vector_width : std::max(8 / size_of(stored), 1);
  return target.architecture == Architecture::gpu && stage.reductions.empty() &&
         options.march == 0 && options.group == std::array<int, 2>{} &&
         stage.shape[0] >= target.wavefront && stage.shape[0] <= max_row_items * width &&
         std::min(target.max_chosen_group(), target.max_group_extents[0]) > max_row_items;
}

Access with_version(Access access, Version version) {
  access.version = version;
  return access;
}

/// Each value that a scatter step put in the opposite field trades places with the one in its own.
void restore_order(Stage& stage, const std::vector<Stream>& streams) {
  Formula formula;
  std::vector<Store> stores;
  std::vector<Output> outputs;
  for (const Stream& stream : streams) {
    if (stream.opposite == nullptr) continue;
    outputs.push_back(*stream.output);
    if (stream.opposite < &stream) continue;
    const Access &own = stream.store->target, &other = stream.opposite->displaced;
    stores.push_back({own, formula.read(other)});
    stores.push_back({with_version(other, stream.opposite->output->after),
                      formula.read(with_version(own, stream.output->before))});
  }
  stage.formula = std::move(formula);
  stage.stores = std::move(stores);
  stage.outputs = std::move(outputs);
  stage.wanted = {};  // some wait in a halo
  stage.reductions.clear();
  stage.checks.clear();
}

/// The streams that have an opposite one point to it.
std::vector<Stream> paired_streams(Stage& stage, const StepGraph& graph) {
  const std::vector<TermId> terms = stage.needed_terms();
  std::vector<Stream> streams;
  for (Output& output : stage.outputs) {
    // A sweep that is wider than the stage would read what other items write.
    const bool widens = output.mode == Output::Mode::separate && output.grid->shape.rank > 0 &&
                        output.grid->shape != stage.shape;
    if (widens) return {};
    if (const auto stream = stream_of(stage, terms, output, graph)) streams.push_back(*stream);
  }
  for (auto a = streams.begin(); a != streams.end(); ++a) {
    for (auto b = a + 1; b != streams.end() && a->opposite == nullptr; ++b) {
      if (b->opposite != nullptr || !are_opposite(a->source, b->source)) continue;
      a->opposite = &*b;
      b->opposite = &*a;
    }
  }
  return streams;
}

void redirect(Stage& stage, const Stream& stream, InPlacePhase phase) {
  const Stream& opposite = *stream.opposite;
  if (phase == InPlacePhase::gather) {
    Access waiting = with_version(opposite.store->target, opposite.output->before);
    waiting.placement.axes[0].origin = stage.owns_rows ? stream.source.placement.axes[0].origin : 0;
    waiting.folds = stream.source.folds;
    stage.formula.replace_with_read(stream.read, waiting);
  } else {
    stage.formula.replace_with_read(stream.read, stream.source);
    stream.store->target = with_version(opposite.displaced, opposite.output->after);
  }
}

/// Returns the grids that stream. With none, the stage is unchanged.
std::vector<const Grid*> stream_stage(Stage& stage, const StepGraph& graph, InPlacePhase phase,
                                      const Context& context) {
  std::vector<Stream> streams = paired_streams(stage, graph);
  if (std::ranges::none_of(streams, &Stream::opposite)) return {};
  stage.owns_rows = can_own_rows(stage, streams.front().source.placement.type, context);
  std::vector<const Grid*> streamed;
  for (Stream& stream : streams) {
    if (stream.opposite == nullptr) continue;
    streamed.push_back(stream.output->grid);
    stream.output->mode = Output::Mode::in_place;
    stream.displaced = stream.source;
    if (stage.owns_rows) stream.displaced.placement.axes[0].origin = 0;
  }
  if (phase == InPlacePhase::restore_order) {
    restore_order(stage, streams);
    return streamed;
  }
  for (const Stream& stream : streams) {
    if (stream.opposite != nullptr) redirect(stage, stream, phase);
  }
  // Rows start where the first store is aligned.
  std::ranges::stable_sort(stage.stores, {}, [](const Store& store) {
    return store.target.placement.axes[0].origin != 0;
  });
  return streamed;
}

}  // namespace

void stream_in_place(StepSchedule& schedule, InPlacePhase phase, const Context& context) {
  if (phase == InPlacePhase::off) return;
  const bool only_restores = phase == InPlacePhase::restore_order;
  int previous = -1;
  for (Stage& stage : std::exchange(schedule.stages, {})) {
    const bool has_spilled = std::exchange(previous, stage.first_node) == stage.first_node;
    const auto grids = has_spilled ? std::vector<const Grid*>{}
                                   : stream_stage(stage, schedule.graph, phase, context);
    schedule.streamed.insert(schedule.streamed.end(), grids.begin(), grids.end());
    if (!only_restores || !grids.empty()) schedule.stages.push_back(std::move(stage));
  }
  schedule.runs_other_nodes = !only_restores;
}

}  // namespace heddle::detail
