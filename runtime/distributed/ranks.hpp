// The processes that share a distributed device. Each makes the same calls here, in one order.
//
// No step waits for the others' checks or compares numbers. Both kinds of news go with each
// `gather`, which comes before anything of a distributed field reaches a host.
#pragma once

#include <array>
#include <functional>
#include <heddle/elements/error.hpp>
#include <map>
#include <memory>

#include "generator/target.hpp"
#include "runtime/distributed/ledger.hpp"

namespace heddle::detail {

class DeviceState;
class Links;
struct Grid;

struct Message {
  int peer = 0;
  bool is_sent = false;  // otherwise it is received
  void* bytes = nullptr;
  std::int64_t size = 0;
  /// MPI cannot take back what is being sent, so the bytes may be needed after an error.
  std::shared_ptr<const void> owner = {};
  /// If set, it is told that so many of the first bytes have come, or are about to go. For those it
  /// may wait.
  std::function<void(std::int64_t)> progress = {};
  bool is_on_device = false;  // on both ranks
};

/// What a rank is doing. Ranks that differ in it have parted ways.
struct Purpose {
  const char* what = "";
  std::uint64_t detail = 0;
  /// An error that this rank is about to tell the others of. It goes in the abort's message.
  std::string_view failure = {};
};

/// The other ranks know of it, or are being told.
class JointError : public Error {
 public:
  using Error::Error;
};

/// Where the value in this rank's copy of a Scalar came from.
struct ScalarSource {
  std::uint64_t digest = 0;
  Where where;
  std::uint64_t changed_at = 0;  // the grid's; after any other change all ranks have one value
};

class Ranks {
 public:
  using Words = std::array<std::uint64_t, 7>;

  virtual ~Ranks() = default;

  /// Returns when all have gone or come. Those between two ranks match in their order. If this rank
  /// `has_just_thrown`, the ranks may start a new epoch instead, and it returns false.
  virtual bool pass(std::span<const Message> messages, Purpose purpose) = 0;
  /// Every rank's words. It throws on all if they have noted different things, and leaves a check
  /// that has failed on any for the next wait of each that has not thrown it.
  std::vector<Words> gather(const Words& own, Purpose purpose);
  [[noreturn]] virtual void abort(const std::string& message) = 0;

  /// For work that needs no other rank: if it throws on any, this throws on all.
  void together(const char* what, Callback<void()> work);
  /// For work in whose middle the others cannot be told of an error.
  void or_abort(Callback<void()> work);
  /// That rank's text.
  std::string broadcast(std::string text, int from, const char* what);

  /// For a user's call that all ranks make, under the device's lock. No wait within it throws a
  /// failed check.
  void call(Where where, Callback<void()> work);
  bool is_in_call() const { return line_.has_value(); }
  /// Something that all ranks must pass alike.
  void note(Ledger::Topic topic, std::uint64_t digest);

  /// Throws the device's failure, or else the last one again, and lets the others know.
  [[noreturn]] void throw_failure();
  /// The same outside a call, if another rank is known to have thrown one that this has not.
  void throw_if_overdue();
  /// Throws on all ranks while any has yet to throw a failure.
  void require_no_failure();
  /// Until it next sends or receives, it is not known whether the handler has skipped calls.
  bool has_just_thrown() const { return has_just_thrown_; }

  std::weak_ptr<DeviceState> device;
  int rank = 0;
  int count = 1;
  /// Ranks along x, y and z, or 0 to choose.
  std::array<int, 3> along{};
  /// The axes that count as split, even if one rank spans them.
  std::array<bool, 3> self_exchange{};
  std::vector<double> weights;
  /// As `common_target` gives it.
  Target target;
  /// Set before any field is made.
  std::shared_ptr<Links> links;
  std::uint64_t fields_made = 0;
  /// How often statements have written a distributed field. Ranks that differ in it have parted
  /// ways.
  std::uint64_t changes = 0;
  /// Halos that were fetched in an earlier one count for nothing.
  std::uint64_t epoch = 0;
  /// After MPI_Finalize, when all that needs another rank throws.
  bool is_closed = false;

  std::map<std::weak_ptr<Grid>, ScalarSource, std::owner_less<>> scalar_sources;
  std::size_t live_scalar_sources = 0;  // when the dead were last dropped

  // Of the cells that this rank has sent for statements.
  std::int64_t exchanges = 0;
  std::int64_t bytes_sent = 0;

 protected:
  struct Report {
    Words words{};
    std::uint64_t thrown = 0;  // failures
    std::uint64_t found = 0;   // one more, if the next wait would throw
    std::array<std::int64_t, 3> order{};
  };

  struct Throw {
    std::uint64_t number = 0;
    std::uint64_t calls = 0;  // that came before it. Others throw it only after one more.
    std::string failure;
  };

  virtual std::vector<Report> gather_reports(const Report& own, Purpose purpose) = 0;
  /// Tells the others without waiting.
  virtual void announce(const Throw& thrown) = 0;
  /// Calls `hear` for what the others have announced.
  virtual void listen() = 0;
  void hear(const Throw& thrown);
  void start_epoch();
  /// The error for the first thing that two ranks have noted differently, if one is found.
  std::string compare_ledgers(bool are_in_step);

  std::optional<Where> line_;  // of the call
  Ledger ledger_;
  Ledger ledger_since_throw_;
  bool has_just_thrown_ = false;

 private:
  void share_failure(std::span<const Report> reports, DeviceState& state);
  void hold_what_is_heard();

  std::uint64_t calls_ = 1;  // of the user's, from the one in which the ranks last met
  std::optional<Throw> heard_;

  // A failure is numbered by how many were thrown before it. Those of one number, which ranks
  // have found independently, count as one.
  std::uint64_t thrown_ = 0;
  std::uint64_t thrown_elsewhere_ = 0;
  std::uint64_t shared_ = 0;  // whose message all ranks have
  bool is_any_unthrown_ = false;
  std::string last_failure_;
};

}  // namespace heddle::detail
