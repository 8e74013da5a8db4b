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

Place* make_place(const NodeRef& load);
void keep_until_kernel_ends(std::shared_ptr<void> object);

/// An object that outlives the statement, so that a reference to it can be told from a copy.
template <class X, class... Arguments>
X& make_kept(Arguments&&... arguments) {
  const auto object = std::make_shared<X>(std::forward<Arguments>(arguments)...);
  keep_until_kernel_ends(object);
  return *object;
}

enum class ScratchKind : std::uint8_t { variable, private_array, local_array, table };
ScratchRef declare_scratch(ScratchKind kind, Type stored, std::int64_t size, Where where);
/// `values` are laid out as an array of `stored` is on the host.
ScratchRef make_table(Type stored, std::span<const std::byte> values);

}  // namespace detail

/// What `a[i]` gives. Assigning to it, or to a reference to it, stores; a named copy is a value.
template <class T>
class Element : public Expr<T> {
 public:
  Element(detail::Inside key, const detail::NodeRef& load) : Expr<T>(key, load), handle_(load) {}
  Element(const Element&) = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)
  void operator=(const detail::Assigned<T>& value) && {
    if (this->place_ != nullptr)
      return detail::write_place(*this->place_, value.value, value.where);
    detail::record_store(handle_, value.value, value.where);
  }
  Element& operator=(const detail::Assigned<T>& value) & {
    if (this->place_ != nullptr) {
      std::move(*this) = value;
    } else {
      Expr<T>::operator=(value);
    }
    return *this;
  }
  Element& operator=(const Element& other) & {
    Expr<T>::operator=(other);
    return *this;
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

 private:
  friend detail::Inside;
  friend void give_place(detail::Inside /*key*/, Element& kept) {
    kept.place_ = detail::make_place(kept.handle_);
  }
  friend bool has_place(detail::Inside /*key*/, const Element& element) {
    return element.place_ != nullptr;
  }

  detail::NodeRef handle_;
};

namespace detail {

template <class Stored, class Memory, class... Subscript>
Element<Loaded<Stored>>&& element_of(const Memory& memory, const Subscript&... subscripts) {
  const std::array<NodeRef, sizeof...(Subscript)> nodes{index_node(subscripts)...};
  auto& element = make_kept<Element<Loaded<Stored>>>(Inside{}, record_load(memory, nodes));
  give_place(Inside{}, element);
  return std::move(element);
}

}  // namespace detail
}  // namespace heddle
