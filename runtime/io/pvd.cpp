#include "runtime/io/pvd.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "runtime/io/file.hpp"
#include "runtime/io/xml.hpp"
#include "runtime/program/step_counts.hpp"

namespace heddle::detail {

/// What this process has added to a series.
struct SeriesHistory {
  std::mutex mutex;
  /// For each frame's file, how many checkpoints had been loaded before it.
  std::map<std::string, std::uint64_t> loads_before;
};

namespace {

namespace fs = std::filesystem;

SeriesHistory& history_of(const std::string& series) {
  static std::mutex mutex;
  static auto* const histories = new std::map<fs::path, SeriesHistory>;
  std::error_code ignored;
  const fs::path key = fs::weakly_canonical(fs::absolute(series, ignored), ignored);
  const std::lock_guard lock(mutex);
  return (*histories)[key];
}

bool share_a_field(const Frame& a, const Frame& b) {
  return a.fields.empty() ||
         std::ranges::any_of(a.fields, [&](const auto& name) { return b.fields.contains(name); });
}

bool have_falling_times(const Frames& frames) {
  return frames.size() > 1 && std::ranges::is_sorted(frames, std::greater(), &Frame::time) &&
         frames.back().time < frames.front().time;
}

/// The number that ends a name such as "u_000012", or -1; and what comes before its underscore.
std::pair<std::string, long long> split_number(const fs::path& file) {
  const std::string stem = file.stem();
  const std::size_t last = stem.find_last_not_of("0123456789");
  if (last == std::string::npos || stem[last] != '_' || stem.size() - last > 18) return {stem, -1};
  return {stem.substr(0, last), std::strtoll(&stem[last + 1], nullptr, 10)};
}

/// Moves the frames, with their pieces, to a new folder in which they are a series of their own.
void set_aside(const fs::path& series, const Frames& frames) try {
  const fs::path home = fs::path(series).replace_filename(".");
  fs::path folder;
  for (int number = 1; folder.empty() || fs::exists(folder); ++number)
    folder = home / fmt::format("{}_replaced_{}", series.stem().string(), number);
  fs::create_directory(folder);
  write_series(folder / series.filename(), frames);
  std::set<fs::path> names;
  for (const Frame& frame : frames) names.insert(frame.file);
  std::vector<fs::path> files;
  for (const fs::path& file : fs::directory_iterator(home)) {
    const bool is_piece =
        (file.extension() == ".vti" && names.contains(split_number(file).first + ".pvti")) ||
        (file.extension() == ".vtr" && names.contains(split_number(file).first + ".pvtr"));
    if (is_piece || names.contains(file.filename())) files.push_back(file);
  }
  for (const fs::path& file : files) fs::rename(file, folder / file.filename());
} catch (const fs::filesystem_error& error) {
  cannot_write(series.string(), "its later frames cannot be set aside: {}", error.code().message());
}

}  // namespace

FrameRequest::FrameRequest(const std::string& series, double time, const FieldList& fields)
    : checkpoints_loaded(restore_clock()) {
  if (!std::isfinite(time)) cannot_write(series, "the frame's time is {}", time);
  xml_attribute(fs::path(series).filename().string(), series);  // the index will hold it
  frame.time = time;
  for (const Named& field : fields) frame.fields.insert(field.name);
}

NewFrame::NewFrame(std::string series, FrameRequest request, std::string_view extension)
    : series_(std::move(series)),
      request_(std::move(request)),
      history_(history_of(series_)),
      lock_(history_.mutex),
      file_lock_(series_ + ".appending"),
      frames_(read_series(series_)) {
  if (const Frames replaced = replaced_frames(); !replaced.empty()) {
    set_aside(series_, replaced);
    std::erase_if(frames_, [&](const Frame& each) {
      return std::ranges::find(replaced, each.file, &Frame::file) != replaced.end();
    });
    write_series(series_, frames_);
  }
  Frame& frame = request_.frame;
  long long number = 0;
  std::set<int> parts;
  for (const Frame& each : frames_) {
    number = std::max(number, split_number(each.file).second + 1);
    if (each.time == frame.time) parts.insert(each.part);
  }
  while (parts.contains(frame.part)) ++frame.part;
  frame.file = fmt::format("{}_{:06}.{}", fs::path(series_).stem().string(), number, extension);
}

Frames NewFrame::replaced_frames() const {
  const Frame& frame = request_.frame;
  const auto is_own = [&](const Frame& each) { return history_.loads_before.contains(each.file); };
  const auto is_of_this_run = [&](const Frame& each) {
    return is_own(each) && history_.loads_before.at(each.file) == request_.checkpoints_loaded;
  };
  // Frames of other fields go their own way. A restarted run may have added or dropped some.
  Frames alike, ahead;
  for (const Frame& each : frames_) {
    if (is_of_this_run(each) ? each.fields == frame.fields : share_a_field(each, frame))
      alike.push_back(each);
  }
  const bool falls = have_falling_times(alike);
  for (const Frame& each : alike) {
    if (falls ? each.time <= frame.time : each.time >= frame.time) ahead.push_back(each);
  }
  const bool is_before_all = ahead.size() == alike.size();
  const bool is_new_time = std::ranges::count(ahead, frame.time, &Frame::time) == 0;
  // One run may give its times in any order.
  if (is_new_time && (is_before_all ? std::ranges::all_of(ahead, is_own)
                                    : std::ranges::all_of(ahead, is_of_this_run)))
    return {};
  const bool is_restored =
      request_.checkpoints_loaded > 0 && std::ranges::none_of(ahead, is_of_this_run);
  if (is_before_all && !is_restored) {
    cannot_write(series_,
                 "it holds {} frame{} of '{}' from the time {} on, which a frame at {} would "
                 "replace: for a new run, remove it or choose another name",
                 ahead.size(), ahead.size() == 1 ? "" : "s", *frame.fields.begin(),
                 ahead.front().time, frame.time);
  }
  return ahead;
}

std::string NewFrame::path() const {
  return fs::path(series_).replace_filename(request_.frame.file);
}

void NewFrame::commit() {
  frames_.push_back(request_.frame);
  write_series(series_, frames_);
  history_.loads_before[request_.frame.file] = request_.checkpoints_loaded;
}

}  // namespace heddle::detail
