// Stable sorts into ascending order. -0 equals +0, and NaN of either sign comes last.
#pragma once

#include <heddle/algebra/compound_field.hpp>
#include <heddle/runtime/algorithms/writable.hpp>

namespace heddle {
namespace detail {

/// The keys come first, and then what moves with them.
void submit_sort(std::span<const ViewRef> arrays, Where where);

}  // namespace detail

template <detail::WritableArray Keys>
void sort(Keys&& keys, detail::Where where = detail::Where::current()) {
  detail::submit_sort({&detail::Inside::handle(keys), 1}, where);
}

/// Sorts `keys`, and moves each of `values` with its key. The keys may be a part of the values.
template <detail::WritableArray Keys, class Values>
  requires(detail::rank_of<std::remove_reference_t<Values>> == 1)
void sort_by_key(Keys&& keys, Values&& values, detail::Where where = detail::Where::current()) {
  std::vector<detail::ViewRef> arrays = detail::leaves_of(values);
  arrays.insert(arrays.begin(), detail::Inside::handle(keys));
  detail::submit_sort(arrays, where);
}

}  // namespace heddle
