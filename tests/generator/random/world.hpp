// The fields and scalars that one random program works on.
#pragma once

#include <heddle/runtime/view_ref.hpp>

#include "samples.hpp"

namespace heddle::oracle {

/// A device, set to one family of schedules.
struct Machine {
  Device device;
  std::string schedules;
  bool has_64_bit_atomics = false;
};

/// Stencils can be tiled in time, and streams kept in place. Solvers add what a real step has
/// around its stencils.
enum class Family : std::uint8_t { fields, stencils, streams, solvers, items, groups };

struct World {
  World(Dice& dice, const Machine& machine, Family family);

  /// A field for a body to make.
  ViewRef make_temporary(Dice& dice) const;
  /// A field or Scalar that only one part of a solver uses.
  ViewRef add_extra(Dice& dice, Type stored, const Shape& own, std::string_view role);
  bool allows_atomics(Type stored) const;
  std::vector<ViewRef> everything() const;

  bool has_whole_field_statements() const { return family < Family::items; }

  Machine machine;
  Family family;
  Shape shape;
  /// Divides `shape`.
  std::optional<Shape> group_size;
  /// A few stored types, so that operands often agree without a cast.
  std::vector<Type> types;
  /// Each has `shape`, or is a little larger.
  std::vector<ViewRef> fields;
  std::vector<ViewRef> scalars;
  /// The scalars and faces that boundary rules read.
  std::vector<ViewRef> boundary_values;
  /// If set, the layout of all the fields.
  std::optional<Layout> shared_blocks;
  /// One axis, and touched only by atomics, so that floating sums in it stay exact.
  ViewRef tally;
  std::vector<ViewRef> extras;
  /// It is small, and read only by subscript.
  ViewRef lookup;
  /// The axes along which nearly all of a solver's fields are periodic.
  std::array<bool, max_rank> wraps{};

  /// The fields live in Domains, which are periodic where `wraps` says, on these axes' faces.
  std::optional<std::uint8_t> shifted_axes;
  /// Some boundary values are expressions.
  bool has_formulas = false;

  /// The statements run at once: there is no step index, and expressions go stale.
  bool at_once = false;
  /// Products may be fused into sums.
  bool fma = false;

 private:
  void make_solver_fields(Dice& dice);
  Staggering place_for(const Shape& own) const;
  ViewRef make_named_field(Dice& dice, Type stored, const Shape& own, const std::string& name);
};

inline Type stored_type(const ViewRef& view) { return view->placement.type; }
inline Type value_type_of(const ViewRef& view) { return loaded_type(stored_type(view)); }
/// Whether no read in the tree passes a face that has no rule.
bool has_rules_for(const Node& node, Coordinates offset);
bool can_swap(const ViewRef& a, const ViewRef& b);
/// A box of `field` with this shape, at `corner`; or anywhere, and perhaps strided.
ViewRef random_view(Dice& dice, const ViewRef& field, const Shape& shape, Coordinates corner = {},
                    int chance_of_anywhere = 40);

}  // namespace heddle::oracle
