// The typing rules: what may be an operand, and which type two operands share.
#pragma once

#include <heddle/elements/node_ref.hpp>
#include <source_location>

namespace heddle {

template <class T>
class Expr;

namespace detail {

using Where = std::source_location;

/// Lets the library reach what its handles keep private.
struct Inside {
  template <class X>
  static NodeRef node(const X& operand) {
    return operand.node();
  }
  template <class X>
  static const auto& handle(const X& object) {
    return object.handle_;
  }
  template <class X, class... Arguments>
  static X make(Arguments&&... arguments) {
    return X(Inside{}, std::forward<Arguments>(arguments)...);
  }
};

/// The base of everything that stands for a value on the device.
template <class T>
struct Symbol {
  using SymbolValue = T;

  template <class Never = void>
  explicit operator bool() const {
    static_assert(!std::is_void_v<Never>,
                  "heddle: the host cannot branch on a device value: use select, if_ or get()");
    return false;
  }
};

/// Marks a symbol that is made of host numbers and so takes its type from its use.
struct TakesTypeFromUse {};

template <class X>
concept Symbolic = requires { typename std::remove_cvref_t<X>::SymbolValue; };
template <class X>
concept Operand = Symbolic<X> || HostNumber<std::remove_cvref_t<X>>;
template <class X>
concept Flexible = HostNumber<X> || std::derived_from<X, TakesTypeFromUse>;
/// The operands of an element-wise function: at least one is on the device.
template <class... X>
concept Operands = (Operand<X> && ...) && (Symbolic<X> || ...);

template <Operand X>
constexpr auto value_type() {
  if constexpr (Symbolic<X>) {
    return typename X::SymbolValue{};
  } else if constexpr (std::same_as<X, long double>) {
    return 0.0;
  } else {
    return Loaded<X>{};
  }
}
template <class X>
using ValueOf = decltype(value_type<std::remove_cvref_t<X>>());

/// A number that the user wrote. If it is out of a floating type's range, the statement that uses
/// it throws, since that knows the user's line. `type` may be half, which gives a float.
NodeRef make_host_number(Type type, Number value);
/// Throws unless `type` holds a number that becomes part of a kernel's text.
void check_baked(Type type, Number value, Where where);

/// Whether operand `X` becomes a `T` without a cast.
template <class T, class X, class From = ValueOf<X>>
constexpr bool becomes =
    Flexible<X> ? Floating<T> || !Floating<From>
                : type_of<T> == type_of<From> || (Integer<T> && std::same_as<From, bool>) ||
                      (Integer<T> && Integer<From> && sizeof(From) <= sizeof(T) &&
                       std::is_signed_v<T> == std::is_signed_v<From>);

/// The node of `operand` as a `T`. Every implicit conversion passes through here.
template <class T, class X>
NodeRef node_as(const X& operand) {
  using From = ValueOf<X>;
  constexpr bool fine = becomes<T, X>;
  static_assert(fine || !(Floating<T> && Floating<From>),
                "heddle: float and double do not mix: convert one with cast<T>()");
  static_assert(fine || Floating<T> == Floating<From>,
                "heddle: an integer or bool does not mix with a floating value: use cast<T>()");
  static_assert(fine || Floating<T> || Floating<From>,
                "heddle: this narrows an integer or mixes signedness: use cast<T>()");
  if constexpr (!Symbolic<X>) {
    return make_host_number(type_of<T>, Number(operand));
  } else if constexpr (type_of<T> == type_of<From>) {
    return Inside::node(operand);
  } else if constexpr (Flexible<X>) {
    return retype(type_of<T>, Inside::node(operand));
  } else {
    return make_convert(type_of<T>, Inside::node(operand));
  }
}

template <class X>
NodeRef node_of(const X& operand) {
  return node_as<ValueOf<X>>(operand);
}

/// An integer operand of any width and signedness, as an `Index`.
template <class X>
NodeRef index_node(const X& operand) {
  if constexpr (!Operand<X>) {
    // As a plain bool, or Clang would explain the whole concept.
    static_assert(bool{Operand<X>},
                  "heddle: u[i] takes one integer: for more axes write u.at(x, y)");
    return {};
  } else if constexpr (Flexible<X> || Floating<ValueOf<X>>) {
    return node_as<std::int64_t>(operand);
  } else {
    return make_convert(Type::i64, Inside::node(operand));
  }
}

/// Of two operands, the one whose type the other takes.
template <class A, class B>
constexpr auto leader() {
  using TypeA = ValueOf<A>;
  using TypeB = ValueOf<B>;
  if constexpr (Flexible<A> != Flexible<B>) {
    return std::type_identity<std::conditional_t<Flexible<A>, B, A>>{};
  } else if constexpr (Floating<TypeA> != Floating<TypeB>) {
    return std::type_identity<std::conditional_t<Floating<TypeA>, A, B>>{};
  } else if constexpr (Flexible<A> && !Floating<TypeA> && !std::same_as<TypeA, TypeB>) {
    constexpr bool needs_all_bits = type_of<TypeA> == Type::u64 || type_of<TypeB> == Type::u64;
    return std::type_identity<std::conditional_t<needs_all_bits, std::uint64_t, std::int64_t>>{};
  } else {
    constexpr bool second = sizeof(TypeB) > sizeof(TypeA) || std::same_as<TypeA, bool>;
    return std::type_identity<std::conditional_t<second, B, A>>{};
  }
}

template <class A, class... Rest>
struct Leader : std::type_identity<A> {};
template <class A, class B, class... Rest>
struct Leader<A, B, Rest...> : Leader<typename decltype(leader<A, B>())::type, Rest...> {};

template <class... X>
using Common = ValueOf<typename Leader<X...>::type>;
/// As in C++, arithmetic on bool is done in int.
template <class... X>
using Arithmetic = std::conditional_t<std::same_as<Common<X...>, bool>, int, Common<X...>>;

/// `op` on operands converted to `T`, giving a `Result`.
template <class Result, class T = Result, class... X>
Expr<Result> apply(Op op, const X&... operands) {
  return Inside::make<Expr<Result>>(make_op(op, type_of<Result>, node_as<T>(operands)...));
}

/// The right-hand side of an assignment, with the place where the user wrote it.
template <class T>
class Assigned : public Symbol<T> {
 public:
  template <Operand X>
  Assigned(const X& value, Where where = Where::current())
      : value(node_as<T>(value)), where(where) {}
  NodeRef node() const { return value; }

  NodeRef value;
  Where where;
};

/// A reference to a callable, so that recording needs no template beyond the call.
template <class Signature>
class Callback;
template <class Result, class... Arguments>
class Callback<Result(Arguments...)> {
 public:
  template <std::invocable<Arguments...> F>
    requires(!std::same_as<std::remove_cvref_t<F>, Callback>)
  Callback(F&& function)  // NOLINT(bugprone-forwarding-reference-overload)
      : object_(reinterpret_cast<const void*>(&function)),
        call_([](const void* object, Arguments... arguments) {
          auto* target = reinterpret_cast<std::remove_reference_t<F>*>(const_cast<void*>(object));
          return static_cast<Result>((*target)(std::forward<Arguments>(arguments)...));
        }) {}

  Result operator()(Arguments... arguments) const {
    return call_(object_, std::forward<Arguments>(arguments)...);
  }

 private:
  const void* object_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace detail
}  // namespace heddle
