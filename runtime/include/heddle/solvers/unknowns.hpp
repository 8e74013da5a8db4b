// What a time integrator steps, with the types taken off.
#pragma once

#include <heddle/algebra/compound_field.hpp>
#include <heddle/algebra/compound_scalar.hpp>
#include <tuple>

namespace heddle::detail {

/// A time or a length of time: a host number, or an expression of scalars.
struct TimeValue {
  template <Operand X>
  TimeValue(const X& value) : takes_type_from_use(Flexible<X>) {
    if constexpr (Symbolic<X>) {
      static_assert(Flexible<X> || Floating<ValueOf<X>>,
                    "heddle: a time is a floating value: use cast<T>()");
      node = node_of(value);
    } else {
      number = static_cast<double>(value);
    }
  }
  explicit TimeValue(NodeRef value) : node(std::move(value)) {}

  double number = 0;
  NodeRef node;  // replaces the number
  bool takes_type_from_use = false;
};

/// A view for each number of each unknown, and their rates of change at given values.
struct Equations {
  std::vector<ViewRef> unknowns;
  Callback<Nodes(const Nodes&)> rate;
  Where where;
};

template <class T, int N>
std::type_identity<ValueType<T>> unknown_value(const Field<T, N>&);
template <class T>
std::type_identity<ValueType<T>> unknown_value(const Scalar<T>&);
template <class X>
concept Unknown = requires(const X& x) { unknown_value(x); };
template <Unknown X>
using UnknownValue = typename decltype(unknown_value(std::declval<X>()))::type;

template <class X>
concept TupleLike = requires { std::tuple_size<std::remove_cvref_t<X>>::value; };

template <Unknown X>
void append_views(std::vector<ViewRef>& views, const X& unknown) {
  for (ViewRef& leaf : leaves_of(unknown)) views.push_back(std::move(leaf));
}

template <class V, class X>
void append_rate(Nodes& rates, const X& rate) {
  if constexpr (Compound<V> && ConvertsTo<X, V>) {
    for (NodeRef& leaf : nodes_for<V>(rate)) rates.push_back(std::move(leaf));
  } else if constexpr (!Compound<V> && Operand<X>) {
    rates.push_back(node_as<V>(rate));
  } else {
    static_assert(std::is_void_v<X>, "heddle: a rate must have the type of its unknown");
  }
}

template <class... V, class Rate>
Nodes rates_at(const Nodes& /*values*/, Rate& /*rate*/) {
  static_assert(std::is_void_v<Rate>, "heddle: the rate takes one Expr for each unknown");
  return {};
}
/// Calls the user's `rate` with an expression of each type in `V`.
template <class... V, class Rate>
  requires std::invocable<Rate&, const Expr<V>&...>
Nodes rates_at(const Nodes& values, Rate& rate) {
  LeafCursor cursor{values.data(), {}};
  const std::tuple<Expr<V>...> arguments{take<Expr, V>(cursor)...};
  auto&& result = std::apply(rate, arguments);
  Nodes rates;
  const auto append = [&](const auto&... each) {
    static_assert(sizeof...(each) == sizeof...(V),
                  "heddle: the rate returns a std::tuple with one value for each unknown");
    if constexpr (sizeof...(each) == sizeof...(V)) (append_rate<V>(rates, each), ...);
  };
  if constexpr (TupleLike<decltype(result)>) {
    std::apply(append, result);
  } else {
    append(result);
  }
  return rates;
}

/// Calls `method` with the `Equations` of one unknown, or of a tuple of them.
template <class State, class Rate, class Method>
auto with_equations(State& state, Rate& rate, Where where, const Method& method) {
  const auto of_each = [&]<class... X>(X&... unknowns) {
    static_assert(sizeof...(X) > 0 && (Unknown<X> && ...),
                  "heddle: an integrator steps a field, a Scalar, or a std::tie of them");
    static_assert((!std::is_const_v<X> && ...), "heddle: an integrator cannot step what is const");
    const auto rates = [&](const Nodes& values) {
      return rates_at<UnknownValue<X>...>(values, rate);
    };
    Equations equations{{}, rates, where};
    (append_views(equations.unknowns, unknowns), ...);
    return method(equations);
  };
  if constexpr (TupleLike<State>) {
    return std::apply(of_each, state);
  } else {
    return of_each(state);
  }
}

}  // namespace heddle::detail
