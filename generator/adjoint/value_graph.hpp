// A model's step graph in the form that is transposed. Each state of each member is a value, and no
// read folds: a boundary rule is a choice among reads at plain offsets.
//
//   v = u(-1), where u is mirrored    ->    v.1 = select(x == 0, u.0[x], u.0[x-1])
#pragma once

#include "generator/adjoint/members.hpp"

namespace heddle::detail::autodiff {

/// It stands as the version of an access.
using ValueId = Version;
inline constexpr ValueId no_value = no_version;

/// The version under which terms read a value's derivative, and the reverse.
constexpr ValueId derivative_of(ValueId value) { return -2 - value; }

struct Value {
  MemberId member = 0;  // that holds it first
  int producer = -1;
  /// After how many of the original statements its member holds it; or -1 if it never does.
  int held_after = -1;
};

struct Operation {
  enum class Kind : std::uint8_t { assign, reduce, scatter, swap, opaque, linear };

  Kind kind = Kind::assign;
  Where where = {};
  int statement = 0;
  Shape shape = {};
  /// A bit for each axis along which all its reads wrap. Beyond other faces they are thrown away.
  std::uint8_t wraps = 0;

  MemberId member = 0;
  ValueId before = no_value, result = no_value;  // that the member holds
  bool keeps_cells = false;                      // of `before`
  Placement target = {};
  TermId value = no_term;

  ReductionKind reduction = ReductionKind::sum;
  TermId weight = no_term;  // the result's derivative by a cell, unless that is 1

  std::vector<TermId> subscripts = {};
  TermId condition = no_term;
  bool adds = false;
  /// It fills cells of a series that no step has filled, and on whose old values nothing depends.
  bool appends = false;

  MemberId other = 0;  // of a swap, which gets `before`

  std::vector<ValueId> inputs = {};
  std::string obstacle = {};

  /// A linear map has an operation for each result, in a row. Its sources are the inputs.
  const Substitute* map = nullptr;
  std::vector<ValueId> coefficients = {}, results = {};
  /// Of a map's equation. Its inputs come from the first, and the third from the second.
  std::vector<ValueId> solution = {}, residual = {}, preconditioned = {};
  /// Its terms give its derivative, but not its value.
  bool is_given = false;

  std::vector<TermId> roots() const;
};

/// In its formula, a gather is a load whose operands are a read of the value's first cell and the
/// subscripts. Several of those are a list of `shift` terms, with the last subscript second.
struct ValueGraph {
  /// The members must have learnt from all models. Their `wraps` are added to.
  ValueGraph(const Model& source, Members& all);

  const Member& member_of(ValueId value) const { return (*members)[values[value].member]; }
  /// With one for the derivative if `value` stands for that.
  TermId read(ValueId value, const std::array<AxisMap, max_rank>& axes);
  TermId read_whole(ValueId value);
  TermId gather(ValueId value, std::span<const TermId> subscripts);
  bool is_gather(TermId term) const {
    return formula[term].op == Op::load && formula[term].operands.size() == 2;
  }
  std::vector<TermId> subscripts_of(TermId gather) const;
  /// Without derivatives.
  std::vector<ValueId> values_read_by(std::span<const TermId> roots) const;
  /// Whether a placement over that shape has all of the grid's cells but for a thin rim.
  static bool is_most_of(const Grid& grid, const Placement& placement, const Shape& shape);

  const Model* model;
  Members* members;
  Formula formula;
  std::vector<Value> values;
  std::vector<Operation> operations;
  std::map<MemberId, ValueId> first, last;
};

/// Of a derivative.
constexpr Type derivative_type(Type type) { return type == Type::f64 ? type : Type::f32; }

/// Reads that lie further apart than this are not transposed in one statement.
inline constexpr std::int64_t max_rim = 32;

}  // namespace heddle::detail::autodiff
