#pragma once

#include <heddle/runtime/holder.hpp>
#include <heddle/runtime/host_array.hpp>
#include <heddle/runtime/regions.hpp>

namespace heddle::detail {

/// Its name is for the compiler's message about a field that is copied.
struct TakeAReferenceOrCallClone {};

/// The part of a field that does not depend on what its cells hold.
template <class Self, class T, int N>
class FieldBase : public Regions<T, N> {
  static_assert(N >= 1 && N <= max_rank, "heddle: a Field has 1 to 4 axes");

 public:
  using value_type = T;  // NOLINT(readability-identifier-naming)

  FieldBase(Inside /*key*/, ViewRef view) : handle_(std::move(view)), holder_(handle_) {}
  FieldBase(FieldBase&&) noexcept = default;

  Device device() const { return device_of(handle_); }
  std::array<std::int64_t, N> shape() const {
    std::array<std::int64_t, N> result{};
    const Integers extents = extents_of(handle_);
    for (std::size_t axis = 0; axis < N; ++axis) result[axis] = extents[axis];
    return result;
  }
  /// The number of cells.
  std::int64_t size() const { return cell_count(handle_); }

  /// For a view, that of the whole field.
  LayoutInfo layout() const { return layout_of(handle_); }

  std::string name() const { return name_of(handle_); }
  /// The name used in kernels, errors and files. A field and its views share one.
  void set_name(std::string_view name) { detail::set_name(handle_, name); }

  void set_boundary(int axis, Side side, const Boundary& rule, Where where = Where::current()) {
    detail::set_boundary(handle_, axis, side, rule, where);
  }
  /// Sets every face, but for the periodic axes of a Domain.
  void set_boundary(const Boundary& rule, Where where = Where::current()) {
    for (int axis = 0; axis < N; ++axis) {
      if (!takes_rules(handle_, axis)) continue;
      for (const Side side : {Side::low, Side::high}) set_boundary(axis, side, rule, where);
    }
  }

  /// The cell's coordinate. In a view it counts from the view's corner.
  Index index(int axis) const { return {Inside{}, make_coordinate(handle_, axis)}; }

  /// A new field with the same values, place, name, boundary rules and layout.
  Self clone() const {
    ViewRef copy = make_field_like(handle_);
    assign(copy, make_read(handle_));
    return Inside::make<Self>(std::move(copy));
  }
  /// Makes this a handle to `other`'s memory. Programs keep the field that they recorded, and
  /// throw once no handle to it is left.
  void reset(const Self& other, Where where = Where::current()) {
    holder_.reset(Holder(other.handle_), where);
    handle_ = other.handle_;
  }

  /// Waits, and returns the cells densely with x fastest.
  std::vector<T> read(Where where = Where::current()) const {
    const auto fill = [&](void* cells) { read_cells(handle_, cells, where); };
    return filled_vector<T>(size(), fill, where);
  }
  /// The same into memory that has one place for each cell, such as a span or a HostArray.
  template <HostRange<T> Cells>
  void read_into(Cells&& cells, Where where = Where::current()) const {
    const std::span<T> all(cells);
    check_count(handle_, std::ssize(all), "read_into()", where);
    read_cells(handle_, all.data(), where);
  }
  template <HostRange<const T> Cells>
  void write(const Cells& cells, Where where = Where::current()) {
    const std::span<const T> all(cells);
    write_cells(handle_, all.data(), std::ssize(all), where);
  }
  void write(const std::vector<T>& values, Where where = Where::current()) {
    if constexpr (std::same_as<T, bool>) {
      const auto cells =
          host_vector<HostCell<T>>(std::ssize(values), where, values.begin(), values.end());
      write_cells(handle_, cells.data(), std::ssize(cells), where);
    } else {
      write_cells(handle_, values.data(), std::ssize(values), where);
    }
  }
  /// Queues the write and returns. Move the vector in to save a copy.
  void write_async(std::vector<T> values, Where where = Where::current()) {
    const auto cells = std::make_shared<std::vector<HostCell<T>>>();
    if constexpr (std::same_as<T, bool>) {
      *cells = host_vector<HostCell<T>>(std::ssize(values), where, values.begin(), values.end());
    } else {
      *cells = std::move(values);
    }
    write_cells_async(handle_, {cells, cells->data()}, std::ssize(*cells), where);
  }

  /// These queue the copy and return. It runs beside all work that it does not depend on.
  void write_async(const HostArray<T>& values, Where where = Where::current()) {
    upload(handle_, Inside::handle(values), where);
  }
  void read_async(HostArray<T>& values, Where where = Where::current()) const {
    download(handle_, Inside::handle(values), where);
  }
  /// The cells as they are at this point of the queue.
  Pending<T> read_async(Where where = Where::current()) const {
    return {Inside{}, {{download_staged(handle_, where)}}};
  }

 protected:
  friend Inside;
  ViewRef handle_;
  Holder holder_;
};

}  // namespace heddle::detail
