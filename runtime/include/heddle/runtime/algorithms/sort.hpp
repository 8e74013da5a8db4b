// Stable sorts into ascending order. -0 equals +0, and NaN of either sign comes last.
#pragma once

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

/// Sorts `keys`, and moves each of `values` with its key.
template <detail::WritableArray Keys, detail::WritableArray Values>
void sort_by_key(Keys&& keys, Values&& values, detail::Where where = detail::Where::current()) {
  const std::array arrays{detail::Inside::handle(keys), detail::Inside::handle(values)};
  detail::submit_sort(arrays, where);
}

}  // namespace heddle
