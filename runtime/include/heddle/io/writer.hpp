#pragma once

#include <heddle/io/checkpoint.hpp>
#include <heddle/io/npy.hpp>
#include <heddle/io/png.hpp>
#include <heddle/io/vtk.hpp>

namespace heddle {

/// Writes files on a thread of its own, in order, while the device goes on computing. Each call
/// takes the values as they are at that point of the device's queue. A failure, of a file or on the
/// device, drops the files queued behind it, and is thrown by a later call, by `wait()` or by the
/// destructor.
class Writer {
  using Path = detail::Path;
  using Where = detail::Where;

 public:
  /// A call waits while `backlog` files are unwritten, which bounds the memory that they hold.
  explicit Writer(int backlog = 4);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  /// Waits for every file. It does not throw while another exception is under way.
  ~Writer() noexcept(false);

  void save_npy(const Path& path, const detail::Named& field, Where where = Where::current()) {
    add([&] { return detail::pending_npy(path, field, where); });
  }
  void save_vti(const Path& path, const FieldList& fields, const Geometry& geometry = {},
                Where where = Where::current()) {
    add([&] { return detail::pending_vtk(path, {}, fields, geometry, where); });
  }
  void save_vtr(const Path& path, const FieldList& fields, Where where = Where::current()) {
    add([&] { return detail::pending_vtr(path, fields, where); });
  }
  void append_pvd(const Path& path, double time, const FieldList& fields,
                  const Geometry& geometry = {}, Where where = Where::current()) {
    add([&] { return detail::pending_vtk(path, time, fields, geometry, where); });
  }
  void save_png(const Path& path, const detail::Named& field, const Picture& picture = {},
                Where where = Where::current()) {
    add([&] { return detail::pending_png(path, field, picture, where); });
  }
  void save_checkpoint(const Path& path, std::int64_t step, const FieldList& state,
                       Where where = Where::current()) {
    add([&] { return detail::pending_checkpoint(path, step, state, where); });
  }

  /// Returns when every file is written.
  void wait();

 private:
  void add(detail::Callback<detail::PendingFileRef()> begin);

  class Queue;
  std::unique_ptr<Queue> queue_;
};

}  // namespace heddle
