// One file, in which each rank writes its own cells. Every rank calls each function together, and
// all throw if any fails.
#pragma once

#include "runtime/io/file.hpp"
#include "runtime/io/ranks.hpp"
#include "runtime/io/runs.hpp"

namespace heddle::detail {

class SharedFile {
 public:
  /// Rank 0 has `made` it, and says how long it will be. That of the others is null.
  SharedFile(Ranks& ranks, const std::string& path, OutputFile* made, std::int64_t size,
             Where where);

  /// Rank 0 says where the field starts. `visit` sees this rank's runs, in their order.
  void write(const Named& field, std::int64_t start, VisitRun visit);
  /// The other ranks close it, so that rank 0 may commit.
  void leave(bool waits_for_disk);

 private:
  /// For each rank, the slabs of the cells that it writes.
  std::vector<std::vector<Box>> slabs_of(const Named& field) const;

  Ranks& ranks_;
  Where where_;
  OutputFile* file_;
  std::optional<OutputFile> joined_;
  bool is_shared_ = false;  // otherwise it is a pipe or a device, which rank 0 writes alone
};

}  // namespace heddle::detail
