// Reads by subscript outside a kernel, as in `table[material]`. Such a read is a load with no
// scope. Its payload is the view or table, and its last operand has the subscripts. Before that, a
// view has a read of one cell, which says when the load was made.
#pragma once

#include "elements/node.hpp"

namespace heddle::detail {

inline bool is_subscripted_read(const Node& node) {
  return node.op == Op::load && node.scope == 0 &&
         (node.view() != nullptr || node.scratch() != nullptr);
}

/// A node has few operands, so several subscripts are a list: a pair of the earlier and the last.
inline bool is_subscript_list(const Node& node) {
  return node.op == Op::load && node.operands.size() == 2 && node.payload.index() == 0;
}

/// `bits` is `sound_access` or 0.
NodeRef subscripted_read(const std::variant<ViewRef, ScratchRef>& memory,
                         std::span<const NodeRef> subscripts, std::uint64_t bits);

/// The View or the Scratch.
inline const void* source_of(const Node& read) {
  return read.view() != nullptr ? static_cast<const void*>(read.view()->get()) : read.scratch();
}

/// One for each axis.
std::vector<NodeRef> subscripts_of(const Node& read);

bool has_subscripted_read(const Node& root);

}  // namespace heddle::detail
