#include "runtime/adjoint/differentials.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail::autodiff {
namespace {

bool is_used_by(std::span<const ProgramRef> programs, const View& view) {
  return std::ranges::any_of(programs, [&](const ProgramRef& program) {
    return program->plans()->graph_with_calls()->inventory().place_of(*view.grid) >= 0;
  });
}

}  // namespace

Differentials::Differentials(const std::vector<Differential>& pairs,
                             std::span<const ProgramRef> programs, const char* what, Where where) {
  if (pairs.empty()) fail(where, "a derivative needs at least one {}", what);
  for (const Differential& pair : pairs) {
    const auto& [own, others, line] = Inside::handle(pair);
    const View& first = live(own.front(), line);
    if (live(others.front(), line).shape != first.shape)
      fail(line, "shapes differ: {} cannot hold the derivative for {}", describe(*others.front()),
           describe(first));
    check_same_device(*first.grid, *others.front()->grid, line);
    check_one_cell_each(first, line);
    if (std::ranges::none_of(own,
                             [](const ViewRef& view) { return is_floating(view->placement.type); }))
      fail(line, "{} has no floating numbers, and so no derivative", describe(first));
    if (std::ranges::none_of(own,
                             [&](const ViewRef& view) { return is_used_by(programs, *view); })) {
      fail(line, "the {} {} is not used by the step{}: is it a copy of the one that is?", what,
           describe(first), programs.size() > 1 ? " or the loss" : "");
    }
    values.insert(values.end(), own.begin(), own.end());
    derivatives_.insert(derivatives_.end(), others.begin(), others.end());
    lines_.resize(values.size(), line);
  }
  const auto hold = [&] {
    for (std::size_t k = 0; k < values.size(); ++k)
      append_statement({FieldAssignment{derivatives_[k], make_read(values[k]), {}}, lines_[k]});
  };
  holder_ = derived_program(hold, {}, "derivatives");
}

void Differentials::check_writable(std::span<const ProgramRef> programs) const {
  for (std::size_t k = 0; k < values.size(); ++k) {
    const View& own = algorithms::writable(derivatives_[k], lines_[k]);
    const auto overlaps = [&](const ViewRef& other) {
      return algorithms::may_overlap(own, *other);
    };
    if (is_used_by(programs, own) ||
        std::ranges::any_of(std::span(derivatives_).first(k), overlaps))
      fail(lines_[k],
           "{} is to hold a derivative, but has another use here: give it a field of its own",
           describe(own));
  }
}

void Differentials::take_from(const Derivation& derivation, Where where) const {
  for (std::size_t k = 0; k < values.size(); ++k) {
    const ViewRef found = derivation.derivative_at(*values[k]);
    assign(derivatives_[k], found ? make_read(found) : zero_for(derivatives_[k]), where);
  }
}

void Differentials::give_to(const Derivation& derivation, Where where) const {
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (const ViewRef cells = derivation.derivative_at(*values[k]))
      assign(cells, (algorithms::Value(make_read(cells)) + make_read(derivatives_[k])).node(),
             where);
  }
}

}  // namespace heddle::detail::autodiff
