// What every function that writes a file shares.
#pragma once

#include <functional>
#include <heddle/io/named.hpp>

#include "runtime/device/check_results.hpp"

namespace heddle::detail {

/// Finishes a file, on any thread. It is empty for one that is written already.
using WriteFile = std::function<void()>;

struct PendingFile {
  PendingFile(std::string file, const FieldList& fields, Where line);

  /// Throws, and writes nothing, if a device had failed before the file was asked for.
  void write();
  /// Call when passing on what `write` threw, so that the device does not throw it again.
  void dismiss_failure();

  WriteFile finish;

 private:
  struct Source {
    std::shared_ptr<DeviceState> device;
    CheckResults::Mark mark;
  };

  std::string path_;
  Where where_;
  std::vector<Source> sources_;
  const Source* failed_ = nullptr;
};

/// `begin` checks the arguments and asks the devices for the values.
PendingFileRef pending(const Path& path, const FieldList& fields, Where where,
                       Callback<WriteFile()> begin);

/// Adds the user's line to an Error of `work`.
void at_line(Where where, Callback<void()> work);

}  // namespace heddle::detail
