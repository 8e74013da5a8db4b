// MPI's requests for one distributed device. It counts all that it sends, so that ranks which have
// given up different calls can clear away what is left of them.
#pragma once

#include <mpi.h>

#include <deque>
#include <list>

#include "runtime/distributed/ranks.hpp"

namespace heddle::detail {

/// What a rank tells another apart from their common calls.
struct Notice {
  enum class Kind : std::uint8_t { waiting, parted, thrown, made, given_up, left };
  Kind kind = Kind::waiting;
  int from = 0;
  std::uint64_t calls = 0;   // that the sender has begun
  std::uint64_t figure = 0;  // the history that it waits with, the failure's number, or the call
  std::uint64_t user_calls = 0;  // before a throw
  std::array<char, 3000> text{};
};

class Channel {
 public:
  explicit Channel(MPI_Comm original);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  int rank() const { return rank_; }
  int count() const { return count_; }

  // One of these two is under way at a time. The messages must last until it ends.
  void start_passing(std::span<const Message> messages, int tag);
  /// Every gather has the same size.
  void start_gathering(std::span<const std::byte> own);
  std::size_t requests_left();
  std::span<const std::byte> gathered() const { return gathered_; }
  /// Receives no more of what is under way. Nothing may be started until `flush`.
  void abandon();

  void send(const Notice& notice, int to);
  std::optional<Notice> receive();

  /// Whether every rank has asked this since the last `flush`.
  bool have_all_come();
  /// Every rank calls these together. They leave nothing under way.
  std::vector<Notice> flush();
  void close();

  [[noreturn]] void abort();

 private:
  struct Counts {
    std::uint64_t messages = 0, notices = 0, gathers = 0;
  };

  /// A piece of a message whose progress is wanted.
  struct Arrival {
    std::size_t request = 0;
    const Message* message = nullptr;
    std::int64_t end = 0;
  };

  void start(const Message& message, int tag);
  void test();
  void listen();
  std::vector<Notice> drain();

  MPI_Comm calls_ = MPI_COMM_NULL, notices_ = MPI_COMM_NULL;
  int rank_ = 0, count_ = 1;
  std::vector<Counts> sent_, received_;  // by peer
  std::uint64_t gathers_ = 0;

  std::vector<MPI_Request> requests_;
  std::vector<int> sources_;  // for each request; -1 unless it receives
  std::vector<std::shared_ptr<const void>> owners_;
  std::deque<Arrival> arrivals_;
  std::vector<std::byte> own_, gathered_;

  std::list<std::pair<Notice, MPI_Request>> outgoing_;
  Notice incoming_;
  MPI_Request listening_ = MPI_REQUEST_NULL;
  std::optional<MPI_Request> barrier_;
};

}  // namespace heddle::detail
