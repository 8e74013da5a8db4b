// One element of an array, in a kernel written for one work-item.
#pragma once

#include <heddle/elements/expr.hpp>
#include <memory>

namespace heddle {
namespace detail {

struct View;     // a field, a box of one, or a Scalar
struct Scratch;  // memory that belongs to a kernel
using ViewRef = std::shared_ptr<const View>;
using ScratchRef = std::shared_ptr<const Scratch>;

/// Both record a load here and now. Subscripts have type i64.
NodeRef record_load(const ViewRef& view, std::span<const NodeRef> subscripts);
NodeRef record_load(const ScratchRef& scratch, std::span<const NodeRef> subscripts);
/// Records a store to the place that `load` reads.
void record_store(const NodeRef& load, NodeRef value, Where where = {});

enum class ScratchKind : std::uint8_t { variable, private_array, local_array, table };
ScratchRef declare_scratch(ScratchKind kind, Type stored, std::int64_t size, Where where);
/// `values` are laid out as an array of `stored` is on the host.
ScratchRef make_table(Type stored, std::span<const std::byte> values);

}  // namespace detail

/// What `a[i]` gives. Assigning to the temporary stores; a named copy of it is only a value.
template <class T>
class Element : public Expr<T> {
 public:
  Element(detail::Inside key, const detail::NodeRef& load) : Expr<T>(key, load), handle_(load) {}
  Element(const Element&) = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)
  void operator=(const detail::Assigned<T>& value) && {
    detail::record_store(handle_, value.value, value.where);
  }
  Element& operator=(const detail::Assigned<T>& value) & {
    Expr<T>::operator=(value);
    return *this;
  }
  Element& operator=(const Element& other) & {
    Expr<T>::operator=(other);
    return *this;
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

 private:
  friend detail::Inside;
  detail::NodeRef handle_;
};

namespace detail {

template <class Stored, class Memory, class... Subscript>
Element<Loaded<Stored>> element_of(const Memory& memory, const Subscript&... subscripts) {
  const std::array<NodeRef, sizeof...(Subscript)> nodes{index_node(subscripts)...};
  return {Inside{}, record_load(memory, nodes)};
}

}  // namespace detail
}  // namespace heddle
