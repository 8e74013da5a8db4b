// A thin layer over HDF5's C interface.
#pragma once

#include <hdf5.h>

#include <heddle/io/named.hpp>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/io/dimensions.hpp"

namespace heddle::detail::hdf5 {

/// What HDF5 reports. It does not name the file.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_failure();

template <class Result>
Result checked(Result result) {
  if (result < 0) throw_failure();
  return result;
}

/// Held during every use of HDF5, which may not be thread-safe, and prints errors unless stopped.
class Access {
 public:
  Access();
  ~Access();

 private:
  std::lock_guard<std::mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// Owns an identifier of any kind.
class Id {
 public:
  explicit Id(hid_t id) : id_(checked(id)) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  ~Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  /// Unlike the destructor, this reports a failure.
  void close() { checked(H5Idec_ref(std::exchange(id_, -1))); }

 private:
  hid_t id_;
};

/// Little-endian, with bool and half as h5py has them.
Id type_for(Type type);
/// That of the cell's numbers; for a struct, a packed record with the members "0", "1" and so on.
Id type_for(const CellForm& form);

Id space_of(const Dimensions& shape);

/// A file built in memory. After a failed write to disk HDF5 cannot close a file, and crashes at
/// exit, so it is kept away from the disk. Room that is allocated and not written takes no memory.
class MemoryFile {
 public:
  /// Datasets are allocated behind `metadata_bytes`.
  explicit MemoryFile(hsize_t metadata_bytes);
  hid_t id() const { return file_; }
  /// Closes the file, and gives it up to the last byte that was written.
  std::string finish();

 private:
  Id create(hsize_t metadata_bytes);

  std::unique_ptr<void, void (*)(void*)> memory_;
  std::size_t size_ = 0;
  Id file_;
};

}  // namespace heddle::detail::hdf5
