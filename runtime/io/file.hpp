// Files as bytes. Every error names the file.
#pragma once

#include <bit>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "elements/fail.hpp"

namespace heddle::detail {

static_assert(std::endian::native == std::endian::little, "files are written in the host's order");

template <class... Arguments>
[[noreturn]] void refuse(std::string_view path, fmt::format_string<Arguments...> format,
                         Arguments&&... arguments) {
  fail("cannot read {}: {}", path, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
[[noreturn]] void cannot_write(std::string_view path, fmt::format_string<Arguments...> format,
                               Arguments&&... arguments) {
  fail("cannot write {}: {}", path, fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// A few characters from a file, made safe to print.
std::string excerpt(std::string_view text);
/// For a file that does not start as `format` does. It names a compression that it knows.
[[noreturn]] void refuse_start(std::string_view path, std::string_view format,
                               std::string_view bytes);
/// The text of `errno`.
std::string last_error();

template <class T>
T value_at(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// A file mapped into memory, so that a bad header is found without reading the rest.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  std::string_view bytes() const { return {static_cast<const char*>(data_), size_}; }

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

/// Writes beside `path`, and replaces it at `commit`. Without one, `path` stays as it was.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  /// Joins another process's, whose `share` has given the name. Its `commit` only closes it.
  OutputFile(std::string path, const std::string& shared_name);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void write_at(std::int64_t offset, std::string_view bytes);
  /// Gives it that size, and a name under which others can write to it. A pipe or a device has
  /// none.
  std::string share(std::int64_t size);
  /// Waits for the disk, so that a power cut after `commit` cannot leave a part of the file.
  void sync();
  void commit();

 private:
  void check(bool succeeded) const;

  std::string path_, target_, temporary_;
  int descriptor_ = -1;  // it holds the temporary file's lock
  bool is_regular_ = true;
  std::int64_t position_ = 0;
  std::optional<unsigned> old_mode_;
};

void write_file(const std::string& path, std::string_view bytes);

}  // namespace heddle::detail
