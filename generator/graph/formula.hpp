// The values of a graph or a stage: a flat list in which equal subexpressions are one term, every
// shift has reached the leaves, and operands come before their users.
#pragma once

#include <boost/container/static_vector.hpp>
#include <unordered_map>
#include <vector>

#include "elements/types.hpp"
#include "generator/graph/access.hpp"
#include "generator/ir/operation_table.hpp"

namespace heddle::detail {

using TermId = int;
inline constexpr TermId no_term = -1;
using TermIds = boost::container::static_vector<TermId, 3>;

struct Term {
  /// constant, number, read, coordinate, step_index, load, or element-wise. A shift stands for
  /// the stride of its operand, a read, along the axis `bits`: a graph may move to other grids.
  Op op = Op::constant;
  /// A read has the type of the bits in memory; see `bits_type`.
  Type type = Type::boolean;
  TermIds operands = {};
  /// As in a node, except for read (its access), number (its place in the inventory) and load (the
  /// address of its table, if it is no `gather`).
  std::uint64_t bits = 0;

  bool operator==(const Term&) const = default;
};

/// The type in which a kernel moves a stored `type`.
constexpr Type bits_type(Type type) {
  return type == Type::f16 ? Type::u16 : type == Type::boolean ? Type::u8 : type;
}

/// What `step_index()` gives: `rate` times the step of the whole graph, plus `offset`, plus how far
/// ahead of that the called Program with this number is. The graph's own Program is number 0.
struct StepCount {
  int program = 0;
  std::int64_t rate = 1;
  std::int64_t offset = 0;
};

class Formula {
 public:
  const Term& operator[](TermId term) const { return terms_[term]; }
  int size() const { return static_cast<int>(terms_.size()); }
  std::size_t reads() const { return accesses_.size(); }
  const Access& access(TermId read) const { return accesses_[terms_[read].bits]; }

  TermId add(const Term& term);
  /// Where the result is a bool or has the type of the first operand.
  TermId apply(Op op, TermId a, TermId b);
  TermId select(TermId condition, TermId if_true, TermId if_false);
  TermId constant(Type type, Number value);
  TermId index(std::int64_t value) { return constant(Type::i64, Number(value)); }
  TermId read(const Access& access);
  TermId cell(int axis) {
    return add({Op::coordinate, Type::i64, {}, static_cast<unsigned>(axis)});
  }
  TermId is_within(TermId position, Interval cells);
  /// `origin + step * cell[source]`, as an i64.
  TermId coordinate(const AxisMap& map);
  /// The step of a Program that is part of this one.
  TermId step_index(const StepCount& count);
  /// The bits that lie so many elements beyond a read of one cell. With no spread, they may lie
  /// anywhere up to the grid's end.
  TermId gather(Access first, TermId elements);
  /// How far apart two of an access's elements are, that lie `cells` apart along an axis of its
  /// grid.
  TermId elements(const Access& access, int axis, TermId cells);
  /// Between a value and the bits that memory of type `stored` holds for it.
  TermId decode(TermId bits, Type stored);
  TermId encode(TermId value, Type stored);

  /// Terms that are added from now on are not compared with those before.
  void forget_terms();
  /// Makes `term` a read, for everything that uses it.
  void replace_with_read(TermId term, const Access& access);
  /// Those of the terms that depend on a field's data, not only on coordinates and single values.
  std::vector<TermId> with_data(std::span<const TermId> terms) const;
  struct Effort {
    int operations = 0;
    double cost = 0;  // see `cost_of`
  };
  /// Of the terms that compute with data. Operands that are not among them count as data.
  Effort effort(std::span<const TermId> terms) const;
  /// The terms that the roots need, in order.
  std::vector<TermId> needed_by(std::span<const TermId> roots) const;
  /// Those of them that are reads.
  std::vector<TermId> reads_needed_by(std::span<const TermId> roots) const;

 private:
  struct Hash {
    std::size_t operator()(const Term& term) const;
    std::size_t operator()(const Access& access) const;
  };

  std::vector<Term> terms_;
  std::vector<Access> accesses_;
  TermId first_compared_ = 0;
  OperationTable term_ids_;
  std::unordered_map<Access, TermId, Hash> read_ids_;
};

}  // namespace heddle::detail
