// The trees of some assignments, with one pattern for all nodes that differ only by a shift.
#pragma once

#include <boost/container/static_vector.hpp>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "elements/statement.hpp"
#include "generator/context.hpp"
#include "generator/graph/access.hpp"

namespace heddle::detail {

struct ShiftedPattern {
  int pattern = 0;
  Coordinates offsets{};
  bool operator==(const ShiftedPattern&) const = default;
};

/// At no shift, its reads are centred on the cell.
struct Pattern {
  const Node* tree = nullptr;  // the first that has it
  Coordinates offsets{};       // of that tree
  boost::container::static_vector<ShiftedPattern, 3> operands = {};
  int users = 0;
  int ready = 0;  // the first statement before which all that it reads is there
  /// The shifts of its reads and coordinates. The ends are included.
  Box footprint = {};
  std::array<bool, max_rank> is_periodic{true, true, true, true};
  /// It has a coordinate that wraps, and so has no meaning beyond that face.
  std::array<bool, max_rank> must_wrap{};
  bool has_field = false;
  bool reads_only_plain_cells = true;
  bool is_part_of_fma = false;
};

class Patterns {
 public:
  /// The arguments are those of `find_shared_values`.
  Patterns(std::span<const Statement> statements, int first, bool run_at_once,
           const Context& context);

  /// Operands come first. There are none if the trees are too large to be worth the search.
  std::vector<Pattern> all;
  std::vector<ShiftedPattern> roots;  // for each statement
  std::unordered_map<const Node*, ShiftedPattern> of_node;

 private:
  struct Key {
    std::array<std::uint64_t, 3> words{};
    boost::container::static_vector<ShiftedPattern, 3> operands = {};
    bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const;
  };

  ShiftedPattern pattern_of(const Node& node);
  void describe_leaf(const Node& node, Pattern& pattern, Key& key);
  void describe_operation(const Node& node, Pattern& pattern);
  /// The first view that has the same cells.
  const View* first_like(const View& view);
  int ready_time(const Node& read) const;

  int first_;
  bool run_at_once_;
  const Context& context_;
  std::unordered_map<Key, int, Hash> known_;
  std::unordered_map<const Grid*, std::vector<const View*>> views_;
  std::unordered_map<const Grid*, std::vector<int>> writers_;
};

}  // namespace heddle::detail
