#include "runtime/particles/migration.hpp"

#include <algorithm>
#include <cmath>

#include "elements/fail.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/distributed/joint_work.hpp"
#include "runtime/particles/records.hpp"

namespace heddle::detail::particles {
namespace {

bool reaches(const Space& space, const RecordForm::Head& head, const Coordinates& reach,
             const Box& box) {
  for (int axis = 0; axis < space.rank(); ++axis) {
    const std::int64_t beyond = head.cell[axis] + reach[axis] - box[axis].begin;
    const std::int64_t within =
        space.axis(axis).is_periodic ? floor_mod(beyond, space.cells()[axis]) : beyond;
    if (box[axis].size() == 0 || within < 0 || within >= box[axis].size() + 2 * reach[axis])
      return false;
  }
  return true;
}

/// Sends each listed particle to the other ranks whose boxes lie within so many cells of its own.
/// Returns the records that come.
std::string send_listed(ParticleSet& set, const Coordinates& reach, Where where) {
  Ranks& ranks = *set.ranks;
  const RecordForm form(set);
  const std::string records = download(set, set.read_counter(Counter::leaving, where), true, where);
  std::vector<std::string> parcels(ranks.count);
  for (std::size_t at = 0; at < records.size(); at += form.bytes) {
    const RecordForm::Head head = RecordForm::head_of(&records[at]);
    if (head.mark == static_cast<int>(Mark::removed)) continue;
    for (int peer = 0; peer < ranks.count; ++peer) {
      if (peer != ranks.rank && reaches(set.space, head, reach, set.boxes[peer]))
        parcels[peer].append(records, at, form.bytes);
    }
  }
  return send_for_statement(ranks, parcels);
}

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

/// Stores those that fit behind the rank's own particles, and returns how many there are then.
std::int64_t take_in(ParticleSet& set, std::string_view records, bool are_ghosts, Where where) {
  const std::int64_t bytes = RecordForm(set).bytes, own = set.read_counter(Counter::live, where);
  const std::int64_t wanted = own + std::ssize(records) / bytes;
  const std::int64_t held = std::min(wanted, set.capacity);
  upload(set, records.substr(0, (held - own) * bytes), own, where);
  CheckResults& results = state_of(set.device).check_results();
  if (held < wanted) {
    results.failure();  // which came first
    results.hold({located(
        fmt::format("rank {} has no room for {} particles{}: the capacity is {}, so {} are {}",
                    set.ranks->rank, wanted, are_ghosts ? " with its ghosts" : "", set.capacity,
                    wanted - held, are_ghosts ? "missing as neighbours" : "lost"),
        where)});
  }
  const auto own_loss = static_cast<std::uint64_t>(are_ghosts ? 0 : wanted - held);
  std::uint64_t lost = 0;
  for (const Ranks::Words& words : set.ranks->gather({own_loss}, {"taking in particles"}))
    lost += words[0];
  if (lost > 0) add_to_losses(results, lost);
  return held;
}

}  // namespace

void migrate(ParticleSet& set, Where where) {
  const std::string arrivals = send_listed(set, {}, where);
  set.close_gaps(where);
  const std::int64_t count = take_in(set, arrivals, false, where);
  on_one_item([&] { set.set_counter(Counter::live, algorithms::argument(count)); }, where);
}

std::int64_t fetch_ghosts(ParticleSet& set, Where where) {
  const Space& space = set.space;
  Coordinates reach{};
  for (int axis = 0; axis < space.rank(); ++axis) {
    const double cells = (set.radius + space.blur(axis)) / space.axis(axis).spacing();
    reach[axis] =
        std::llround(std::min(std::ceil(cells), static_cast<double>(space.cells()[axis])));
  }
  const auto list = [&](const Value& i) {
    when(~set.owns(set.position_at(i), reach),
         [&] { Memory(set.lists[0]).store({set.take_ticket(Counter::leaving)}, i); });
  };
  set.sweep(where).run([&] { return set.count(); }, list);
  const std::string ghosts = send_listed(set, reach, where);
  on_one_item([&] { set.set_counter(Counter::leaving, 0); }, where);
  return take_in(set, ghosts, true, where);
}

}  // namespace heddle::detail::particles
