#include "runtime/particles/courier.hpp"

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
/// The particles for a rank are counted in so many lanes, since atomics on one number take turns.
constexpr std::int64_t lanes = 32;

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

Courier::Courier(const ParticleSet& set, Cargo cargo, Where where)
    : set_(set), takes_ghosts_(cargo == Cargo::ghosts) {
  const Space& space = set.space;
  const Ranks& ranks = *set.ranks;
  for (int axis = 0; takes_ghosts_ && axis < space.rank(); ++axis) {
    const double cells = (set.radius + space.blur(axis)) / space.axis(axis).spacing();
    reach_[axis] =
        std::llround(std::min(std::ceil(cells), static_cast<double>(space.cells()[axis])));
  }
  for (int peer = 0; peer < ranks.count; ++peer) {
    if (peer != ranks.rank) peers_.push_back(peer);
  }
  const auto is_near = [&](int peer) {
    return space.are_near(set.boxes[ranks.rank], set.boxes[peer],
                          takes_ghosts_ ? reach_ : Coordinates{1, 1, 1});
  };
  neighbours_ = std::ranges::stable_partition(peers_, is_near).begin() - peers_.begin();

  // Its last row begins with how many to try, so that all ranks have the same kernels.
  std::vector<std::int64_t> table;
  for (const int peer : peers_) {
    table.push_back(peer);
    for (const auto [begin, end] : std::span(set.boxes[peer]).first(3))
      table.insert(table.end(), {begin, end});
  }
  table.push_back(takes_ghosts_ ? neighbours_ : std::ssize(peers_));
  boxes_ = set.make_array(Type::i64, std::ssize(table), "boxes", where);
  write_cells(boxes_, table.data(), std::ssize(table), where);
  counts_ = set.make_array(Type::i32, ranks.count * lanes, "counts", where);
  ends_ = set.make_array(Type::i64, ranks.count * lanes, "ends", where);
  arrivals_ = make_scalar(set.device, Type::i32);
}

void Courier::list_ghosts(Where where) const {
  const auto list = [&](const Value& i) {
    when(~set_.owns(set_.position_at(i), reach_),
         [&] { Memory(set_.lists[0]).store({set_.take_ticket(Counter::leaving)}, i); });
  };
  set_.sweep(where).run([&] { return set_.count(); }, list);
}

void Courier::for_each_copy(Callback<void(const Value&, const Value&)> body, Where where) const {
  const Space& space = set_.space;
  const Memory boxes(boxes_);
  const auto takes = [&](const Value& row, const Values& x) {
    Value all = make_constant(Type::boolean, Number(true));
    for (int axis = 0; axis < space.rank(); ++axis) {
      const std::int64_t reach = reach_[axis], cells = space.cells()[axis];
      const Value begin = boxes[row + (1 + 2 * axis)], end = boxes[row + (2 + 2 * axis)];
      Value beyond = space.cell_of(axis, x[axis]).as(Type::i64) + reach - begin;
      if (space.axis(axis).is_periodic)
        beyond = choose(beyond < 0, beyond + cells, choose(beyond < cells, beyond, beyond - cells));
      all = all & (0 <= beyond) & (beyond < end - begin + 2 * reach);
    }
    return all;
  };
  const auto send = [&](const Value& k) {
    const Value i = Memory(set_.lists[0])[k], peers = boxes[std::ssize(peers_) * peer_row];
    const Values x = set_.position_at(i);
    const Variable next(choose(Memory(set_.marks)[i] == static_cast<int>(Mark::removed), peers, 0));
    const auto try_next = [&] {
      const Value row = next.get() * peer_row;
      next.set(next.get() + 1);
      when(takes(row, x), [&] {
        body(i, boxes[row] * lanes + (k & (lanes - 1)));
        if (!takes_ghosts_) next.set(peers);
      });
    };
    while_([&] { return as_condition(next.get() < peers); }, try_next);
  };
  Sweep{set_.device, set_.capacity, where, true}.run([&] { return set_.counter(Counter::leaving); },
                                                     send);
}

/// Each size has kernels of its own, so a bag changes seldom. Only a flood's is given back.
void Courier::make_room(Bag& bag, std::vector<std::int64_t> counts, Where where) const {
  constexpr std::int64_t least_room = 1 << 14, kept_bytes = 64 << 20;
  const auto wanted = static_cast<std::int64_t>(
      std::bit_ceil(static_cast<std::uint64_t>(std::max(sum_of(counts), least_room))));
  const int bytes = static_cast<int>(RecordForm(set_).bytes);
  const std::int64_t room = bag.records.cells ? bag.records.cells->shape[0] : 0;
  if (room < wanted || (room > 4 * wanted && room * bytes > kept_bytes)) {
    bag = {};
    bag.records.cells = make_field(set_.device, {Type::u8, bytes}, {&wanted, 1}, {}, where);
    set_name(bag.records.cells, "records");
  }
  bag.records.counts = std::move(counts);
}

std::int64_t Courier::pack(Where where) {
  counting_.run(set_.device, [&] {
    if (takes_ghosts_) list_ghosts(where);
    for_each_copy([&](const Value& /*i*/, const Value& lane) { add_atomically(counts_, lane, 1); },
                  where);
  });
  const std::int64_t live = set_.read_counter(Counter::live, where);
  const std::int64_t listed = set_.read_counter(Counter::leaving, where);
  std::vector<std::int32_t> in_lanes(counts_->shape[0]);
  read_cells(counts_, in_lanes.data(), where);
  // The ranks will ask for this when they meet, and would then wait for the packing.
  state_of(set_.device).check_results().failure();

  std::vector<std::int64_t> counts(set_.ranks->count), ends(in_lanes.size());
  for (std::int64_t lane = 0, end = 0; lane < std::ssize(ends); ++lane) {
    counts[lane / lanes] += in_lanes[lane];
    ends[lane] = end += in_lanes[lane];
  }
  make_room(out_, std::move(counts), where);
  if (listed == 0) return live;
  write_cells(ends_, ends.data(), std::ssize(ends), where);
  const auto store = [&](const Value& i, const Value& lane) {
    const Value to_come = add_atomically(counts_, lane, -1).as(Type::i64);
    store_record(set_, i, out_.records.cells, Memory(ends_)[lane] - to_come);
  };
  out_.kernels.run(set_.device, [&] {
    for_each_copy(store, where);
    if (!takes_ghosts_) return set_.close_gaps(where);
    on_one_item([&] { set_.set_counter(Counter::leaving, 0); }, where);
  });
  return takes_ghosts_ ? live : live - listed;
}

void Courier::tell_of_surplus(std::int64_t wanted, Where where) const {
  const std::int64_t surplus = std::max<std::int64_t>(wanted - set_.capacity, 0);
  CheckResults& results = state_of(set_.device).check_results();
  if (surplus > 0) {
    results.failure();  // which came first
    results.hold({located(
        fmt::format("rank {} has no room for {} particles{}: the capacity is {}, so {} are {}",
                    set_.ranks->rank, wanted, takes_ghosts_ ? " with its ghosts" : "",
                    set_.capacity, surplus, takes_ghosts_ ? "missing as neighbours" : "lost"),
        where)});
  }
  const auto own_loss = static_cast<std::uint64_t>(takes_ghosts_ ? 0 : surplus);
  std::uint64_t lost = 0;
  for (const Ranks::Words& words : set_.ranks->gather({own_loss}, {"taking in particles"}))
    lost += words[0];
  if (lost > 0) add_to_losses(results, lost);
}

std::int64_t Courier::trade(std::int64_t own, Where where) {
  Ranks& ranks = *set_.ranks;
  const std::span peers(peers_);
  const std::vector<std::int64_t>& counts = out_.records.counts;
  const auto gets_any = [&](int peer) { return counts[peer] > 0; };
  const Ranks::Words words{static_cast<std::uint64_t>(std::ranges::max(counts)),
                           std::ranges::any_of(peers.subspan(neighbours_), gets_any)};
  std::int64_t most = 0;
  bool go_far = false;
  for (const Ranks::Words& theirs : ranks.gather(words, {"sending particles"})) {
    most = std::max(most, static_cast<std::int64_t>(theirs[0]));
    go_far = go_far || theirs[1] != 0;
  }
  if (most == 0) return 0;

  make_room(in_, trade_numbers(ranks, go_far ? peers : peers.first(neighbours_), counts), where);
  const std::int64_t wanted = own + sum_of(in_.records.counts);
  tell_of_surplus(wanted, where);
  trade_cells(ranks, out_.records, in_.records, most);
  return std::min(wanted, set_.capacity) - own;
}

void Courier::unpack(std::int64_t count, Where where) const {
  assign(arrivals_, make_constant(Type::i32, Number(count)), where);
  if (count == 0) return;
  const auto load = [&](const Value& k) {
    load_record(set_, k + set_.count().as(Type::i64), in_.records.cells, k);
  };
  in_.kernels.run(set_.device, [&] {
    Sweep{set_.device, set_.capacity, where, true}.run([&] { return arrivals(); }, load);
    if (takes_ghosts_) return;
    on_one_item([&] { set_.set_counter(Counter::live, set_.count() + arrivals()); }, where);
  });
}

void Courier::run(Where where) {
  // After this the set is sound, even if the other ranks never come.
  const std::int64_t own = pack(where);
  try {
    unpack(trade(own, where), where);
  } catch (const JointError& error) {
    const std::int64_t sent = sum_of(out_.records.counts);
    if (takes_ghosts_ || sent == 0) throw;
    throw JointError(fmt::format("{}\nParticles lost on their way from rank {}: {}", error.what(),
                                 set_.ranks->rank, sent));
  }
}

}  // namespace heddle::detail::particles
