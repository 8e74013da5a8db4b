// Kernels written for one work-item.
#pragma once

#include <heddle/elements/expr.hpp>
#include <heddle/elements/extents.hpp>

namespace heddle {
namespace detail {

/// One to three counts, written as `n` or `{nx, ny}`.
struct Counts {
  template <Integer... Count>
    requires(sizeof...(Count) >= 1 && sizeof...(Count) <= 3)
  Counts(Count... counts) : values{static_cast<std::int64_t>(counts)...}, rank(sizeof...(Count)) {}
  template <Integer Count, std::size_t N>
    requires(N >= 1 && N <= 3)
  Counts(const std::array<Count, N>& counts) : rank(N) {
    for (std::size_t axis = 0; axis < N; ++axis) {
      values[axis] = static_cast<std::int64_t>(counts[axis]);
    }
  }

  std::array<std::int64_t, 3> values{};
  std::size_t rank;
};

/// `body` gets the group's indices, if there is a `group_size`, and then the item's.
void submit_items(const Counts& count, const Counts* group_size, std::size_t arity,
                  Callback<void(std::span<const NodeRef>)> body, Where where);

template <std::size_t>
using IndexAt = Index;

template <class Body, std::size_t... Axis>
void submit_body(const Counts& count, const Counts* group_size, Body& body, Where where,
                 std::index_sequence<Axis...> /*axes*/) {
  if constexpr (std::invocable<Body&, IndexAt<Axis>...>) {
    const auto call = [&](std::span<const NodeRef> ids) { body(Index(Inside{}, ids[Axis])...); };
    submit_items(count, group_size, sizeof...(Axis), call, where);
  } else if constexpr (sizeof...(Axis) < 6) {
    submit_body(count, group_size, body, where, std::make_index_sequence<sizeof...(Axis) + 1>{});
  } else {
    static_assert(std::is_void_v<Body>, "heddle: the body takes a heddle::Index for each axis");
  }
}

}  // namespace detail

/// Runs `body(i)`, `body(x, y)` or `body(x, y, z)` for every index, in no order.
template <class Body>
void for_each(const detail::Counts& count, Body&& body,
              detail::Where where = detail::Where::current()) {
  detail::submit_body(count, nullptr, body, where, std::make_index_sequence<1>{});
}

/// Runs `body(group, item)` for groups of work-items that share local arrays and barriers. Over
/// two axes it is `body(group_x, group_y, item_x, item_y)`, and likewise over three.
template <class Body>
void for_each_group(const detail::Counts& groups, const detail::Counts& size, Body&& body,
                    detail::Where where = detail::Where::current()) {
  detail::submit_body(groups, &size, body, where, std::make_index_sequence<2>{});
}

}  // namespace heddle
