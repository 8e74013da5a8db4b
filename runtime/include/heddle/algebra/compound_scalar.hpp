#pragma once

#include <heddle/algebra/field_parts.hpp>
#include <heddle/runtime/scalar.hpp>

namespace heddle {

/// One vector, matrix, complex number, quaternion or described struct on a device. Its parts are
/// those of `Expr(scalar)`; the rest is as for a Scalar of a number.
template <detail::Compound V>
class Scalar<V> : public detail::ReadsOnUse {
  using Where = detail::Where;

 public:
  using CompoundValue = detail::ValueType<V>;

  explicit Scalar(const Device& device,
                  const detail::AssignedParts<CompoundValue>& value = Expr<CompoundValue>())
      : handle_(detail::host_layout<V>(), device), holder_(handle_.views()) {
    *this = value;
  }
  template <detail::DeviceCompound X>
    requires detail::ConvertsTo<X, CompoundValue>
  Scalar(const X& value, Where where = Where::current())
      : Scalar(detail::device_of(detail::nodes_for<CompoundValue>(value), where), {value, where}) {}
  Scalar(const Scalar& other) : Scalar(other.device(), other) {}
  Scalar(Scalar&&) noexcept = default;
  Scalar(detail::Inside /*key*/, std::vector<detail::ViewRef> leaves)
      : handle_(detail::host_layout<V>(), std::move(leaves)), holder_(handle_.views()) {}

  Scalar& operator=(const detail::AssignedParts<CompoundValue>& value) {
    handle_.assign(value.nodes, value.where);
    return *this;
  }
  template <std::derived_from<Scalar> Same>
  Scalar& operator=(const Same& other) {
    handle_.assign(other.handle_.reads(), {});
    return *this;
  }
  template <std::same_as<Scalar> Same>
  Scalar& operator=(Same&& other) & {
    handle_.move_from(other.handle_, holder_, other.holder_);
    return *this;
  }
  Scalar& operator=(const volatile Scalar&) = delete;

  V get(Where where = Where::current()) const {
    V value{};
    handle_.read(&value, where);
    return value;
  }

  Device device() const { return detail::device_of(handle_.first()); }
  std::string name() const { return handle_.name(); }
  void set_name(std::string_view name) { handle_.set_name(name); }

 private:
  friend detail::Inside;

  detail::FieldParts handle_;
  detail::Holder holder_;
};

template <detail::Compound V>
void swap(Scalar<V>& a, Scalar<V>& b, detail::Where where = detail::Where::current()) {
  detail::Inside::handle(a).swap_with(detail::Inside::handle(b), where);
}

}  // namespace heddle

namespace std {  // NOLINT(cert-dcl58-cpp)
using heddle::swap;
}
