// What fields of every compound type do.
#pragma once

#include <heddle/algebra/forms.hpp>
#include <heddle/runtime/holder.hpp>
#include <heddle/runtime/host_array.hpp>
#include <heddle/runtime/regions.hpp>
#include <string>

namespace heddle {

/// Where the numbers of a field's cells lie. It changes speed, never a result.
enum class Storage : std::uint8_t {
  /// Each cell together, as in an array on the host.
  interleaved,
  /// Each component in a grid of its own, which suits sweeps over whole fields.
  by_component
};

namespace detail {

/// Where the numbers of one cell lie on the host.
struct HostLayout {
  struct Leaf {
    Type type;
    std::int64_t offset;
  };
  std::int64_t bytes = 0;
  std::vector<Leaf> leaves;
  bool is_vector = false;
};

/// Takes a struct's members by their offsets, since no reference may bind to those of a packed one.
template <class X>
void add_leaves(HostLayout& layout, std::int64_t start) {
  using Described = Structure<ValueType<X>>;
  const auto add_part = [&]<class T>(std::type_identity<T> /*type*/, std::int64_t offset) {
    add_leaves<T>(layout, start + offset);
  };
  if constexpr (Operand<X>) {
    layout.leaves.push_back({type_of<X>, start});
  } else if constexpr (requires { typename Described::HeddleHost; }) {
    Described::visit_offsets(add_part);
  } else {
    X sample{};
    Described::visit(sample, [&]<class T>(T& part) {
      add_part(std::type_identity<T>{},
               reinterpret_cast<char*>(&part) - reinterpret_cast<char*>(&sample));
    });
  }
}

template <class V>
HostLayout host_layout() {
  HostLayout layout{sizeof(V), {}, VectorLike<V>};
  add_leaves<V>(layout, 0);
  return layout;
}

/// One view for each number of a cell. Like a field, it throws if it has been moved from.
class FieldParts {
 public:
  FieldParts(const Device& device, HostLayout layout, Integers extents, const Boundary& boundary,
             heddle::Storage storage, const Layout& device_layout, Where where,
             const Staggering& place = {});
  /// Of whole cells that have that rule already.
  FieldParts(HostLayout layout, ViewRef cells, const Boundary& boundary, Where where);
  /// Those of a Scalar: new ones, or these.
  FieldParts(HostLayout layout, const Device& device);
  FieldParts(HostLayout layout, std::vector<ViewRef> scalars);

  heddle::Storage storage() const { return storage_; }
  const std::vector<ViewRef>& leaves() const;
  const ViewRef& first() const { return leaves().front(); }
  /// The whole cells, if it has a view of them, and then the leaves.
  std::vector<ViewRef> views() const;
  /// The first leaf of the member that lies at these bytes of a cell on the host.
  std::size_t leaf_within(std::int64_t offset, std::int64_t bytes) const;
  /// The member that starts at leaf `start`.
  FieldParts member(std::size_t start, HostLayout layout) const;
  friend FieldParts mapped(FieldParts parts, ViewMap map);
  FieldParts clone() const;

  std::string name() const;
  void set_name(std::string_view name);
  void set_boundary(int axis, Side side, const Boundary& rule, Where where) const;

  Nodes reads() const;
  Nodes loads(std::span<const NodeRef> subscripts) const;
  void assign(const Nodes& values, Where where) const;
  void move_from(FieldParts& other, Holder& holder, Holder& others_holder);
  void swap_with(const FieldParts& other, Where where) const;

  void read(void* cells, Where where) const;
  void write(const void* cells, std::int64_t count, Where where) const;
  void write_async(std::shared_ptr<const void> cells, std::int64_t count, Where where) const;
  std::vector<StagedPart> read_async(Where where) const;
  /// Throws unless the device holds the cells as the host does.
  const ViewRef& whole_cells(Where where) const;

 private:
  void set_cells(ViewRef cells);
  std::vector<std::byte> gather(std::size_t leaf, const void* cells, std::int64_t count) const;

  HostLayout layout_;
  heddle::Storage storage_;
  std::vector<ViewRef> leaves_;
  /// The whole cells, if the device holds them as the host does.
  ViewRef cells_;
  /// Shared with its views. Only a field stored by component needs one beside its grids' names.
  std::shared_ptr<std::string> name_ = std::make_shared<std::string>();
};

/// The device of the fields and scalars in any of the values.
Device device_of(const Nodes& values, Where where);

/// A view for each number in a cell of a field or Scalar of any type.
template <class X>
std::vector<ViewRef> leaves_of(const X& x) {
  if constexpr (DeviceCompound<X>) {
    return Inside::handle(x).leaves();
  } else {
    return {Inside::handle(x)};
  }
}

}  // namespace detail
}  // namespace heddle
