#pragma once

#include <heddle/runtime/field.hpp>

namespace heddle {
namespace detail {

class HostCopy;
std::shared_ptr<HostCopy> make_host_copy(const ViewRef& view);
void open_host_copy(HostCopy* copy, bool edits, Callback<void(void*, std::size_t)> visit,
                    Where where);

}  // namespace detail

/// A field's cells as host memory, dense with x fastest. It knows which side has the current values
/// and copies only when the other side needs them. On a CPU, dense cells are not copied at all.
template <detail::Storable T>
class HostView {
 public:
  template <int N>
  explicit HostView(const Field<T, N>& field)
      : handle_(detail::make_host_copy(detail::Inside::handle(field))) {}
  HostView(const HostView&) = default;
  HostView(HostView&&) noexcept = default;
  HostView& operator=(HostView&&) noexcept = default;
  // A struct that is assigned another's values would be left with a view of the other's field.
  HostView& operator=(const HostView&) = delete;

  /// The span is valid until `visit` returns.
  void read(detail::Callback<void(std::span<const T>)> visit,
            detail::Where where = detail::Where::current()) const {
    open<const T>(visit, where);
  }
  /// The field has whatever `visit` leaves in the span.
  void edit(detail::Callback<void(std::span<T>)> visit,
            detail::Where where = detail::Where::current()) {
    open<T>(visit, where);
  }

 private:
  template <class Cell>
  void open(detail::Callback<void(std::span<Cell>)> visit, detail::Where where) const {
    const auto typed = [&](void* cells, std::size_t count) {
      visit(std::span(static_cast<Cell*>(cells), count));
    };
    detail::open_host_copy(handle_.get(), !std::is_const_v<Cell>, typed, where);
  }

  std::shared_ptr<detail::HostCopy> handle_;
};

}  // namespace heddle
