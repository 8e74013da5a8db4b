#include <heddle/algebra/stages.hpp>

#include "elements/recorder.hpp"
#include "runtime/memory/ties.hpp"

namespace heddle::detail {

Nodes staged(const Nodes& values, std::span<const ViewRef> models, Where where) {
  std::vector<Assignment> surroundings, assignments;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const View& model = live(models[k], where);
    const ViewRef parent = parent_of(model);
    const ViewRef field = make_field_like(parent);
    if (is_recording_program()) tie_stage(field->grid, *model.grid);
    if (!field->grid->name.empty()) field->grid->name += " stage";
    // The shifted reads of a view reach into the cells around it.
    if (!model.covers_grid()) surroundings.push_back({field, make_read(parent)});
    View cells = *field;
    cells.shape = model.shape;
    cells.staggering = model.staggering;
    cells.placement.axes = model.placement.axes;
    assignments.push_back({std::make_shared<const View>(std::move(cells)), values[k]});
  }
  assign(surroundings, where);
  assign(assignments, where);
  Nodes reads;
  for (const Assignment& assignment : assignments) reads.push_back(make_read(assignment.target));
  return reads;
}

Nodes extended_nodes(Nodes values) {
  for (NodeRef& value : values) {
    if (value->shaped == nullptr) continue;
    auto marked = new_node(Op::shift, value->type, extends_formula);
    marked->payload = Coordinates{};
    add_operand(*marked, std::move(value));
    value = share(std::move(marked));
  }
  return values;
}

}  // namespace heddle::detail
