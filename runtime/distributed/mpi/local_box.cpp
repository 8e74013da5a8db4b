// A rank's own box of a field.
#include <heddle/mpi.hpp>

#include "elements/fail.hpp"
#include "elements/grid.hpp"
#include "elements/strided_copy.hpp"
#include "runtime/distributed/host_transfers.hpp"

namespace heddle::detail {

mpi::Box<max_rank> local_box(const Named& field) {
  const Box part = held_part(field.leaves.front());
  mpi::Box<max_rank> box;
  for (int axis = 0; axis < max_rank; ++axis) {
    box.low[axis] = part[axis].begin;
    box.high[axis] = part[axis].end;
  }
  return box;
}

void read_local(const Named& field, const HostLayout& layout, void* cells, Where where) {
  const std::int64_t count = local_box(field).size();
  for (std::size_t k = 0; k < field.leaves.size(); ++k) {
    const auto [type, offset] = layout.leaves[k];
    std::vector<std::byte> numbers(count * size_of(type));
    read_held(field.leaves[k], numbers.data(), where);
    if (count == 0) continue;
    copy_strided(type, static_cast<std::byte*>(cells) + offset, layout.bytes, numbers.data(),
                 size_of(type), count);
  }
}

void write_local(const Named& field, const HostLayout& layout, const void* cells,
                 std::int64_t count, Where where) {
  const auto check = [&] {
    if (const std::int64_t owned = local_box(field).size(); count != owned) {
      fail(where, "write_local() was given {} values, but this rank has {} cells of {}", count,
           owned, describe(*field.leaves.front()));
    }
  };
  Ranks* ranks = ranks_of(field.leaves.front());
  ranks != nullptr ? ranks->together("write_local()", check) : check();
  for (std::size_t k = 0; k < field.leaves.size(); ++k) {
    const auto [type, offset] = layout.leaves[k];
    std::vector<std::byte> numbers(count * size_of(type));
    if (count > 0) {
      copy_strided(type, numbers.data(), size_of(type),
                   static_cast<const std::byte*>(cells) + offset, layout.bytes, count);
    }
    write_held(field.leaves[k], numbers.data(), where);
  }
}

}  // namespace heddle::detail
