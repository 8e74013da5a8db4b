#include "runtime/particles/tally.hpp"

#include <algorithm>

#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/distributed/joint_work.hpp"
#include "runtime/distributed/particle_task.hpp"
#include "runtime/distributed/partition.hpp"

namespace heddle::detail::particles {
namespace {

bool holds_cell(const Box& box, const Coordinates& cell) {
  for (int axis = 0; axis < max_rank; ++axis) {
    if (cell[axis] < box[axis].begin || cell[axis] >= box[axis].end) return false;
  }
  return true;
}

std::int64_t place_in(const Box& box, const Coordinates& cell) {
  std::int64_t place = 0;
  for (int axis = max_rank; axis-- > 0;)
    place = place * box[axis].size() + cell[axis] - box[axis].begin;
  return place;
}

}  // namespace

Tally::Tally(const ParticleSet& set, const Staggering& place, std::int64_t planes, Where where)
    : set_(set), rank_(set.ranks != nullptr ? set.ranks->rank : 0), planes_(planes) {
  const Shape shape = shape_at(place);
  owned_ = set.ranks != nullptr ? Partition(shape, *set.ranks).boxes() : Boxes{box_of(shape)};
  for (std::size_t rank = 0; rank < owned_.size(); ++rank)
    held_.push_back(hull(with_margin(set.boxes[rank], shape.rank), owned_[rank]));
  cells_ = cells_in(held_[rank_]);

  const auto array_of = [&](const std::vector<Link>& links, std::int64_t Link::*end) {
    std::vector<std::int64_t> places(links.size());
    std::ranges::transform(links, places.begin(), end);
    ViewRef array = set.make_array(Type::i64, std::ssize(places), "margin", where);
    write_cells(array, places.data(), std::ssize(places), where);
    return array;
  };
  std::vector<std::vector<Link>> outward = links_by_owner(rank_, shape);
  const std::vector<Link> own = std::exchange(outward[rank_], {});
  own_from_ = array_of(own, &Link::from);
  own_to_ = array_of(own, &Link::to);
  if (set.ranks == nullptr) return;

  constexpr Coordinates margin{particle_margin, particle_margin, particle_margin};
  std::vector<Link> sent, received;
  for (int peer = 0; peer < set.ranks->count; ++peer) {
    const Box& box = set.boxes[peer];
    std::vector<Link> inward;
    if (peer != rank_ && set.space.are_near(box, owned(), margin))
      inward = std::move(links_by_owner(peer, shape)[rank_]);
    sent.insert(sent.end(), outward[peer].begin(), outward[peer].end());
    received.insert(received.end(), inward.begin(), inward.end());
    sent_.counts.push_back(std::ssize(outward[peer]));
    received_.counts.push_back(std::ssize(inward));
    const Box reached = with_margin(box, shape.rank);
    most_sent_ = std::max(most_sent_, cells_in(reached) - cells_in(overlap(reached, owned_[peer])));
  }
  sent_.cells = array_of(sent, &Link::from);
  received_.cells = array_of(received, &Link::to);
}

std::vector<std::vector<Tally::Link>> Tally::links_by_owner(int rank, const Shape& shape) const {
  std::vector<std::vector<Link>> links(owned_.size());
  std::size_t owner = 0;
  const auto link = [&](const Coordinates& cell) {
    Coordinates inside = cell;
    for (int axis = 0; axis < shape.rank; ++axis) {
      inside[axis] = set_.space.axis(axis).is_periodic
                         ? floor_mod(cell[axis], shape[axis])
                         : std::clamp<std::int64_t>(cell[axis], 0, shape[axis] - 1);
    }
    const auto has_it = [&](const Box& box) { return holds_cell(box, inside); };
    if (!has_it(owned_[owner])) owner = std::ranges::find_if(owned_, has_it) - owned_.begin();
    links[owner].push_back({place_in(held_[rank], cell), place_in(held_[owner], inside)});
  };
  const Box reached = with_margin(set_.boxes[rank], shape.rank);
  Coordinates cell{};
  for (cell[2] = reached[2].begin; cell[2] < reached[2].end; ++cell[2]) {
    for (cell[1] = reached[1].begin; cell[1] < reached[1].end; ++cell[1]) {
      for (cell[0] = reached[0].begin; cell[0] < reached[0].end; ++cell[0]) {
        if (holds_cell(owned_[rank], cell)) {
          cell[0] = owned_[rank][0].end - 1;
        } else {
          link(cell);
        }
      }
    }
  }
  return links;
}

void Tally::make_copies(std::int64_t copies, Where where) {
  copies_ = copies;
  totals_ = set_.make_array(Type::i64, std::max<std::int64_t>(size() * copies, 1), "totals", where);
}

std::int64_t Tally::stride(int axis) const {
  return axis == 0 ? 1 : stride(axis - 1) * held_[rank_][axis - 1].size();
}

Value Tally::index_of(const Values& cell) const {
  Value index = Value(0).as(Type::i64);
  for (int axis = 0; axis < std::ssize(cell); ++axis)
    index = index + (cell[axis].as(Type::i64) - held_[rank_][axis].begin) * stride(axis);
  return index;
}

void Tally::collect(Where where) const {
  const Memory totals(totals_);
  Sweep{set_.device, copies_ > 1 ? size() : 0, where}.run([&](const Value& i) {
    const Variable sum(totals[i]);
    loop(1, copies_, 1, [&](const Value& copy) { sum.set(sum.get() + totals[copy * size() + i]); });
    totals.store({i}, sum.get());
  });
  Sweep{set_.device, own_from_->shape[0], where}.run([&](const Value& k) {
    const Value from = Memory(own_from_)[k], to = Memory(own_to_)[k];
    for (std::int64_t plane = 0; plane < size(); plane += cells_) {
      const Value total = totals[from + plane];
      when(~(total == 0), [&] { add_atomically(totals, to + plane, total); });
    }
  });
  if (set_.ranks != nullptr) trade_margins(where);
}

void Tally::trade_margins(Where where) const {
  const Memory totals(totals_);
  const auto room_for = [&](const Consignment& places) {
    Consignment room{
        algorithms::workspace(set_.device, Type::i64, places.cells->shape[0] * planes_),
        places.counts};
    for (std::int64_t& count : room.counts) count *= planes_;
    return room;
  };
  // `body` gets where a total lies in the tally, and where it travels.
  const auto for_each_total = [&](const ViewRef& places,
                                  Callback<void(const Value&, const Value&)> body) {
    Sweep{set_.device, places->shape[0], where}.run([&](const Value& k) {
      const Value place = Memory(places)[k];
      for (std::int64_t plane = 0; plane < planes_; ++plane)
        body(place + plane * cells_, k * planes_ + plane);
    });
  };
  const Consignment out = room_for(sent_), in = room_for(received_);
  for_each_total(sent_.cells, [&](const Value& from, const Value& k) {
    Memory(out.cells).store({k}, totals[from]);
  });
  trade_cells(*set_.ranks, out, in, most_sent_ * planes_);
  for_each_total(received_.cells, [&](const Value& to, const Value& k) {
    add_atomically(totals, to, Memory(in.cells)[k]);
  });
}

}  // namespace heddle::detail::particles
