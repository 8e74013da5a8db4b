// The element tree: an immutable, shared DAG with one kind of node.
#pragma once

#include <atomic>
#include <boost/container/small_vector.hpp>
#include <heddle/elements/element.hpp>
#include <string>
#include <variant>
#include <vector>

#include "elements/grid.hpp"
#include "elements/op_table.hpp"
#include "elements/types.hpp"

namespace heddle::detail {

/// A Var, a private or local array, or a table.
struct Scratch {
  ScratchKind kind = ScratchKind::variable;
  Type stored = Type::u8;
  std::int64_t size = 0;
  std::uint64_t scope = 0;             // the block that declared it; 0 for a table
  std::vector<std::uint64_t> entries;  // a table's literals; for half, those of the floats
};

/// Text with holes, for `print` and `raw`. There is one more piece than there are holes.
struct Text {
  struct Hole {
    int operand = -1;        // of the node, or else
    ViewRef field;           // a pointer to this field
    std::string conversion;  // for print: such as "%8.3f", with no length modifier
  };
  std::vector<std::string> pieces;
  std::vector<Hole> holes;
  bool has_result = false;
};
using TextRef = std::shared_ptr<const Text>;

struct Conversion {
  Rounding rounding = Rounding::usual;
  bool saturate = false;

  std::uint64_t packed() const { return 2 * static_cast<std::uint64_t>(rounding) + saturate; }
  static Conversion unpack(std::uint64_t bits) {
    return {static_cast<Rounding>(bits / 2), bits % 2 == 1};
  }
};

/// Which recording the fields and scalars in a tree were read in. Programs count up from
/// `first_program`.
enum Origin : std::uint64_t { reads_nothing, outside_programs, several_origins, first_program };

/// What can go wrong on the device, as bits.
enum Fault : std::uint8_t {
  zero_divisor = 1,
  unmet_requirement = 2,
  stray_subscript = 4,
  failed_solve = 8  // which counts even without guards
};
/// The `bits` of a `require`. For `has_room` the condition is `count <= room`, and a failure gives
/// both.
enum class Requirement : std::uint8_t {
  total_fits,
  one_corner,
  has_room,
  finite_state,
  usable_step,
  has_pivot,
  finite_solution,
  stated  // its text is the message, and any further operands are the bits of floating figures
};
inline Fault fault_of(Requirement requirement) {
  return requirement >= Requirement::has_pivot ? failed_solve : unmet_requirement;
}

/// The `bits` of a load or store whose subscripts the library itself keeps in range.
inline constexpr std::uint64_t sound_access = 1;
/// Of a shift by nothing, which stands for `extended`.
inline constexpr std::uint64_t extends_formula = 1;
/// Of a sum whose terms vanish one by one where the whole should, so that an fma does no harm.
inline constexpr std::uint64_t nothing_to_cancel = 1;

/// Nothing refers to a node's copy yet.
struct ReferenceCount : std::atomic<std::uint32_t> {
  ReferenceCount() : atomic(0) {}
  ReferenceCount(const ReferenceCount& /*original*/) : atomic(0) {}
  ReferenceCount& operator=(const ReferenceCount&) = delete;
};

struct Node {
  mutable ReferenceCount references;
  Op op = Op::constant;
  Type type = Type::boolean;
  bool is_argument = false;        // a number whose `bits` change between runs
  std::int8_t fused_operand = -1;  // of a sum: the product that may become part of an fma
  boost::container::small_vector<NodeRef, 3> operands;

  /// constant, number: the literal.
  /// read: when it was made. In a Program that is the count of statements recorded before it.
  /// coordinate, item_id, group_id: the axis.
  /// convert: a packed Conversion. atomic: the AtomicKind.
  std::uint64_t bits = 0;
  /// shift: Coordinates. read, coordinate: a view. load, store, atomic: a view or scratch.
  /// print, raw: text. number: what `written` gives.
  std::variant<std::monostate, Coordinates, ViewRef, ScratchRef, TextRef, double> payload;

  // Summaries of the tree below, so that each check on a new node or statement takes constant time.
  const View* shaped = nullptr;  // a view that gives the tree its shape, unless it is one value
  double misfit = 0;  // the largest host number that is out of the range of its type, or 0
  Type misfit_type = Type::f32;
  bool has_read = false;
  std::uint8_t faults = 0;       // that may spoil its value
  std::uint8_t shift_depth = 0;  // 1 if it shifts leaves, and 2 if it shifts a formula
  struct {
    std::uint8_t terms = 1;
    std::uint8_t form = 0;  // a digest, below 64
    bool is_all_products = false;
  } sum;                       // a floating value, seen as one
  std::uint64_t products = 0;  // among those terms: a bit for each form
  std::uint64_t origin = reads_nothing;
  std::uint64_t scope = 0;  // the innermost block of a kernel on which it depends

  const ViewRef* view() const { return std::get_if<ViewRef>(&payload); }
  const Scratch* scratch() const {
    const auto* found = std::get_if<ScratchRef>(&payload);
    return found != nullptr ? found->get() : nullptr;
  }
  const Text& text() const { return *std::get<TextRef>(payload); }
  /// A floating number of the user's, before it was rounded to `type`; otherwise 0.
  double written() const {
    const auto* found = std::get_if<double>(&payload);
    return found != nullptr ? *found : 0;
  }
  /// What the subscripts of a load, store or atomic must lie in. Otherwise it has no axes.
  Shape bounds() const;
  bool is_sound() const { return op != Op::atomic && bits == sound_access; }
};

/// The node, or what it shifts.
inline const Node& under_shifts(const Node& node) {
  const Node* inner = &node;
  while (inner->op == Op::shift) inner = inner->operands[0].get();
  return *inner;
}

/// Whether it divides by an integer that is not known, when it is recorded, to be other than 0.
bool may_divide_by_zero(const Node& node);

/// In one Program, or in one statement once each shift has reached the leaves.
inline constexpr std::size_t max_nodes = 4'000'000;

/// A node to fill in and then pass to `share`.
std::unique_ptr<Node> new_node(Op op, Type type, std::uint64_t bits = 0);
/// Appends an operand and merges its summaries. Throws if it cannot be used here.
void add_operand(Node& node, NodeRef operand);
/// Completes the summaries that need all the operands.
NodeRef share(std::unique_ptr<Node> node);

/// Calls `visit(node)` for each node of the tree that is not `done(node)`, operands first.
/// After the visit, `done` must hold. There is no recursion, so any depth will do.
template <class Done, class Visit>
void visit_operands_first(const Node& root, Done&& done, Visit&& visit) {
  if (done(root)) return;
  std::vector<std::pair<const Node*, std::size_t>> path{{&root, 0}};
  while (!path.empty()) {
    auto& [node, next] = path.back();
    if (next == node->operands.size()) {
      visit(*node);
      path.pop_back();
    } else if (const Node& operand = *node->operands[next++]; !done(operand)) {
      path.emplace_back(&operand, 0);
    }
  }
}

}  // namespace heddle::detail
