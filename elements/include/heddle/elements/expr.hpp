#pragma once

#include <array>
#include <heddle/elements/operand.hpp>

namespace heddle {
namespace detail {

/// The element that a reference to `a[i]` stands for.
struct Place;
NodeRef read_place(Place& place);
void write_place(Place& place, NodeRef value, Where where);

}  // namespace detail

/// A cheap handle to an element tree. Assigning to it rebinds the handle.
template <class T>
class Expr : public detail::Symbol<T> {
  static_assert(detail::Computable<T>,
                "heddle: an Expr holds bool, an integer, float or double (half reads as float)");

 public:
  /// Zero.
  Expr() : node_(detail::make_constant(detail::type_of<T>, {})) {}
  template <detail::Operand X>
  Expr(const X& operand) : node_(detail::node_as<T>(operand)) {}
  Expr(detail::Inside /*key*/, detail::NodeRef node) : node_(std::move(node)) {}

  Expr(const Expr& other) : node_(other.node()) {}
  Expr& operator=(const Expr& other) & {  // NOLINT(bugprone-unhandled-self-assignment)
    if (place_ != nullptr) {
      detail::write_place(*place_, other.node(), {});
    } else {
      detail::check_rebinding(scope_);
      node_ = other.node();
    }
    return *this;
  }
  template <class AssignToAFieldAViewOrAnElement>
  void operator=(const AssignToAFieldAViewOrAnElement&) && = delete;  // as u = ... or u[i] = ...

  /// This expression with each field in it read at an offset, one for each axis.
  template <detail::Integer... Offset>
  Expr operator()(Offset... offsets) const {
    const std::array<std::int64_t, sizeof...(Offset)> all{static_cast<std::int64_t>(offsets)...};
    return {detail::Inside{}, detail::make_shift(node(), all)};
  }

 protected:
  detail::Place* place_ = nullptr;  // a copy has none

 private:
  friend detail::Inside;
  detail::NodeRef node() const { return place_ != nullptr ? detail::read_place(*place_) : node_; }

  detail::NodeRef node_;
  std::uint64_t scope_ = detail::current_scope();
};

template <detail::Operand X>
Expr(const X&) -> Expr<detail::ValueOf<X>>;

using Index = Expr<std::int64_t>;

namespace detail {

/// What `select` of two host numbers gives: it takes its type from its use, and is a `Natural`
/// where the use does not say.
template <class Natural>
class Untyped : public Expr<Natural>, public TakesTypeFromUse {
 public:
  explicit Untyped(const Expr<Natural>& value) : Expr<Natural>(value) {}
};

/// Keeps the type of a result open if that of all its operands is.
template <class... X, class T>
auto open_like(const Expr<T>& result) {
  if constexpr ((Flexible<X> && ...)) {
    return Untyped<T>(result);
  } else {
    return result;
  }
}

/// A number that is part of the kernel's text even in a statement that runs now.
template <class T, HostNumber X>
Expr<T> constant(X value) {
  return Inside::make<Expr<T>>(make_constant(type_of<T>, Number(value)));
}

}  // namespace detail
}  // namespace heddle
