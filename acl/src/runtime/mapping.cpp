#include "runtime/mapping.hpp"

#include <cstring>

namespace acl::detail {

Mapping::Mapping(std::shared_ptr<Storage> storage)
    : storage_(std::move(storage)),
      bytes_(static_cast<std::size_t>(storage_->size) * bytes_of(storage_->type)) {
  pull();
}

Mapping::~Mapping() {
  try {
    push();
  } catch (const heddle::Error&) {
    // Only a lost device refuses this, and its next use reports that.
  }
}

std::byte* Mapping::element(std::int64_t place) {
  return bytes_.data() + static_cast<std::size_t>(place) * bytes_of(storage_->type);
}

void Mapping::push() {
  if (!unedited_.empty()) {
    std::vector<std::byte> merged(bytes_.size());
    core::read_cells(storage_->view, merged.data(), {});
    const std::size_t size = bytes_of(storage_->type);
    for (std::size_t at = 0; at < bytes_.size(); at += size) {
      if (std::memcmp(&bytes_[at], &unedited_[at], size) != 0)
        std::memcpy(&merged[at], &bytes_[at], size);
    }
    std::ranges::copy(merged, bytes_.begin());
    unedited_ = std::move(merged);
  }
  core::write_cells(storage_->view, bytes_.data(), storage_->size, {});
}

void Mapping::pull() {
  core::read_cells(storage_->view, bytes_.data(), {});
  if (storage_->is_shared || !unedited_.empty()) unedited_ = bytes_;
}

void Mapping::follow(std::shared_ptr<Storage> storage) {
  storage_ = std::move(storage);
  if (!storage_->is_shared || !unedited_.empty()) return;
  push();
  unedited_ = bytes_;
}

}  // namespace acl::detail
