#include "runtime/particles/plain_copy.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "elements/strided_copy.hpp"
#include "runtime/distributed/host_transfers.hpp"
#include "runtime/distributed/joint_work.hpp"
#include "runtime/distributed/partition.hpp"
#include "runtime/particles/records.hpp"
#include "runtime/particles/statements.hpp"

namespace heddle::detail::particles {
namespace {

std::int64_t number_in(const ViewRef& scalar, Where where) {
  std::int64_t number = 0;
  read_cells(scalar, &number, where);
  return number;
}

/// Which rows of an array of that length each rank holds.
Boxes rows_of(const Ranks& ranks, std::int64_t count) {
  return Partition(Shape{1, {count, 1, 1, 1}}, ranks).boxes();
}

/// Whatever the ranks' weights. So no share is more than the most particles that a rank owns.
Boxes even_rows(const Ranks& ranks, std::int64_t count) {
  Boxes rows(ranks.count);
  for (int rank = 0; rank < ranks.count; ++rank)
    rows[rank][0] = {count * rank / ranks.count, count * (rank + 1) / ranks.count};
  return rows;
}

void make_arrays(PlainCopy& copy, const ParticleSet& set, std::int64_t count, Where where) {
  for (const ViewRef& array : set.arrays) {
    const Type type = array->placement.type;
    copy.members.push_back(make_field(set.device, {type, size_of(type)}, {&count, 1}, {}, where));
  }
  copy.ids = copy.members.back();
  copy.members.pop_back();
}

const ViewRef& array_at(const PlainCopy& copy, std::size_t k) {
  return k < copy.members.size() ? copy.members[k] : copy.ids;
}

/// Takes the ranks' records as one list. Returns this rank's rows of it, and its length.
std::pair<std::string, std::int64_t> deal_out(const ParticleSet& set, std::string records,
                                              Boxes (*rows_for)(const Ranks&, std::int64_t)) {
  const std::int64_t bytes = RecordForm(set).bytes;
  const std::int64_t own = std::ssize(records) / bytes;
  if (set.ranks == nullptr) return {std::move(records), own};
  std::int64_t before = 0, count = 0;
  const auto all = set.ranks->gather({static_cast<std::uint64_t>(own)}, {"dealing out particles"});
  for (int rank = 0; rank < set.ranks->count; ++rank) {
    if (rank == set.ranks->rank) before = count;
    count += static_cast<std::int64_t>(all[rank][0]);
  }
  std::vector<std::string_view> parcels;
  for (const Box& box : rows_for(*set.ranks, count)) {
    const Interval rows = overlap(moved(box[0], -before), {0, own});
    parcels.push_back(
        rows.size() > 0 ? std::string_view(records).substr(rows.begin * bytes, rows.size() * bytes)
                        : std::string_view());
  }
  return {deliver(*set.ranks, parcels), count};
}

}  // namespace

PlainCopy empty_copy(const ParticleSet& set) {
  return {{}, {}, make_scalar(set.device, Type::i64), make_scalar(set.device, Type::i64)};
}

PlainCopy copy_out(ParticleSet& set, Where where) {
  const RecordForm form(set);
  std::string rows;
  std::int64_t count = 0;
  const auto fetch = [&] {
    const std::string own = download(set, where);
    std::string sorted;
    for (const char* record : form.by_id(own)) sorted.append(record, form.bytes);
    std::tie(rows, count) = deal_out(set, std::move(sorted), rows_of);
  };
  with_own_arrays(set, "writing a file", fetch, where);

  PlainCopy copy = empty_copy(set);
  assign(copy.count, algorithms::argument(count).node(), where);
  assign(copy.next_id, make_read(set.next_id), where);
  make_arrays(copy, set, count, where);
  const std::int64_t held = std::ssize(rows) / form.bytes;
  for (std::size_t k = 0; k < set.arrays.size(); ++k) {
    const Type type = set.arrays[k]->placement.type;
    std::vector<std::byte> numbers(held * size_of(type));
    if (held > 0)
      copy_strided(type, numbers.data(), size_of(type),
                   reinterpret_cast<std::byte*>(&rows[form.offsets[k]]), form.bytes, held);
    write_held(array_at(copy, k), numbers.data(), where);
  }
  return copy;
}

void make_room(PlainCopy& copy, const ParticleSet& set, Where where) {
  const std::int64_t count = number_in(copy.count, where);
  if (count < 0 || count > set.capacity * std::ssize(set.boxes)) {
    fail(where, "the checkpoint has {} particles, but the capacity is {}{}", count, set.capacity,
         set.ranks != nullptr ? " on each rank" : "");
  }
  make_arrays(copy, set, count, where);
}

ViewRef copy_in(ParticleSet& set, const PlainCopy& copy, Where where) {
  const RecordForm form(set);
  const std::int64_t held = cells_in(held_part(copy.ids)), next_id = number_in(copy.next_id, where);
  std::string records(held * form.bytes, '\0');
  for (std::size_t k = 0; k < set.arrays.size(); ++k) {
    const Type type = set.arrays[k]->placement.type;
    std::vector<std::byte> numbers(held * size_of(type));
    read_held(array_at(copy, k), numbers.data(), where);
    if (held > 0)
      copy_strided(type, reinterpret_cast<std::byte*>(&records[form.offsets[k]]), form.bytes,
                   numbers.data(), size_of(type), held);
  }
  const auto store = [&] {
    records = deal_out(set, std::move(records), even_rows).first;
    upload(set, records, where);
    on_one_item(
        [&] {
          set.set_counter(Counter::live, algorithms::argument(std::ssize(records) / form.bytes));
          Memory(set.next_id).store({}, algorithms::argument(next_id));
        },
        where);
  };
  with_own_arrays(set, "load_checkpoint()", store, where);
  admit_all(set, where);
  return set.counters;
}

}  // namespace heddle::detail::particles
