// Arrays that live inside a kernel written for one work-item.
#pragma once

#include <heddle/elements/element.hpp>
#include <initializer_list>
#include <iterator>

namespace heddle {
namespace detail {

template <Storable T, ScratchKind Kind>
class KernelArray {
 public:
  explicit KernelArray(std::int64_t size, Where where = Where::current())
      : handle_(declare_scratch(Kind, type_of<T>, size, where)), size_(size) {}
  KernelArray(KernelArray&&) noexcept = default;

  std::int64_t size() const { return size_; }

  template <class Subscript>
  Element<Loaded<T>>&& operator[](const Subscript& i) {
    return element_of<T>(handle_, i);
  }
  template <class Subscript>
  // NOLINTNEXTLINE(readability-const-return-type)
  const Expr<Loaded<T>> operator[](const Subscript& i) const {
    return element_of<T>(handle_, i);
  }

 private:
  friend Inside;
  ScratchRef handle_;
  std::int64_t size_;
};

/// Sees the number as the user wrote it, before C++ would convert it in silence.
template <Storable T>
struct TableEntry {
  TableEntry(T value) : value(value) {}
  template <HostNumber X>
  TableEntry(X number, Where where = Where::current()) {
    check_baked(type_of<T>, Number(number), where);
    value = static_cast<T>(number);
  }

  T value;
};

void record_barrier(Where where);

}  // namespace detail

/// An array that the work-items of a group share. It starts with unspecified values.
template <class T>
class LocalArray : public detail::KernelArray<T, detail::ScratchKind::local_array> {
 public:
  using detail::KernelArray<T, detail::ScratchKind::local_array>::KernelArray;
};

/// An array of one work-item, which may be indexed by a device value. It starts at zero.
template <class T>
class PrivateArray : public detail::KernelArray<T, detail::ScratchKind::private_array> {
 public:
  using detail::KernelArray<T, detail::ScratchKind::private_array>::KernelArray;
};

/// Host values that become part of the kernel's text. It may be made outside a kernel.
template <detail::Storable T>
class Table {
 public:
  explicit Table(std::span<const T> values)
      : handle_(detail::make_table(detail::type_of<T>, std::as_bytes(values))),
        size_(std::ssize(values)) {}
  Table(std::initializer_list<detail::TableEntry<T>> values)
      : handle_(detail::make_table(detail::type_of<T>, std::as_bytes(std::span(values)))),
        size_(std::ssize(values)) {}

  std::int64_t size() const { return size_; }

  template <class Subscript>
  // NOLINTNEXTLINE(readability-const-return-type)
  const Expr<detail::Loaded<T>> operator[](const Subscript& i) const {
    return detail::element_of<T>(handle_, i);
  }

 private:
  detail::ScratchRef handle_;
  std::int64_t size_;
};

template <detail::Storable T>
Table(std::initializer_list<T>) -> Table<T>;

/// Waits for every item of the group, and makes their stores visible to each other.
inline void barrier(detail::Where where = detail::Where::current()) {
  detail::record_barrier(where);
}

}  // namespace heddle
