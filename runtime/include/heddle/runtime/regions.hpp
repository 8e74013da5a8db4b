// Parts of a field, each a field of its own shape that shares the memory of the whole.
#pragma once

#include <heddle/elements/extents.hpp>
#include <heddle/runtime/view_ref.hpp>

namespace heddle {

template <class T, int N>
class Field;

namespace detail {

using ViewMap = Callback<ViewRef(const ViewRef&)>;
inline ViewRef mapped(const ViewRef& view, ViewMap map) { return map(view); }

template <class T, int N>
class Regions {
  using Self = Field<T, N>;

 public:
  /// The half-open box. Its shifted reads reach into this field.
  Self view(const PerAxis<N>& low, const PerAxis<N>& high, Where where = Where::current()) const {
    return region<N>([&](const ViewRef& all) { return box_view(all, low, high, where); });
  }
  /// Every `step`-th cell of the box, from `low` on.
  Self view(const PerAxis<N>& low, const PerAxis<N>& high, const PerAxis<N>& step,
            Where where = Where::current()) const {
    return region<N>([&](const ViewRef& all) { return box_view(all, low, high, where, step); });
  }

  /// All but `margin` cells on each side.
  Self interior(std::int64_t margin = 1, Where where = Where::current()) const {
    return region<N>([&](const ViewRef& all) { return interior_view(all, margin, where); });
  }
  /// The outermost `depth` layers of cells on one side.
  Self face(int axis, Side side, std::int64_t depth = 1, Where where = Where::current()) const {
    return region<N>([&](const ViewRef& all) { return face_view(all, axis, side, depth, where); });
  }
  /// The cells at one coordinate, as a field without that axis.
  auto slice(int axis, std::int64_t at, Where where = Where::current()) const
    requires(N > 1)
  {
    return region<N - 1>([&](const ViewRef& all) { return slice_view(all, axis, at, where); });
  }

  /// This field repeated over a shape, in which its own axes are `axes`. It cannot be assigned.
  template <Integer Extent, std::size_t M>
  auto broadcast(const std::array<Extent, M>& shape, const PerAxis<N>& axes,
                 Where where = Where::current()) const {
    const PerAxis<static_cast<int>(M)> extents = shape;
    return region<static_cast<int>(M)>(
        [&](const ViewRef& all) { return broadcast_view(all, extents, axes, where); });
  }
  template <Integer Extent, std::size_t M>
  auto broadcast(const Extent (&shape)[M], const PerAxis<N>& axes,
                 Where where = Where::current()) const {
    return broadcast(std::to_array(shape), axes, where);
  }

  /// Like a shift, but counting the cells of the whole field, whatever a view's steps.
  template <Integer... Offset>
  auto neighbour(Offset... offsets) const {
    const PerAxis<N> all{offsets...};
    return region<N>([&](const ViewRef& view) { return neighbour_view(view, all); })(0 *
                                                                                     offsets...);
  }

 private:
  template <int M>
  Field<T, M> region(ViewMap map) const {
    return {Inside{}, mapped(Inside::handle(static_cast<const Self&>(*this)), map)};
  }
};

}  // namespace detail
}  // namespace heddle
