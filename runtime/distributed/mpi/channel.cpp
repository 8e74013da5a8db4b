#include "channel.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

/// A long message goes in pieces: MPI counts in an int, and each piece shows that bytes are moving.
std::int64_t piece_bytes(const Message& message) {
  constexpr std::int64_t most = 1 << 30;
  return message.is_on_device ? most
                              : std::clamp<std::int64_t>(message.size / 256, 128 << 10, most);
}

bool is_done(MPI_Request& request) {
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

/// Returns false if the message has come after all.
bool cancel(MPI_Request& receipt) {
  MPI_Status status;
  int is_cancelled = 0;
  MPI_Cancel(&receipt);
  MPI_Wait(&receipt, &status);
  MPI_Test_cancelled(&status, &is_cancelled);
  return is_cancelled != 0;
}

}  // namespace

Channel::Channel(MPI_Comm original) {
  for (MPI_Comm* copy : {&calls_, &notices_}) {
    if (MPI_Comm_dup(original, copy) != MPI_SUCCESS) fail("MPI cannot copy the communicator");
    MPI_Comm_set_errhandler(*copy, MPI_ERRORS_ARE_FATAL);
  }
  MPI_Comm_rank(calls_, &rank_);
  MPI_Comm_size(calls_, &count_);
  sent_.resize(count_);
  received_.resize(count_);
  listen();
}

void Channel::start(const Message& message, int tag) {
  const auto& [peer, is_sent, bytes, size, owner, progress, is_on_device] = message;
  if (is_sent) owners_.push_back(owner);
  for (std::int64_t done = 0; done < size; done += piece_bytes(message)) {
    void* const first = static_cast<char*>(bytes) + done;
    const auto length = static_cast<int>(std::min(size - done, piece_bytes(message)));
    if (progress && is_sent) progress(done + length);
    if (progress && !is_sent) arrivals_.push_back({requests_.size(), &message, done + length});
    MPI_Request* const request = &requests_.emplace_back();
    sources_.push_back(is_sent ? -1 : peer);
    ++(is_sent ? sent_ : received_)[peer].messages;
    is_sent ? MPI_Isend(first, length, MPI_BYTE, peer, tag, calls_, request)
            : MPI_Irecv(first, length, MPI_BYTE, peer, tag, calls_, request);
    if (progress && is_sent) test();
  }
}

void Channel::start_passing(std::span<const Message> messages, int tag) {
  // A send may have to wait for its bytes.
  for (const bool sends : {false, true}) {
    for (const Message& message : messages) {
      if (message.is_sent == sends) start(message, tag);
    }
  }
}

void Channel::start_gathering(std::span<const std::byte> own) {
  own_.assign(own.begin(), own.end());
  gathered_.resize(own.size() * count_);
  const auto size = static_cast<int>(own.size());
  sources_.push_back(-1);
  ++gathers_;
  MPI_Iallgather(own_.data(), size, MPI_BYTE, gathered_.data(), size, MPI_BYTE, calls_,
                 &requests_.emplace_back());
}

void Channel::test() {
  if (requests_.empty()) return;
  int done = 0;
  std::vector<int> places(requests_.size());
  MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &done, places.data(),
               MPI_STATUSES_IGNORE);
  while (!arrivals_.empty() && requests_[arrivals_.front().request] == MPI_REQUEST_NULL) {
    const Arrival arrival = arrivals_.front();
    arrivals_.pop_front();
    arrival.message->progress(arrival.end);
  }
}

std::size_t Channel::requests_left() {
  test();
  const std::size_t left = requests_.size() - std::ranges::count(requests_, MPI_REQUEST_NULL);
  if (left == 0) {
    requests_.clear();
    sources_.clear();
    owners_.clear();
  }
  return left;
}

/// MPI can cancel neither a gather nor, in practice, a send.
void Channel::abandon() {
  arrivals_.clear();
  for (std::size_t k = requests_.size(); k-- > 0;) {
    if (sources_[k] >= 0 && requests_[k] != MPI_REQUEST_NULL && cancel(requests_[k]))
      --received_[sources_[k]].messages;
  }
}

void Channel::send(const Notice& notice, int to) {
  while (!outgoing_.empty() && is_done(outgoing_.front().second)) outgoing_.pop_front();
  auto& [copy, request] = outgoing_.emplace_back(notice, MPI_REQUEST_NULL);
  copy.from = rank_;
  ++sent_[to].notices;
  MPI_Isend(&copy, sizeof copy, MPI_BYTE, to, 0, notices_, &request);
}

void Channel::listen() {
  MPI_Irecv(&incoming_, sizeof incoming_, MPI_BYTE, MPI_ANY_SOURCE, 0, notices_, &listening_);
}

std::optional<Notice> Channel::receive() {
  if (!is_done(listening_)) return std::nullopt;
  const Notice notice = incoming_;
  ++received_[notice.from].notices;
  listen();
  return notice;
}

bool Channel::have_all_come() {
  if (!barrier_) MPI_Ibarrier(notices_, &barrier_.emplace());
  return is_done(*barrier_);
}

std::vector<Notice> Channel::drain() {
  std::vector<Notice> notices;
  if (!cancel(listening_)) ++received_[notices.emplace_back(incoming_).from].notices;
  for (Counts& counts : sent_) counts.gathers = gathers_;
  std::vector<Counts> due(count_);
  MPI_Alltoall(sent_.data(), sizeof(Counts), MPI_BYTE, due.data(), sizeof(Counts), MPI_BYTE,
               notices_);
  for (int peer = 0; peer < count_; ++peer) {
    for (Counts& got = received_[peer]; got.notices < due[peer].notices; ++got.notices) {
      MPI_Recv(&notices.emplace_back(), sizeof(Notice), MPI_BYTE, peer, 0, notices_,
               MPI_STATUS_IGNORE);
    }
    for (Counts& got = received_[peer]; got.messages < due[peer].messages; ++got.messages) {
      MPI_Status status;
      int size = 0;
      MPI_Probe(peer, MPI_ANY_TAG, calls_, &status);
      MPI_Get_count(&status, MPI_BYTE, &size);
      std::vector<std::byte> unwanted(size);
      MPI_Recv(unwanted.data(), size, MPI_BYTE, peer, status.MPI_TAG, calls_, MPI_STATUS_IGNORE);
    }
  }
  const auto finish = [&] {
    while (requests_left() > 0) std::this_thread::yield();
  };
  finish();
  // A rank that has given up a gather is one ahead of those that never came to it.
  if (gathers_ < std::ranges::max(due, {}, &Counts::gathers).gathers)
    start_gathering(std::vector(own_));
  finish();
  for (auto& sending : outgoing_) MPI_Wait(&sending.second, MPI_STATUS_IGNORE);
  outgoing_.clear();
  barrier_.reset();
  return notices;
}

std::vector<Notice> Channel::flush() {
  std::vector<Notice> notices = drain();
  listen();
  return notices;
}

void Channel::close() {
  drain();
  MPI_Comm_free(&calls_);
  MPI_Comm_free(&notices_);
}

void Channel::abort() {
  MPI_Abort(calls_, EXIT_FAILURE);
  std::abort();
}

}  // namespace heddle::detail
