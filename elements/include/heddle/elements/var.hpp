#pragma once

#include <heddle/elements/element.hpp>

namespace heddle {

/// A variable of one work-item. Unlike an `Expr`, it can change inside `if_`, `for_` and `while_`.
template <class T>
class Var : public detail::Symbol<T> {
  static_assert(detail::Computable<T>, "heddle: a Var holds bool, an integer, float or double");

 public:
  Var(detail::Where where = detail::Where::current()) : Var(Expr<T>(), where) {}
  template <detail::Operand X>
  Var(const X& initial, detail::Where where = detail::Where::current())
      : handle_(declare_scratch(detail::ScratchKind::variable, detail::type_of<T>, 1, where)) {
    *this = detail::Assigned<T>(initial, where);
  }
  /// A new variable with the same value.
  Var(const Var& other) : Var(Expr<T>(other)) {}
  Var(Var&&) noexcept = default;

  Var& operator=(const detail::Assigned<T>& value) {
    detail::record_store(node(), value.value, value.where);
    return *this;
  }
  template <std::derived_from<Var> Same>
  Var& operator=(const Same& other) {
    *this = detail::Assigned<T>(static_cast<const Var&>(other), {});
    return *this;
  }
  // No temporary binds to this, so an expression is `Assigned`, which knows its line.
  Var& operator=(const volatile Var&) = delete;

 private:
  friend detail::Inside;
  detail::NodeRef node() const { return detail::record_load(handle_, {}); }

  detail::ScratchRef handle_;
};

template <detail::Operand X>
Var(const X&) -> Var<detail::ValueOf<X>>;

template <class T>
void swap(Var<T>& a, Var<T>& b) {
  const Expr<T> old_a = a;
  a = b;
  b = old_a;
}

}  // namespace heddle

// The generic std::swap would assign to a variable that it has just moved from.
namespace std {  // NOLINT(cert-dcl58-cpp)
using heddle::swap;
}
