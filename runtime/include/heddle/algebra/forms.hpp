// `Expr`, `Var` and `Element` of a compound value. Each is made of the same form of its parts.
#pragma once

#include <heddle/algebra/structure.hpp>
#include <heddle/elements/var.hpp>
#include <vector>

namespace heddle {
namespace detail {

/// The leaves of a compound value, in order. A matrix goes by rows.
using Nodes = std::vector<NodeRef>;

/// Marks a field, which has no parts until it is read.
struct ReadsOnUse {};

template <class X, class F>
void visit_values(const X& x, const F& f) {
  if constexpr (std::derived_from<X, ReadsOnUse>) {
    const auto value = Inside::make<Expr<ValueType<X>>>(Inside::handle(x).reads());
    visit_leaves(value, f);
  } else {
    visit_leaves(x, f);
  }
}

template <class T, class X>
Nodes nodes_as(const X& x) {
  Nodes nodes;
  visit_values(x, [&](const auto& leaf) { nodes.push_back(node_as<T>(leaf)); });
  return nodes;
}

/// A number fills a vector, and is the real part of a complex number or a quaternion.
template <class X, class V>
concept ConvertsTo = std::same_as<ValueType<X>, V> || SameShape<X, V> ||
                     (Operand<X> && (VectorLike<V> || Hypercomplex<V>));

template <class V, class X>
Nodes nodes_for(const X& x) {
  Nodes nodes;
  if constexpr (Algebraic<V>) {
    using T = typename Algebra<V>::Component;
    nodes = nodes_as<T>(x);
    if constexpr (Operand<X>) {
      nodes.resize(Algebra<V>::size, VectorLike<V> ? nodes[0] : make_constant(type_of<T>, {}));
    }
  } else {
    visit_values(x, [&](const auto& leaf) { nodes.push_back(node_of(leaf)); });
  }
  return nodes;
}

/// Leaves, with the place where the user wrote them.
struct Leaves {
  Nodes nodes;
  Where where;
};

/// The right-hand side of an assignment: a whole value, or its parts in braces.
template <class V, class = typename Structure<V>::Types>
struct AssignedParts;
template <class V, class... P>
struct AssignedParts<V, TypeList<P...>> : Leaves {
  template <ConvertsTo<V> X>
  AssignedParts(const X& value, Where where = Where::current())
      : Leaves{nodes_for<V>(value), where} {}
  AssignedParts(const Expr<P>&... parts, Where where = Where::current()) : Leaves{{}, where} {
    const auto append = [&](const auto& leaf) { nodes.push_back(node_of(leaf)); };
    (visit_leaves(parts, append), ...);
  }
};

/// Hands out leaves in order, or zeros if there are none.
struct LeafCursor {
  const NodeRef* next;
  Where where;
};

template <template <class> class Form, class T>
Form<T> take(LeafCursor& cursor) {
  if constexpr (Compound<T>) {
    return Form<T>(Inside{}, cursor);
  } else {
    const NodeRef node = cursor.next != nullptr ? *cursor.next++ : make_constant(type_of<T>, {});
    if constexpr (std::same_as<Form<T>, Var<T>>) {
      return Var<T>(Expr<T>(Inside{}, node), cursor.where);
    } else {
      return Form<T>(Inside{}, node);
    }
  }
}

/// The expression with these leaves. `V` may be a single number.
template <class V>
Expr<V> expr_of(const Nodes& nodes) {
  LeafCursor cursor{nodes.data(), {}};
  return take<Expr, V>(cursor);
}

/// Assigns to each leaf as a temporary, which stores, or as a named object.
template <bool AsTemporary, class Target>
void assign_leaves(Target& target, const Leaves& value) {
  const NodeRef* next = value.nodes.data();
  visit_leaves(target, [&]<class Leaf>(Leaf& leaf) {
    using T = ValueOf<Leaf>;
    static_cast<std::conditional_t<AsTemporary, Leaf&&, Leaf&>>(leaf) =
        Assigned<T>(Expr<T>(Inside{}, *next++), value.where);
  });
}

/// A part of `a[i]` lasts as long as the kernel's body, and stays itself.
template <class T>
Element<T>&& part_of_temporary(Inside key, Element<T>& part) {
  bool is_kept = false;
  visit_leaves(part, [&](const auto& leaf) { is_kept = has_place(key, leaf); });
  return std::move(is_kept ? part : make_kept<Element<T>>(part));
}

/// The constructors of the three forms. It names no members, which would hide a struct's own.
template <template <class> class Form, class V, class = typename Structure<V>::Types>
class Assembly;
template <template <class> class Form, class V, class... P>
class Assembly<Form, V, TypeList<P...>> : public Structure<V>::template Parts<Form> {
  static_assert(std::same_as<V, ValueType<V>>, "heddle: half reads as float: write float here");
  using AllParts = typename Structure<V>::template Parts<Form>;

 public:
  using CompoundValue = V;

  Assembly(Inside /*key*/, LeafCursor& cursor) : AllParts{take<Form, P>(cursor)...} {}
  Assembly(Inside key, LeafCursor&& cursor) : Assembly(key, cursor) {}
  Assembly(Inside key, const Nodes& nodes, Where where = {})
      : Assembly(key, LeafCursor{nodes.data(), where}) {}

  template <ConvertsTo<V> X>
    requires(!std::same_as<Form<V>, Element<V>>)
  Assembly(const X& value, Where where = Where::current())
      : Assembly(Inside{}, nodes_for<V>(value), where) {}
  Assembly(const Expr<P>&... parts, Where where = Where::current())
    requires(!std::same_as<Form<V>, Element<V>>)
      : Assembly(Inside{}, AssignedParts<V>(parts...).nodes, where) {}
};

}  // namespace detail

/// Its parts are expressions: `v[0]`, `m[1][2]`, `z.re`, `particle.mass`.
template <detail::Compound V>
class Expr<V> : public detail::Assembly<Expr, V> {
 public:
  using detail::Assembly<Expr, V>::Assembly;
  /// Zero.
  Expr() : Expr(detail::Inside{}, detail::LeafCursor{}) {}
  Expr(const Expr&) = default;
  Expr& operator=(const Expr&) & = default;

  /// This expression with each field in it read at an offset, one for each axis.
  template <detail::Integer... Offset>
  Expr operator()(Offset... offsets) const {
    const std::array<std::int64_t, sizeof...(Offset)> all{static_cast<std::int64_t>(offsets)...};
    detail::Nodes nodes = detail::nodes_for<V>(*this);
    for (detail::NodeRef& node : nodes) node = detail::make_shift(node, all);
    return detail::expr_of<V>(nodes);
  }
};

/// Its parts are variables. An assignment takes the whole value before it changes any part.
template <detail::Compound V>
class Var<V> : public detail::Assembly<Var, V> {
 public:
  using detail::Assembly<Var, V>::Assembly;
  Var(detail::Where where = detail::Where::current())
      : Var(detail::Inside{}, detail::LeafCursor{nullptr, where}) {}
  /// A new variable with the same value.
  Var(const Var& other) : Var(detail::Inside{}, detail::nodes_for<V>(other)) {}
  Var(Var&&) noexcept = default;

  template <detail::ConvertsTo<V> X>
  Var& operator=(const X& value) {
    detail::assign_leaves<false>(*this, {detail::nodes_for<V>(value), {}});
    return *this;
  }
  Var& operator=(const Var& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    *this = Expr<V>(other);
    return *this;
  }
};

/// Assigning to it, to a part of it or through a reference stores; a named copy is a value.
template <detail::Compound V>
class Element<V> : public detail::Assembly<Element, V> {
 public:
  using detail::Assembly<Element, V>::Assembly;
  Element(const Element&) = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)
  void operator=(const detail::AssignedParts<V>& value) && {
    detail::assign_leaves<true>(*this, value);
  }
  void operator=(const Element& other) && {
    detail::assign_leaves<true>(*this, {detail::nodes_for<V>(other), {}});
  }
  Element& operator=(const detail::AssignedParts<V>& value) & {
    detail::assign_leaves<false>(*this, value);
    return *this;
  }
  Element& operator=(const Element&) & = default;
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)
};

template <detail::DeviceCompound X>
Expr(const X&) -> Expr<detail::ValueType<X>>;
template <detail::DeviceCompound X>
Var(const X&) -> Var<detail::ValueType<X>>;

}  // namespace heddle
