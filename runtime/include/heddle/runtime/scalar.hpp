#pragma once

#include <heddle/runtime/holder.hpp>
#include <iosfwd>

namespace heddle {

/// One value on a device. It can change between runs without a new build.
template <class T>
class Scalar : public detail::Symbol<detail::Loaded<T>> {
  static_assert(detail::Storable<T>, "heddle: a Scalar holds bool, an integer or a floating type");
  using Value = detail::Loaded<T>;

 public:
  explicit Scalar(const Device& device, const detail::Assigned<Value>& value = Value{})
      : handle_(detail::make_scalar(device, detail::type_of<T>)), holder_(handle_) {
    *this = value;
  }
  /// Takes the value of an expression of other scalars.
  template <detail::Symbolic X>
  Scalar(const X& value, detail::Where where = detail::Where::current())
      : Scalar(detail::device_of(detail::node_of(value), where), {value, where}) {}
  /// A new scalar with the same value.
  Scalar(const Scalar& other) : Scalar(other.device(), other) {}
  Scalar(Scalar&&) noexcept = default;
  Scalar(detail::Inside /*key*/, detail::ViewRef view)
      : handle_(std::move(view)), holder_(handle_) {}

  Scalar& operator=(const detail::Assigned<Value>& value) {
    detail::assign(handle_, value.value, value.where);
    return *this;
  }
  template <std::derived_from<Scalar> Same>
  Scalar& operator=(const Same& other) {
    detail::assign(handle_, other.Scalar::node());
    return *this;
  }
  /// The Programs and boundary rules of either scalar then use this one.
  template <std::same_as<Scalar> Same>
  Scalar& operator=(Same&& other) & {
    if (holder_.move_from(other.holder_, [&] { detail::assign(handle_, other.node()); }))
      handle_ = std::move(other.handle_);
    return *this;
  }
  // No temporary binds to this, so an expression is `Assigned`, which knows its line.
  Scalar& operator=(const volatile Scalar&) = delete;

  /// Waits, and returns the value.
  T get(detail::Where where = detail::Where::current()) const {
    T value{};
    detail::read_cells(handle_, &value, where);
    return value;
  }
  template <detail::HostNumber CallGetForTheValueOnTheHost>
    requires(!std::same_as<CallGetForTheValueOnTheHost, bool>)
  operator CallGetForTheValueOnTheHost() && = delete;
  template <class Char, class Traits>
  friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream,
                                                      const Scalar& /*scalar*/) {
    static_assert(std::is_void_v<Char>, "heddle: to print a Scalar, call get() for its value");
    return stream;
  }

  Device device() const { return detail::device_of(handle_); }
  std::string name() const { return detail::name_of(handle_); }
  void set_name(std::string_view name) { detail::set_name(handle_, name); }

 private:
  friend detail::Inside;
  detail::NodeRef node() const { return detail::make_read(handle_); }

  detail::ViewRef handle_;
  detail::Holder holder_;
};

template <class T>
void swap(Scalar<T>& a, Scalar<T>& b, detail::Where where = detail::Where::current()) {
  detail::swap_contents(detail::Inside::handle(a), detail::Inside::handle(b), where);
}

}  // namespace heddle

// With the generic std::swap, each Program would follow its value to the other scalar.
namespace std {  // NOLINT(cert-dcl58-cpp)
using heddle::swap;
}
