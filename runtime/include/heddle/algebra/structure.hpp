// How a compound value divides into parts, and those into the numbers that are its leaves.
#pragma once

#include <array>
#include <heddle/algebra/values.hpp>
#include <heddle/elements/operand.hpp>

namespace heddle::detail {

template <class... T>
struct TypeList {};

/// For a compound `V`: the `Types` of its parts; `Parts<Form>`, which holds each as a `Form`; and
/// `visit(x, f)`, which calls `f` on each part of a `V` on the host or the device.
template <class V>
struct Structure {};

template <class V>
concept Compound = requires { typename Structure<V>::Types; };
template <class T>
concept Part = Storable<T> || Compound<T>;

/// A compound `Expr`, `Var`, `Element` or `Field`.
template <class X>
concept DeviceCompound = requires { typename std::remove_cvref_t<X>::CompoundValue; };

/// `Stored` turns arrays into `Vec` and `Mat`. `Value` also turns half into float.
template <class X>
struct Canonical {
  using Stored = X;
  using Value = Loaded<X>;
};
template <class X>
using StoredType = typename Canonical<std::remove_cvref_t<X>>::Stored;
template <class X>
using ValueType = typename Canonical<std::remove_cvref_t<X>>::Value;

template <DeviceCompound X>
struct Canonical<X> : Canonical<typename X::CompoundValue> {};
template <class T, int K>
struct Canonical<Vec<T, K>> {
  using Stored = Vec<StoredType<T>, K>;
  using Value = Vec<ValueType<T>, K>;
};
template <class T, int Rows, int Columns>
struct Canonical<Mat<T, Rows, Columns>> {
  using Stored = Mat<T, Rows, Columns>;
  using Value = Mat<Loaded<T>, Rows, Columns>;
};
template <class T>
struct Canonical<Complex<T>> {
  using Stored = Complex<T>;
  using Value = Complex<Loaded<T>>;
};
template <class T>
struct Canonical<Quaternion<T>> {
  using Stored = Quaternion<T>;
  using Value = Quaternion<Loaded<T>>;
};
template <class T, std::size_t K>
struct Canonical<T[K]> : Canonical<Vec<T, K>> {};
template <class T, std::size_t K>
struct Canonical<std::array<T, K>> : Canonical<Vec<T, K>> {};
template <Storable T, std::size_t Rows, std::size_t Columns>
struct Canonical<T[Rows][Columns]> : Canonical<Mat<T, Rows, Columns>>{};

/// `index`, if it is one of `count` components.
int checked_component(std::int64_t index, int count);

/// A part of a temporary, as an object that a reference can keep.
template <class Component>
Component part_of_temporary(Inside /*key*/, Component& part) {
  return std::move(part);
}

/// The components of a vector, or the rows of a matrix, on the device.
template <class Component, int K>
class IndexedParts {
 public:
  template <std::same_as<Component>... Each>
  explicit IndexedParts(Each&&... components) : components_{std::forward<Each>(components)...} {}

  Component& operator[](std::int64_t k) & { return components_[checked_component(k, K)]; }
  const Component& operator[](std::int64_t k) const& {
    return components_[checked_component(k, K)];
  }
  /// Stays a temporary, so that `a[i][0] = x` stores.
  decltype(auto) operator[](std::int64_t k) && { return part_of_temporary(Inside{}, (*this)[k]); }
  // NOLINTNEXTLINE(readability-const-return-type)
  const Component operator[](std::int64_t k) const&& { return (*this)[k]; }

 private:
  Component components_[K];
};

template <class T, int K, class = std::make_index_sequence<K>>
struct IndexedStructure;
template <class T, int K, std::size_t... Each>
struct IndexedStructure<T, K, std::index_sequence<Each...>> {
  template <std::size_t>
  using TypeAt = ValueType<T>;
  using Types = TypeList<TypeAt<Each>...>;
  template <template <class> class Form>
  using Parts = IndexedParts<Form<ValueType<T>>, K>;
  using StoredPart = T;
  static constexpr int count = K;

  static void visit(auto& whole, const auto& f) {
    for (int k = 0; k < K; ++k) f(whole[k]);
  }
};

template <Part T, int K>
struct Structure<Vec<T, K>> : IndexedStructure<T, K> {};
template <class T, int Rows, int Columns>
struct Structure<Mat<T, Rows, Columns>> : IndexedStructure<Vec<T, Columns>, Rows> {};

template <class T>
struct Structure<Complex<T>> {
  using Types = TypeList<T, T>;
  template <template <class> class Form>
  struct Parts {
    Form<T> re, im;
  };
  static void visit(auto& whole, const auto& f) {
    for (auto* part : {&whole.re, &whole.im}) f(*part);
  }
};

template <class T>
struct Structure<Quaternion<T>> {
  using Types = TypeList<T, T, T, T>;
  template <template <class> class Form>
  struct Parts {
    Form<T> w, x, y, z;
  };
  static void visit(auto& whole, const auto& f) {
    for (auto* part : {&whole.w, &whole.x, &whole.y, &whole.z}) f(*part);
  }
};

/// A struct that HEDDLE_STRUCT describes. The exact pointer type keeps derived classes out.
template <class S>
  requires requires(S** tag) { heddle_structure(tag); }
struct Structure<S> : decltype(heddle_structure(std::declval<S**>())) {};

/// Calls `f` on each number in `x`, in order.
template <class X, class F>
void visit_leaves(X& x, const F& f) {
  if constexpr (Operand<X>) {
    f(x);
  } else {
    Structure<ValueType<X>>::visit(x, [&](auto& part) { visit_leaves(part, f); });
  }
}

enum class AlgebraKind : std::uint8_t { scalar, vector, matrix, hypercomplex };

template <AlgebraKind Kind, class T, int Rows, int Columns = 1>
struct AlgebraFacts {
  using Component = T;
  static constexpr AlgebraKind kind = Kind;
  static constexpr int rows = Rows, columns = Columns, size = Rows * Columns;
};

/// For the values that have arithmetic. `With<U>` is the same shape with other components.
template <class V>
struct Algebra {};
template <Operand X>
struct Algebra<X> : AlgebraFacts<AlgebraKind::scalar, X, 1> {
  template <class U>
  using With = U;
};
template <Storable T, int K>
struct Algebra<Vec<T, K>> : AlgebraFacts<AlgebraKind::vector, T, K> {
  template <class U>
  using With = Vec<U, K>;
};
template <class T, int Rows, int Columns>
struct Algebra<Mat<T, Rows, Columns>> : AlgebraFacts<AlgebraKind::matrix, T, Rows, Columns> {
  template <class U>
  using With = Mat<U, Rows, Columns>;
};
template <class T>
struct Algebra<Complex<T>> : AlgebraFacts<AlgebraKind::hypercomplex, T, 2> {
  template <class U>
  using With = Complex<U>;
};
template <class T>
struct Algebra<Quaternion<T>> : AlgebraFacts<AlgebraKind::hypercomplex, T, 4> {
  template <class U>
  using With = Quaternion<U>;
};

template <class X>
using AlgebraOf = Algebra<ValueType<X>>;
template <class X>
concept Algebraic = requires { typename AlgebraOf<X>::Component; };
template <class X, AlgebraKind Kind>
concept OfKind = Algebraic<X> && AlgebraOf<X>::kind == Kind;
template <class X>
concept VectorLike = OfKind<X, AlgebraKind::vector>;
template <class X>
concept MatrixLike = OfKind<X, AlgebraKind::matrix>;
template <class X>
concept Hypercomplex = OfKind<X, AlgebraKind::hypercomplex>;

template <class X, class T>
using ShapedLike = typename AlgebraOf<X>::template With<T>;
template <class A, class B>
concept SameShape =
    Algebraic<A> && Algebraic<B> && std::same_as<ShapedLike<A, int>, ShapedLike<B, int>>;

}  // namespace heddle::detail
