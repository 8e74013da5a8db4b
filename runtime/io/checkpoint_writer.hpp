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

  // For an entry that does not lie in the metadata, and whose cells others write.
  OutputFile& file() { return file_; }
  std::int64_t size() const;
  std::int64_t start_of(std::size_t place) const { return datasets_[place].start; }
  void set_checksum(std::size_t place, std::uint32_t sum) { datasets_[place].sum = sum; }

 private:
  struct Dataset {
    Entry entry;
    std::int64_t start = 0, appended = 0;
    std::string value = {};  // if it lies in the metadata
    Checksum running = {};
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
