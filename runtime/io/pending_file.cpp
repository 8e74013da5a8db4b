#include "runtime/io/pending_file.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/io/cells.hpp"
#include "runtime/io/file.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail {

PendingFile::PendingFile(std::string file, const FieldList& fields, Where line)
    : path_(std::move(file)), where_(line) {
  for (const Named& field : fields) {
    if (field.particles) fail(line, "{}", only_in_checkpoints);
    if (field.leaves.empty()) continue;
    const auto& device = storage_of(*live(field.leaves.front(), line).grid).device;
    // Ranks write at once, and wait for their devices first.
    if (!device->ranks && std::ranges::count(sources_, device, &Source::device) == 0)
      sources_.push_back({device, device->check_results().mark()});
  }
}

void PendingFile::write() {
  const WriteFile work = std::exchange(finish, {});
  at_line(where_, [&] {
    for (const Source& source : sources_) {
      if (const auto failure = source.mark.failure()) {
        failed_ = &source;
        cannot_write(path_, "it comes after a failure: {}", *failure);
      }
    }
    if (work) work();
  });
}

void PendingFile::dismiss_failure() {
  if (failed_ != nullptr) failed_->device->check_results().dismiss(failed_->mark);
}

PendingFileRef pending(const Path& path, const FieldList& fields, Where where,
                       Callback<WriteFile()> begin) {
  require_not_recording("writing a file", where);
  auto file = std::make_shared<PendingFile>(path.text, fields, where);
  at_line(where, [&] { file->finish = begin(); });
  return file;
}

void write_now(const PendingFileRef& file) {
  try {
    file->write();
  } catch (const Error&) {
    file->dismiss_failure();
    throw;
  }
}

void at_line(Where where, Callback<void()> work) {
  try {
    work();
  } catch (const Error& error) {
    // One that names a line, such as that of a statement which failed, keeps it.
    if (std::string_view(error.what()).find(" (at ") != std::string_view::npos) throw;
    fail(where, "{}", error.what());
  }
}

}  // namespace heddle::detail
