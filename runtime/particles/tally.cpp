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
  foreign_ = links_by_owner(shape);
  const std::vector<Link> own = std::exchange(foreign_[rank_], {});
  own_from_ = array_of(own, &Link::from);
  own_to_ = array_of(own, &Link::to);
  std::vector<Link> all;
  for (const std::vector<Link>& links : foreign_) all.insert(all.end(), links.begin(), links.end());
  foreign_from_ = array_of(all, &Link::from);
}

std::vector<std::vector<Tally::Link>> Tally::links_by_owner(const Shape& shape) const {
  std::vector<std::vector<Link>> links(owned_.size());
  const auto link = [&](const Coordinates& cell) {
    Coordinates inside = cell;
    for (int axis = 0; axis < shape.rank; ++axis) {
      inside[axis] = set_.space.axis(axis).is_periodic
                         ? floor_mod(cell[axis], shape[axis])
                         : std::clamp<std::int64_t>(cell[axis], 0, shape[axis] - 1);
    }
    const auto has_it = [&](const Box& box) { return holds_cell(box, inside); };
    const auto owner = std::ranges::find_if(owned_, has_it) - owned_.begin();
    links[owner].push_back({place_in(held_[rank_], cell), place_in(held_[owner], inside)});
  };
  const Box reached = with_margin(set_.boxes[rank_], shape.rank);
  Coordinates cell{};
  for (cell[2] = reached[2].begin; cell[2] < reached[2].end; ++cell[2]) {
    for (cell[1] = reached[1].begin; cell[1] < reached[1].end; ++cell[1]) {
      for (cell[0] = reached[0].begin; cell[0] < reached[0].end; ++cell[0]) {
        if (holds_cell(owned(), cell)) {
          cell[0] = owned()[0].end - 1;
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

/// A cell travels as its place in its owner's tally, and then its totals.
void Tally::trade_margins(Where where) const {
  const std::int64_t words = planes_ + 1, sent = foreign_from_->shape[0];
  const Memory totals(totals_);
  std::vector<std::int64_t> numbers(sent * words);
  if (sent > 0) {
    const ViewRef packed = algorithms::workspace(set_.device, Type::i64, sent * words);
    Sweep{set_.device, sent, where}.run([&](const Value& k) {
      const Value from = Memory(foreign_from_)[k];
      for (std::int64_t plane = 0; plane < planes_; ++plane)
        Memory(packed).store({k * words + (plane + 1)}, totals[from + plane * cells_]);
    });
    read_cells(packed, numbers.data(), where);
  }
  std::vector<std::string> parcels;
  std::int64_t* next = numbers.data();
  for (const std::vector<Link>& links : foreign_) {
    const char* const first = reinterpret_cast<const char*>(next);
    for (const Link& link : links) *std::exchange(next, next + words) = link.to;
    parcels.emplace_back(first, reinterpret_cast<const char*>(next));
  }

  const std::string come = send_for_statement(*set_.ranks, parcels);
  if (come.empty()) return;
  const auto count = static_cast<std::int64_t>(come.size() / sizeof(std::int64_t));
  const ViewRef received = algorithms::workspace(set_.device, Type::i64, count);
  write_cells(received, come.data(), count, where);
  Sweep{set_.device, count / words, where}.run([&](const Value& k) {
    const Memory cell(received);
    for (std::int64_t plane = 0; plane < planes_; ++plane)
      add_atomically(totals, cell[k * words] + plane * cells_, cell[k * words + (plane + 1)]);
  });
}

}  // namespace heddle::detail::particles
