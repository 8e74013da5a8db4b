// The processes that share a distributed device. Each makes the same calls here, in one order.
#pragma once

#include <array>
#include <heddle/elements/operand.hpp>
#include <span>
#include <string>
#include <vector>

namespace heddle::detail {

struct Message {
  int peer = 0;
  bool is_sent = false;  // otherwise it is received
  void* bytes = nullptr;
  std::int64_t size = 0;
};

/// What a rank is doing. Ranks that differ in it have parted ways, and the job is aborted.
struct Purpose {
  const char* what = "";
  std::uint64_t detail = 0;
  /// An error that this rank is about to tell the others of. It goes in the abort's message.
  std::string_view failure = {};
};

class Ranks {
 public:
  using Words = std::array<std::uint64_t, 7>;

  virtual ~Ranks() = default;

  /// Returns when all have gone or come. Those between two ranks match in their order.
  virtual void pass(std::span<const Message> messages, Purpose purpose) = 0;
  /// Every rank's words.
  virtual std::vector<Words> gather(const Words& own, Purpose purpose) = 0;
  [[noreturn]] virtual void abort(const std::string& message) = 0;

  /// For work that needs no other rank: if it throws on any, this throws on all.
  void together(const char* what, Callback<void()> work);
  /// For work in whose middle the others cannot be told of an error.
  void or_abort(Callback<void()> work);
  /// That rank's text.
  std::string broadcast(std::string text, int from, const char* what);

  int rank = 0;
  int count = 1;
  /// Ranks along x, y and z, or 0 to choose.
  std::array<int, 3> along{};
  std::vector<double> weights;
  std::uint64_t fields_made = 0;
  /// How often statements have written a split field. Ranks that differ in it have parted ways.
  std::uint64_t changes = 0;
  /// After MPI_Finalize, when all that needs another rank throws.
  bool is_closed = false;

  // Of the cells that this rank has sent for statements.
  std::int64_t exchanges = 0;
  std::int64_t bytes_sent = 0;
};

/// The same for equal figures in every process.
std::uint64_t fingerprint(std::span<const std::int64_t> figures, std::uint64_t seed = 0);

}  // namespace heddle::detail
