// What <heddle/dlpack.hpp> makes of a tensor, so that the library is built without DLPack.
#pragma once

#include <heddle/io/named.hpp>

namespace heddle::detail {

/// Its codes are DLPack's.
struct Tensor {
  struct Place {
    int kind = 0;
    int number = 0;
  };
  struct NumberType {
    std::uint8_t code = 0;
    std::uint8_t bits = 0;
    std::uint16_t lanes = 1;

    bool operator==(const NumberType&) const = default;
  };

  std::shared_ptr<const void> owner;
  std::uint32_t major_version = 1;
  void* data = nullptr;
  Place place;
  NumberType type;
  /// The slowest axis first. Strides count numbers, and a dense tensor need not have them.
  std::vector<std::int64_t> shape, strides;
  bool is_read_only = false;
};

/// Gives a view of whole cells.
ViewRef adopt_tensor(const Device& device, const Tensor& tensor, const CellForm& form,
                     std::int64_t cell_bytes, int rank, bool may_write, const Boundary& boundary,
                     Where where);
Tensor lend_tensor(const Named& field, bool can_mark_read_only, Where where);
Tensor::Place place_of_tensor(const Named& field);
Tensor copied_tensor(const Named& field, Where where);

}  // namespace heddle::detail
