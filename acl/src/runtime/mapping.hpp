#pragma once

#include "runtime/storage.hpp"

namespace acl::detail {

/// The host's copy of a mapped array, which goes back when the last pointer to it does.
class Mapping {
 public:
  explicit Mapping(std::shared_ptr<Storage> storage);
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  std::byte* element(std::int64_t place);
  void push();
  void pull();
  /// The values have been swapped into that storage.
  void follow(std::shared_ptr<Storage> storage);

 private:
  std::shared_ptr<Storage> storage_;
  std::vector<std::byte> bytes_;
  /// What the device last had, if Heddle's side may write there too. Only what differs from this
  /// is the host's own.
  std::vector<std::byte> unedited_;
};

}  // namespace acl::detail
