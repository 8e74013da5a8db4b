#include "runtime/adjoint/derivation.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/program/joined_source.hpp"

namespace heddle::detail::autodiff {

Derivation::Derivation(std::span<const ProgramRef> programs, std::span<const ViewRef> inputs,
                       std::span<const ViewRef> results, Direction direction)
    : fields_(device_of(results.front()), members_) {
  for (const ProgramRef& program : programs) {
    programs_.emplace_back(program, program->plans()->graph_with_calls());
    sequences_.emplace_back(*program).for_each_segment(
        [&](Segment& each) { segments_.push_back(&each); });
  }
  find_members(inputs, results);
  for (Segment* segment : segments_) segment->read_model(members_);
  share_wraps();
  find_appends(*programs.front(), inputs);

  MemberFlags varied = flags_for(inputs), useful = flags_for(results);
  for (std::pair<MemberFlags, MemberFlags> known; known != std::pair(varied, useful);) {
    known = {varied, useful};
    for (const Segment* segment : segments_) Activity(segment->graph(), varied, useful);
  }
  for (const Segment* segment : segments_)
    refuse_obstacle(segment->graph(), Activity(segment->graph(), varied, useful));
  for (MemberId member = 0; member < members_.size(); ++member) {
    if (varied[member] && useful[member])
      fields_.homes[member] = fields_.make_for_derivative(member);
  }

  for (std::size_t k = 0; k < programs.size(); ++k) {
    MemberFlags written(members_.size(), true);
    for (const auto& entry : programs[k]->plans()->inventory().grids) {
      for (const MemberId member : members_.of(*entry.grid)) written[member] = entry.written;
    }
    sequences_[k].for_each_segment([&](Segment& segment) {
      segment.build(direction, Activity(segment.graph(), varied, useful), written, fields_);
    });
  }
}

void Derivation::find_members(std::span<const ViewRef> inputs, std::span<const ViewRef> results) {
  for (const auto views : {inputs, results}) {
    for (const ViewRef& view : views) {
      members_.of(*view);
      ends_.emplace_back(view, view->grid.get());
    }
  }
  for (int known = -1; std::exchange(known, members_.size()) < members_.size();) {
    for (const Segment* segment : segments_) members_.learn_from(segment->model());
  }
}

/// A value may be read from either side of a swap.
void Derivation::share_wraps() {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const Segment* segment : segments_) {
      for (const Operation& operation : segment->graph().operations) {
        if (operation.kind != Operation::Kind::swap) continue;
        std::uint8_t &a = members_[operation.member].wraps, &b = members_[operation.other].wraps;
        has_changed = has_changed || a != b;
        a = b = a | b;
      }
    }
  }
}

/// A run is refused if a probe would overwrite a sample that nothing has read.
void Derivation::find_appends(const ProgramState& step, std::span<const ViewRef> inputs) {
  std::map<const Grid*, int> uses;
  for (const ViewRef& input : inputs) ++uses[input->grid.get()];
  sequences_.front().for_each_segment([&](const Segment& segment) {
    const ValueGraph& graph = segment.graph();
    for (const Statement& statement : segment.statements()) {
      for (const auto& entry : inventory_of_program({&statement, 1}).grids)
        ++uses[entry.grid.get()];
    }
    // The probe itself may read it too.
    for (const Operation& operation : graph.operations) {
      for (const ValueId value : graph.values_read_by(operation.roots()))
        ++uses[graph.member_of(value).grid.get()];
    }
  });
  std::set<const Grid*> series;
  for (const ViewRef& view : step.watch.series()) series.insert(view->grid.get());
  sequences_.front().for_each_segment([&](Segment& segment) {
    for (Operation& operation : segment.graph().operations) {
      const Grid* grid = members_[operation.member].grid.get();
      operation.appends =
          operation.kind == Operation::Kind::scatter && series.contains(grid) && uses[grid] == 1;
    }
  });
}

MemberFlags Derivation::flags_for(std::span<const ViewRef> views) {
  MemberFlags flags(members_.size());
  for (const ViewRef& view : views) flags[members_.of(*view)] = is_floating(view->placement.type);
  return flags;
}

bool Derivation::is_current() const {
  return std::ranges::all_of(programs_,
                             [](const auto& each) {
                               return each.first->plans()->graph_with_calls() == each.second;
                             }) &&
         std::ranges::all_of(
             ends_, [](const auto& each) { return each.first->grid.get() == each.second; });
}

void Derivation::clear() const {
  for (const auto& [member, home] : fields_.homes) assign(home, zero_for(home));
}

ViewRef Derivation::derivative_at(const View& view) const {
  for (const MemberId member : members_.of(*view.grid)) {
    const auto home = fields_.homes.find(member);
    if (home != fields_.homes.end() && members_[member].offset == view.placement.byte_offset)
      return part_of(home->second, view.shape, view.placement.axes);
  }
  return nullptr;
}

void Derivation::prepare(std::size_t program, Where where) {
  sequences_[program].for_each_segment([&](const Segment& segment) { segment.prepare(where); });
}

std::int64_t Derivation::working_bytes() {
  std::set<const Grid*> counted;
  for (const auto& [program, graph] : programs_) {
    for (const auto& entry : graph->inventory().grids) counted.insert(entry.grid.get());
  }
  std::int64_t own = 0;
  std::map<std::int64_t, std::int64_t> spares;  // by size. Programs take turns with them
  const auto add = [&](const ProgramRef& program, std::int64_t steps) {
    const std::shared_ptr<ProgramPlans> plans = program->plans();
    if (!plans->device()) return;
    for (const auto& entry : plans->inventory().grids)
      own += counted.insert(entry.grid.get()).second ? entry.grid->bytes() : 0;
    for (const auto& [size, count] : program->second_buffers(steps))
      spares[size] = std::max(spares[size], count);
  };
  constexpr std::int64_t long_run = 1 << 10;
  add(programs_.front().first, long_run);
  for (const Segment* segment : segments_) {
    for (const ProgramRef& program : segment->programs()) add(program, 1);
    if (segment == sequences_.front().only_segment() && !segment->has_tape())
      add(segment->derivative(), long_run);
  }
  for (const auto& [size, count] : spares) own += size * count;
  return own;
}

std::string Derivation::source() {
  JoinedSource text;
  for (const Segment* segment : segments_) {
    for (const ProgramRef& program : segment->programs()) program->add_source(text, 1, {});
  }
  return text.text();
}

}  // namespace heddle::detail::autodiff
