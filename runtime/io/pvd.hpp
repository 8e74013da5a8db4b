// Adds frames to a VTK time series, and loses none of those that it has.
#pragma once

#include <heddle/io/named.hpp>
#include <mutex>

#include "runtime/cache/file_lock.hpp"
#include "runtime/io/pvd_format.hpp"

namespace heddle::detail {

/// What is known of a frame when the user asks for it.
struct FrameRequest {
  FrameRequest(const std::string& series, double time, const FieldList& fields);

  Frame frame;
  std::uint64_t checkpoints_loaded;
};

struct SeriesHistory;

/// While it lasts, no other thread or process adds to the series.
class NewFrame {
 public:
  /// After a restart, it moves the frames that the run will write again to a folder of their own.
  /// Throws if the frame begins another run.
  NewFrame(std::string series, FrameRequest request, std::string_view extension);

  std::string path() const;
  /// Lists the frame, once it is written.
  void commit();

 private:
  Frames replaced_frames() const;

  std::string series_;
  FrameRequest request_;
  SeriesHistory& history_;
  std::lock_guard<std::mutex> lock_;
  FileLock file_lock_;
  Frames frames_;
};

}  // namespace heddle::detail
