#pragma once

#include "runtime/io/checkpoint_format.hpp"

namespace heddle::detail::checkpoint {

/// HDF5 lays out the file in memory, and the values go straight to their places on disk.
class FileWriter {
 public:
  FileWriter(const std::string& path, std::int64_t step, const std::vector<Entry>& entries);

  /// The next cells of the entry at that place in the list.
  void append(std::size_t place, std::string_view cells);
  void commit();

 private:
  struct Dataset {
    Entry entry;
    std::int64_t next_offset = 0;
    std::string value = {};  // if it lies in the metadata
    std::uint32_t sum = 0;
  };

  /// The start of the file. Unless `room` is 0, it places the datasets behind that many bytes.
  std::string metadata(std::size_t room);

  std::string path_;
  OutputFile file_;
  std::int64_t step_;
  std::vector<Dataset> datasets_;
  std::size_t room_ = 0;
};

}  // namespace heddle::detail::checkpoint
