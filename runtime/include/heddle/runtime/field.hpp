#pragma once

#include <heddle/runtime/field_base.hpp>

namespace heddle {

/// A zero-filled grid of `N` axes on a device. Assigning to it assigns values.
template <class T, int N>
class Field : public detail::FieldBase<Field<T, N>, T, N>,
              public detail::Symbol<detail::Loaded<T>> {
  static_assert(detail::Storable<T>,
                "heddle: a Field cannot hold this type: describe a struct with HEDDLE_STRUCT");
  using Base = detail::FieldBase<Field, T, N>;
  using Value = detail::Loaded<T>;

 public:
  Field(const Device& device, const detail::PerAxis<N>& shape, const Boundary& boundary = {},
        const Layout& layout = {}, detail::Where where = detail::Where::current())
      : Base({},
             detail::make_field(device, detail::cell_type_of<T>, shape, boundary, where, layout)) {}

  /// One that lives at that place of a Domain. `boundary` is for the axes that are not periodic.
  Field(const Device& device, const Location<N>& place, const Boundary& boundary = {},
        const Layout& layout = {}, detail::Where where = detail::Where::current())
      : Base({}, detail::make_field(device, detail::cell_type_of<T>, place.shape(), boundary, where,
                                    layout, detail::Inside::handle(place))) {}

  /// An `Array` with these values.
  template <std::same_as<std::vector<T>> Values>
    requires(N == 1)
  Field(const Device& device, const Values& values, const Boundary& boundary = {},
        const Layout& layout = {}, detail::Where where = detail::Where::current())
      : Field(device, values.size(), boundary, layout, where) {
    this->write(values, where);
  }

  Field(detail::Inside key, detail::ViewRef view) : Base(key, std::move(view)) {}
  Field(Field&&) noexcept = default;
  Field(const Field&, detail::TakeAReferenceOrCallClone = {}) = delete;

  Field& operator=(const detail::Assigned<Value>& value) {
    detail::assign(this->handle_, value.value, value.where);
    return *this;
  }
  Field& operator=(const Field& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    detail::assign(this->handle_, other.node());
    return *this;
  }
  /// The Programs and views of either field then use this one.
  Field& operator=(Field&& other) & {  // NOLINT(performance-noexcept-move-constructor)
    if (this->holder_.move_from(other.holder_, [&] { *this = other; }))
      this->handle_ = std::move(other.handle_);
    return *this;
  }

  /// The field read at an offset.
  template <detail::Integer... Offset>
  Expr<Value> operator()(Offset... offsets) const {
    static_assert(sizeof...(Offset) == N, "heddle: a shift takes one offset for each axis");
    return Expr<Value>(*this)(offsets...);
  }
  template <class... Subscript>
    requires(detail::Symbolic<Subscript> || ...)
  Element<Value>&& operator()(const Subscript&... subscripts) const {
    static_assert(sizeof...(Subscript) == 0,
                  "heddle: u(dx, dy) shifts by host integers: for one element write u.at(x, y)");
    return element(subscripts...);
  }

  /// One element, in a kernel written for one work-item. That of a const field is const, so that
  /// no store through a reference to it compiles.
  template <class... Subscript>
  Element<Value>&& at(const Subscript&... subscripts) {
    return element(subscripts...);
  }
  template <class... Subscript>
  // NOLINTNEXTLINE(readability-const-return-type)
  const Expr<Value> at(const Subscript&... subscripts) const {
    return element(subscripts...);
  }
  template <class Subscript>
  Element<Value>&& operator[](const Subscript& i) {
    return element(i);
  }
  template <class Subscript>
  const Expr<Value> operator[](const Subscript& i) const {  // NOLINT(readability-const-return-type)
    return element(i);
  }

 private:
  friend detail::Inside;
  detail::NodeRef node() const { return detail::make_read(this->handle_); }

  template <class... Subscript>
  Element<Value>&& element(const Subscript&... subscripts) const {
    static_assert(sizeof...(Subscript) == N, "heddle: give one subscript an axis: u.at(x, y)");
    return detail::element_of<T>(this->handle_, subscripts...);
  }
};

template <class T>
using Array = Field<T, 1>;

/// Exchanges the contents of two whole fields of one shape, in constant time. Names and boundary
/// rules stay where they are.
template <class T, int N>
void swap(Field<T, N>& a, Field<T, N>& b, detail::Where where = detail::Where::current()) {
  detail::swap_contents(detail::Inside::handle(a), detail::Inside::handle(b), where);
}

}  // namespace heddle

// With the generic std::swap, each Program would follow its values to the other field.
namespace std {  // NOLINT(cert-dcl58-cpp)
using heddle::swap;
}
