#include "runtime/particles/migration.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "elements/fail.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/particles/records.hpp"

namespace heddle::detail::particles {
namespace {

/// A row of the table has the rank, and then where its box begins and ends along each axis.
constexpr std::int64_t peer_row = 7;

/// Only the first failure of a run is thrown, so that one tells of every loss since.
void add_to_losses(CheckResults& results, std::uint64_t lost) {
  constexpr std::string_view preface = "\nParticles lost in all, for lack of room: ";
  std::optional<Failure> failure = results.take();
  if (!failure) return;
  std::string& message = failure->message;
  if (const std::size_t at = message.rfind(preface); at != std::string::npos) {
    lost += std::stoull(message.substr(at + preface.size()));
    message.resize(at);
  }
  message += fmt::format("{}{}", preface, lost);
  results.hold(std::move(*failure));
}

std::int64_t sum_of(std::span<const std::int64_t> counts) {
  return std::reduce(counts.begin(), counts.end());
}

}  // namespace

Courier::Courier(const ParticleSet& set, Where where) : set_(set) {
  const Space& space = set.space;
  const Ranks& ranks = *set.ranks;
  for (int axis = 0; axis < space.rank(); ++axis) {
    const double cells = (set.radius + space.blur(axis)) / space.axis(axis).spacing();
    reach_[axis] =
        std::llround(std::clamp(std::ceil(cells), 1.0, static_cast<double>(space.cells()[axis])));
  }
  for (int peer = 0; peer < ranks.count; ++peer) {
    if (peer != ranks.rank) peers_.push_back(peer);
  }
  const auto is_near = [&](int peer) {
    return space.are_near(set.boxes[ranks.rank], set.boxes[peer], reach_);
  };
  neighbours_ = std::ranges::stable_partition(peers_, is_near).begin() - peers_.begin();

  std::vector<std::int64_t> table(ranks.count * peer_row);
  for (auto row = table.begin(); const int peer : peers_) {
    *row++ = peer;
    for (const auto [begin, end] : std::span(set.boxes[peer]).first(3)) {
      *row++ = begin;
      *row++ = end;
    }
  }
  boxes_ = set.make_array(Type::i64, std::ssize(table), "boxes", where);
  write_cells(boxes_, table.data(), std::ssize(table), where);
  counts_ = set.make_array(Type::i32, ranks.count, "counts", where);
  ends_ = set.make_array(Type::i64, ranks.count, "ends", where);
}

void Courier::for_each_copy(bool are_ghosts, Callback<void(const Value&, const Value&)> body,
                            Where where) const {
  const Space& space = set_.space;
  const Memory boxes(boxes_);
  const auto takes = [&](const Value& row, const Values& x) {
    Value all = make_constant(Type::boolean, Number(true));
    for (int axis = 0; axis < space.rank(); ++axis) {
      const std::int64_t reach = are_ghosts ? reach_[axis] : 0, cells = space.cells()[axis];
      const Value begin = boxes[row + (1 + 2 * axis)], end = boxes[row + (2 + 2 * axis)];
      Value beyond = space.cell_of(axis, x[axis]).as(Type::i64) + reach - begin;
      if (space.axis(axis).is_periodic)
        beyond = choose(beyond < 0, beyond + cells, choose(beyond < cells, beyond, beyond - cells));
      all = all & (0 <= beyond) & (beyond < end - begin + 2 * reach);
    }
    return all;
  };
  const auto send = [&](const Value& k) {
    const Value i = Memory(set_.lists[0])[k];
    const Values x = set_.position_at(i);
    const Value peers = algorithms::argument(are_ghosts ? neighbours_ : std::ssize(peers_));
    const Variable next(choose(Memory(set_.marks)[i] == static_cast<int>(Mark::removed), peers, 0));
    const auto try_next = [&] {
      const Value row = next.get() * peer_row;
      next.set(next.get() + 1);
      when(takes(row, x), [&] {
        body(i, boxes[row]);
        if (!are_ghosts) next.set(peers);
      });
    };
    while_([&] { return as_condition(next.get() < peers); }, try_next);
  };
  Sweep{set_.device, set_.capacity, where, true}.run([&] { return set_.counter(Counter::leaving); },
                                                     send);
}

void Courier::count_copies(bool are_ghosts, Where where) const {
  const auto count = [&](const Value& /*i*/, const Value& rank) {
    add_atomically(counts_, rank, 1);
  };
  for_each_copy(are_ghosts, count, where);
}

/// In few sizes, since each has kernels of its own.
ViewRef Courier::room_for(std::span<const std::int64_t> counts) const {
  constexpr std::int64_t least_room = 1 << 14;
  const auto room = static_cast<std::int64_t>(
      std::bit_ceil(static_cast<std::uint64_t>(std::max(sum_of(counts), least_room))));
  return make_workspace(set_.device, {Type::u8, RecordForm(set_).bytes}, {&room, 1});
}

Consignment Courier::pack(bool are_ghosts, Where where) const {
  std::vector<std::int32_t> counts(set_.ranks->count);
  read_cells(counts_, counts.data(), where);
  // The ranks will ask for this when they meet, and would then wait for the packing.
  state_of(set_.device).check_results().failure();

  Consignment out{{}, {counts.begin(), counts.end()}};
  out.cells = room_for(out.counts);
  std::vector<std::int64_t> ends(counts.size());
  std::partial_sum(out.counts.begin(), out.counts.end(), ends.begin());
  if (ends.back() == 0) return out;
  write_cells(ends_, ends.data(), std::ssize(ends), where);
  const auto store = [&](const Value& i, const Value& rank) {
    const Value to_come = add_atomically(counts_, rank, -1).as(Type::i64);
    store_record(set_, i, out.cells, Memory(ends_)[rank] - to_come);
  };
  for_each_copy(are_ghosts, store, where);
  return out;
}

void Courier::tell_of_surplus(std::int64_t wanted, bool are_ghosts, Where where) const {
  const std::int64_t surplus = std::max<std::int64_t>(wanted - set_.capacity, 0);
  CheckResults& results = state_of(set_.device).check_results();
  if (surplus > 0) {
    results.failure();  // which came first
    results.hold({located(
        fmt::format("rank {} has no room for {} particles{}: the capacity is {}, so {} are {}",
                    set_.ranks->rank, wanted, are_ghosts ? " with its ghosts" : "", set_.capacity,
                    surplus, are_ghosts ? "missing as neighbours" : "lost"),
        where)});
  }
  const auto own_loss = static_cast<std::uint64_t>(are_ghosts ? 0 : surplus);
  std::uint64_t lost = 0;
  for (const Ranks::Words& words : set_.ranks->gather({own_loss}, {"taking in particles"}))
    lost += words[0];
  if (lost > 0) add_to_losses(results, lost);
}

std::int64_t Courier::trade(const Consignment& out, std::int64_t own, bool are_ghosts,
                            Where where) const {
  Ranks& ranks = *set_.ranks;
  const std::span peers(peers_);
  const auto gets_any = [&](int peer) { return out.counts[peer] > 0; };
  const Ranks::Words words{static_cast<std::uint64_t>(std::ranges::max(out.counts)),
                           std::ranges::any_of(peers.subspan(neighbours_), gets_any)};
  std::int64_t most = 0;
  bool go_far = false;
  for (const Ranks::Words& theirs : ranks.gather(words, {"sending particles"})) {
    most = std::max(most, static_cast<std::int64_t>(theirs[0]));
    go_far = go_far || theirs[1] != 0;
  }
  if (most == 0) return own;

  Consignment in{{}, trade_numbers(ranks, go_far ? peers : peers.first(neighbours_), out.counts)};
  const std::int64_t wanted = own + sum_of(in.counts), held = std::min(wanted, set_.capacity);
  tell_of_surplus(wanted, are_ghosts, where);
  in.cells = room_for(in.counts);
  trade_cells(ranks, out, in, most);
  load_records(set_, in.cells, held - own, own, where);
  return held;
}

void Courier::migrate(Where where) const {
  count_copies(false, where);
  const std::int64_t stayers =
      set_.read_counter(Counter::live, where) - set_.read_counter(Counter::leaving, where);
  const Consignment out = pack(false, where);
  // So the set is sound, even if the other ranks never come.
  set_.close_gaps(where);
  try {
    const std::int64_t count = trade(out, stayers, false, where);
    if (count == stayers) return;
    on_one_item([&] { set_.set_counter(Counter::live, algorithms::argument(count)); }, where);
  } catch (const JointError& error) {
    if (sum_of(out.counts) == 0) throw;
    throw JointError(fmt::format("{}\nParticles lost on their way from rank {}: {}", error.what(),
                                 set_.ranks->rank, sum_of(out.counts)));
  }
}

std::int64_t Courier::fetch_ghosts(Where where) const {
  const auto list = [&](const Value& i) {
    when(~set_.owns(set_.position_at(i), reach_),
         [&] { Memory(set_.lists[0]).store({set_.take_ticket(Counter::leaving)}, i); });
  };
  set_.sweep(where).run([&] { return set_.count(); }, list);
  count_copies(true, where);
  const std::int64_t own = set_.read_counter(Counter::live, where);
  const Consignment out = pack(true, where);
  on_one_item([&] { set_.set_counter(Counter::leaving, 0); }, where);
  return trade(out, own, true, where);
}

}  // namespace heddle::detail::particles
