#pragma once

#include <heddle/runtime/field.hpp>

namespace heddle::detail {

template <class F>
using Cell = typename std::remove_cvref_t<F>::value_type;

template <class F>
constexpr int rank_of = 0;
template <class T, int N>
constexpr int rank_of<Field<T, N>> = N;

/// A field that an algorithm may write: a variable or a temporary view, but nothing const.
template <class F>
concept WritableField = (rank_of<std::remove_reference_t<F>> > 0) && Storable<Cell<F>>;
template <class F>
concept WritableArray = WritableField<F> && (rank_of<std::remove_reference_t<F>> == 1);

/// The right-hand side for a field of type `F`.
template <class F>
using AssignedTo = Assigned<Loaded<Cell<F>>>;

}  // namespace heddle::detail
