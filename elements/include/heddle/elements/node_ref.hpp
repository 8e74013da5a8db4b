// The untyped element tree, as far as the typed handles need it.
#pragma once

#include <cstdint>
#include <heddle/elements/op.hpp>
#include <heddle/elements/type.hpp>
#include <span>
#include <utility>

namespace heddle {

/// How a conversion rounds. `usual` is C++'s way: towards zero for an integer, else to nearest.
enum class Rounding : std::uint8_t { usual, nearest, zero, up, down };

namespace detail {

struct Node;
void retain(const Node* node) noexcept;
void release(const Node* node) noexcept;

/// Shares an immutable node.
class NodeRef {
 public:
  NodeRef() = default;
  explicit NodeRef(const Node* node) noexcept : node_(node) {
    if (node_ != nullptr) retain(node_);
  }
  NodeRef(const NodeRef& other) noexcept : NodeRef(other.node_) {}
  NodeRef(NodeRef&& other) noexcept : node_(other.detach()) {}
  NodeRef& operator=(NodeRef other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~NodeRef() {
    if (node_ != nullptr) release(node_);
  }

  const Node* get() const { return node_; }
  const Node* operator->() const { return node_; }
  const Node& operator*() const { return *node_; }
  explicit operator bool() const { return node_ != nullptr; }
  const Node* detach() noexcept { return std::exchange(node_, nullptr); }

 private:
  const Node* node_ = nullptr;
};

/// These two throw if `value` does not fit `type`.
NodeRef make_number(Type type, Number value);
NodeRef make_constant(Type type, Number value);

/// A host number that stays a kernel's argument in a Program. Each run passes its latest value.
NodeRef make_argument(Type type);
void set_argument(const NodeRef& argument, Number value);

/// An element-wise operation. Throws if the operands' shapes differ.
NodeRef make_op(Op op, Type result, NodeRef a, NodeRef b = {}, NodeRef c = {});
/// A floating value always saturates when it becomes an integer, and NaN becomes 0.
NodeRef make_convert(Type result, NodeRef value, Rounding rounding = Rounding::usual,
                     bool saturate = false);
NodeRef make_shift(NodeRef value, std::span<const std::int64_t> offsets);
/// Rebuilds a choice between host numbers, and any arithmetic on it, in another type.
NodeRef retype(Type type, const NodeRef& untyped);

/// Identifies the innermost branch or loop that is being recorded. Later ones have higher values.
std::uint64_t current_scope() noexcept;
/// Throws if an `Expr` declared in `scope` may not be rebound here.
void check_rebinding(std::uint64_t scope);

}  // namespace detail
}  // namespace heddle
