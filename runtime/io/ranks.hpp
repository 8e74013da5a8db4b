// Files of fields on a distributed device. Every rank calls each function together, so none of this
// runs on a Writer's thread.
#pragma once

#include <exception>

#include "runtime/distributed/host_transfers.hpp"
#include "runtime/io/cells.hpp"

namespace heddle::detail {

/// Null unless one of them is on a distributed device.
Ranks* ranks_of(const FieldList& fields);

/// Runs `work`. With ranks, it throws on all if it throws on any, as when one cannot see a file.
inline void on_every_rank(Ranks* ranks, const char* what, Callback<void()> work) {
  ranks != nullptr ? ranks->together(what, work) : work();
}

/// This rank's box of `wanted`, as a field of that shape.
Snapshot snapshot_of(const Named& field, const Boxes& wanted, Ranks& ranks, Where where);

/// Visits boxes of at most 16 MiB, and at most one of `shares` equal shares, in the order of a
/// file.
void for_each_slab(const Shape& shape, std::int64_t cell_bytes, int shares,
                   Callback<void(const Box&)> visit);

/// Work on a file that only rank 0 does. After a failure the other ranks go on until `finish`.
class FirstRank {
 public:
  FirstRank(Ranks& ranks, Where where) : ranks_(ranks), where_(where) {
    ranks.require_no_failure();
  }

  void attempt(Callback<void()> work);
  /// Hands rank 0 the field in the order of a file, in boxes no larger than a rank's share.
  void stream(const Named& field, Callback<void(Snapshot&)> take);
  /// Throws on every rank if anything has failed.
  void finish();

 private:
  Ranks& ranks_;
  Where where_;
  std::exception_ptr failure_;
};

}  // namespace heddle::detail
