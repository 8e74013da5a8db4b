#pragma once

#include <heddle/algebra/field_parts.hpp>
#include <heddle/runtime/field.hpp>

namespace heddle {

/// A field whose cells are vectors, matrices, complex numbers, quaternions or described structs.
template <detail::Compound V, int N>
class Field<V, N> : public detail::ReadsOnUse, public detail::Regions<V, N> {
  static_assert(N >= 1 && N <= detail::max_rank, "heddle: a Field has 1 to 4 axes");
  using Where = detail::Where;
  static constexpr Storage usual_storage = N == 1 ? Storage::interleaved : Storage::by_component;

 public:
  using value_type = V;  // NOLINT(readability-identifier-naming)
  using CompoundValue = detail::ValueType<V>;

  Field(const Device& device, const detail::PerAxis<N>& shape, const Boundary& boundary = {},
        Storage storage = usual_storage, const Layout& layout = {}, Where where = Where::current())
      : handle_(device, detail::host_layout<V>(), shape, boundary, storage, layout, where),
        holder_(handle_.views()) {}

  /// In a Domain it is stored by component.
  Field(const Device& device, const Location<N>& place, const Boundary& boundary = {},
        const Layout& layout = {}, Where where = Where::current())
      : handle_(device, detail::host_layout<V>(), place.shape(), boundary, Storage::by_component,
                layout, where, detail::Inside::handle(place)),
        holder_(handle_.views()) {}

  /// An `Array` with these values.
  template <std::same_as<std::vector<V>> Values>
    requires(N == 1)
  Field(const Device& device, const Values& values, const Boundary& boundary = {},
        Storage storage = usual_storage, const Layout& layout = {}, Where where = Where::current())
      : Field(device, values.size(), boundary, storage, layout, where) {
    write(values, where);
  }

  Field(detail::Inside /*key*/, detail::FieldParts parts)
      : handle_(std::move(parts)), holder_(handle_.views()) {}
  Field(Field&&) noexcept = default;
  Field(const Field&, detail::TakeAReferenceOrCallClone = {}) = delete;

  /// Takes every component's value before any changes.
  Field& operator=(const detail::AssignedParts<CompoundValue>& value) {
    handle_.assign(value.nodes, value.where);
    return *this;
  }
  Field& operator=(const Field& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    handle_.assign(other.handle_.reads(), {});
    return *this;
  }
  Field& operator=(Field&& other) & {  // NOLINT(performance-noexcept-move-constructor)
    handle_.move_from(other.handle_, holder_, other.holder_);
    return *this;
  }

  /// A vector's component or a matrix's row, as a field that shares this one's memory.
  auto component(std::int64_t k) const
    requires requires { detail::Structure<V>::count; }
  {
    using Structure = detail::Structure<V>;
    const std::size_t leaves_each = handle_.leaves().size() / Structure::count;
    return part<typename Structure::StoredPart>(detail::checked_component(k, Structure::count) *
                                                leaves_each);
  }
  /// A member, as in `u.member(&Particle::mass)`, as a field that shares this one's memory.
  template <class Member>
  auto member(Member V::*pointer) const {
    V sample{};
    const auto offset =
        reinterpret_cast<char*>(&(sample.*pointer)) - reinterpret_cast<char*>(&sample);
    return part<detail::StoredType<Member>>(handle_.leaf_within(offset, sizeof(Member)));
  }
  Storage storage() const { return handle_.storage(); }

  // The rest is as for a field of numbers.

  template <detail::Integer... Offset>
  Expr<CompoundValue> operator()(Offset... offsets) const {
    static_assert(sizeof...(Offset) == N, "heddle: a shift takes one offset for each axis");
    return Expr<CompoundValue>(*this)(offsets...);
  }

  template <class... Subscript>
  Element<CompoundValue>&& at(const Subscript&... subscripts) {
    auto& element =
        detail::make_kept<Element<CompoundValue>>(detail::Inside{}, loads(subscripts...));
    detail::visit_leaves(element, [](auto& leaf) { give_place(detail::Inside{}, leaf); });
    return std::move(element);
  }
  template <class... Subscript>
  // NOLINTNEXTLINE(readability-const-return-type)
  const Expr<CompoundValue> at(const Subscript&... subscripts) const {
    return {detail::Inside{}, loads(subscripts...)};
  }
  template <class Subscript>
  Element<CompoundValue>&& operator[](const Subscript& i) {
    return at(i);
  }
  template <class Subscript>
  // NOLINTNEXTLINE(readability-const-return-type)
  const Expr<CompoundValue> operator[](const Subscript& i) const {
    return at(i);
  }

  Device device() const { return detail::device_of(handle_.first()); }
  std::array<std::int64_t, N> shape() const {
    return detail::Inside::make<Field<std::uint8_t, N>>(handle_.first()).shape();
  }
  std::int64_t size() const { return detail::cell_count(handle_.first()); }
  Index index(int axis) const {
    return {detail::Inside{}, detail::make_coordinate(handle_.first(), axis)};
  }

  std::string name() const { return handle_.name(); }
  void set_name(std::string_view name) { handle_.set_name(name); }

  void set_boundary(int axis, Side side, const Boundary& rule, Where where = Where::current()) {
    handle_.set_boundary(axis, side, rule, where);
  }
  void set_boundary(const Boundary& rule, Where where = Where::current()) {
    for (int face = 0; face < 2 * N; ++face) {
      if (detail::takes_rules(handle_.first(), face / 2))
        set_boundary(face / 2, Side(face % 2), rule, where);
    }
  }

  LayoutInfo layout() const { return detail::layout_of(handle_.first()); }
  Field clone() const { return {detail::Inside{}, handle_.clone()}; }
  void reset(const Field& other, Where where = Where::current()) {
    holder_.reset(detail::Holder(other.handle_.views()), where);
    handle_ = other.handle_;
  }

  std::vector<V> read(Where where = Where::current()) const {
    const auto fill = [&](void* cells) { handle_.read(cells, where); };
    return detail::filled_vector<V>(size(), fill, where);
  }
  void write(const std::vector<V>& values, Where where = Where::current()) {
    handle_.write(values.data(), std::ssize(values), where);
  }
  void write_async(std::vector<V> values, Where where = Where::current()) {
    const auto cells = std::make_shared<std::vector<V>>(std::move(values));
    handle_.write_async({cells, cells->data()}, std::ssize(*cells), where);
  }
  Pending<V> read_async(Where where = Where::current()) const {
    return {detail::Inside{}, handle_.read_async(where)};
  }
  /// These two need `Storage::interleaved`.
  void write_async(const HostArray<V>& values, Where where = Where::current()) {
    detail::upload(handle_.whole_cells(where), detail::Inside::handle(values), where);
  }
  void read_async(HostArray<V>& values, Where where = Where::current()) const {
    detail::download(handle_.whole_cells(where), detail::Inside::handle(values), where);
  }

 private:
  friend detail::Inside;

  template <class Part>
  Field<Part, N> part(std::size_t start) const {
    if constexpr (detail::Compound<Part>) {
      return {detail::Inside{}, handle_.member(start, detail::host_layout<Part>())};
    } else {
      return {detail::Inside{}, handle_.leaves()[start]};
    }
  }

  template <class... Subscript>
  detail::Nodes loads(const Subscript&... subscripts) const {
    static_assert(sizeof...(Subscript) == N,
                  "heddle: give one subscript an axis: u.at(x, y); a component is u.component(k)");
    return handle_.loads(std::array{detail::index_node(subscripts)...});
  }

  detail::FieldParts handle_;
  detail::Holder holder_;
};

/// Both fields have one shape and one storage.
template <detail::Compound V, int N>
void swap(Field<V, N>& a, Field<V, N>& b, detail::Where where = detail::Where::current()) {
  detail::Inside::handle(a).swap_with(detail::Inside::handle(b), where);
}

}  // namespace heddle

namespace std {  // NOLINT(cert-dcl58-cpp)
using heddle::swap;
}
