// A box of cells in space, and the places in it where a field can live.
#pragma once

#include <heddle/elements/extents.hpp>
#include <heddle/elements/operand.hpp>
#include <heddle/elements/staggering.hpp>
#include <vector>

namespace heddle {
namespace detail {
struct AxisCells;
}

/// The cells along one axis of a Domain, between two walls unless it is periodic.
class Axis {
 public:
  /// Equal cells from `low` to `high`.
  Axis(std::int64_t cells, double low, double high, detail::Where where = detail::Where::current());
  /// The cells between these coordinates, which rise.
  static Axis stretched(std::vector<double> faces, detail::Where where = detail::Where::current());

  /// The same cells, whose last face is their first.
  [[nodiscard]] Axis periodic() const;

 private:
  friend detail::Inside;
  explicit Axis(detail::AxisCells cells);

  std::shared_ptr<const detail::AxisCells> handle_;
};

namespace detail {

Staggering centres_of(std::span<const Axis> axes);
/// On the faces across `axis`; or, with `others`, across all axes but that.
Staggering staggered_along(Staggering centres, int axis, bool others, Where where);
std::int64_t extent_at(const Staggering& place, int axis);

}  // namespace detail

/// One of the places of a Domain. A field takes it instead of a shape.
template <int N>
class Location {
 public:
  Location(detail::Inside /*key*/, detail::Staggering place) : handle_(std::move(place)) {}

  std::array<std::int64_t, N> shape() const {
    std::array<std::int64_t, N> extents{};
    for (int axis = 0; axis < N; ++axis) extents[axis] = detail::extent_at(handle_, axis);
    return extents;
  }

 private:
  friend detail::Inside;
  detail::Staggering handle_;
};

/// A cheap handle. Its fields keep what they need of it.
template <int N>
class Domain {
  static_assert(N >= 1 && N <= 3, "heddle: a Domain has 1 to 3 axes");
  using Where = detail::Where;

 public:
  template <std::same_as<Axis>... Axes>
    requires(sizeof...(Axes) == N)
  explicit Domain(const Axes&... axes) : centres_(detail::centres_of(std::array{axes...})) {}

  Location<N> cells() const { return {detail::Inside{}, centres_}; }
  /// Those that `axis` crosses.
  Location<N> faces(int axis, Where where = Where::current()) const {
    return {detail::Inside{}, detail::staggered_along(centres_, axis, false, where)};
  }
  /// Those that run along `axis`.
  Location<N> edges(int axis, Where where = Where::current()) const {
    return {detail::Inside{}, detail::staggered_along(centres_, axis, true, where)};
  }
  Location<N> nodes() const { return {detail::Inside{}, {centres_.domain, (1 << N) - 1}}; }

 private:
  detail::Staggering centres_;
};

template <class... Axes>
Domain(const Axes&...) -> Domain<sizeof...(Axes)>;

}  // namespace heddle
