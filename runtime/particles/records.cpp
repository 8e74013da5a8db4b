#include "runtime/particles/records.hpp"

#include <algorithm>
#include <cstring>

#include "elements/recorder.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/joint_work.hpp"

namespace heddle::detail::particles {
namespace {

/// Visits the records a parcel at a time: a view of so many, and how many came before.
void in_parcels(ParticleSet& set, const RecordForm& form, std::int64_t count, Where where,
                Callback<void(const ViewRef&, std::int64_t)> visit) {
  constexpr std::int64_t parcel_bytes = 16 << 20;
  const std::int64_t size = std::min(set.capacity, parcel_bytes / form.bytes);
  if (count > 0 && !set.parcel)
    set.parcel = make_field(set.device, {Type::u8, form.bytes}, {&size, 1}, {}, where);
  for (std::int64_t first = 0; first < count; first += size) {
    const std::int64_t low = 0, high = std::min(size, count - first);
    visit(box_view(set.parcel, {&low, 1}, {&high, 1}, where), first);
  }
}

void for_each_record(const ParticleSet& set, std::int64_t count, Callback<void(const Value&)> body,
                     Where where) {
  Sweep{set.device, set.capacity, where, true}.run([&] { return algorithms::argument(count); },
                                                   body);
}

/// `body` gets each of the set's arrays, and the same number of the records.
void pair_numbers(const ParticleSet& set, const ViewRef& records,
                  Callback<void(const Memory&, const Memory&)> body) {
  const RecordForm form(set);
  for (std::size_t k = 0; const ViewRef& array : set.arrays)
    body(array, member_view(records, array->placement.type, form.offsets[k++]));
}

}  // namespace

RecordForm::RecordForm(const ParticleSet& set) {
  for (const ViewRef& array : set.arrays) {
    const int size = size_of(array->placement.type);
    offsets.push_back(round_up(bytes, size));
    bytes = offsets.back() + size;
  }
}

std::vector<const char*> RecordForm::by_id(std::string_view records) const {
  std::vector<std::pair<std::int64_t, const char*>> keyed;
  for (; !records.empty(); records.remove_prefix(bytes)) {
    std::int64_t& id = keyed.emplace_back(0, records.data()).first;
    std::memcpy(&id, records.data() + offsets.back(), sizeof id);
  }
  std::sort(keyed.begin(), keyed.end());
  std::vector<const char*> sorted(keyed.size());
  std::ranges::transform(keyed, sorted.begin(), [](const auto& each) { return each.second; });
  return sorted;
}

void store_record(const ParticleSet& set, const Value& i, const ViewRef& records, const Value& k) {
  pair_numbers(set, records,
               [&](const Memory& array, const Memory& record) { record.store({k}, array[i]); });
}

void load_record(const ParticleSet& set, const Value& i, const ViewRef& records, const Value& k) {
  pair_numbers(set, records,
               [&](const Memory& array, const Memory& record) { array.store({i}, record[k]); });
}

std::string download(ParticleSet& set, Where where) {
  const RecordForm form(set);
  const std::int64_t count = set.read_counter(Counter::live, where);
  std::string records(count * form.bytes, '\0');
  in_parcels(set, form, count, where, [&](const ViewRef& part, std::int64_t first) {
    const auto store = [&](const Value& k) {
      store_record(set, k + algorithms::argument(first), set.parcel, k);
    };
    for_each_record(set, part->shape[0], store, where);
    read_cells(part, records.data() + first * form.bytes, where);
  });
  return records;
}

void upload(ParticleSet& set, std::string_view records, Where where) {
  const RecordForm form(set);
  const auto take = [&](const ViewRef& part, std::int64_t first) {
    write_cells(part, records.data() + first * form.bytes, part->shape[0], where);
    const auto load = [&](const Value& k) {
      load_record(set, k + algorithms::argument(first), set.parcel, k);
    };
    for_each_record(set, part->shape[0], load, where);
  };
  in_parcels(set, form, std::ssize(records) / form.bytes, where, take);
}

void with_own_arrays(ParticleSet& set, const char* what, Callback<void()> work, Where where) {
  require_not_recording(what, where);
  DeviceState& device = state_of(set.device);
  const auto guard = device.lock();
  if (set.ranks == nullptr) return work();
  const LocalFields local_fields;
  set.ranks->call(where, [&] { set.ranks->or_abort(work); });
  device.check_results().throw_failure();
}

}  // namespace heddle::detail::particles

namespace heddle::detail {

void read_particles(ParticleSet& set, Callback<void*(std::int64_t)> make_room, Where where) {
  using namespace particles;
  std::string records;
  const auto fetch = [&] {
    records = download(set, where);
    if (set.ranks != nullptr)
      records = deliver(*set.ranks, std::vector<std::string_view>(set.ranks->count, records));
  };
  with_own_arrays(set, "read()", fetch, where);
  const RecordForm form(set);
  const std::vector<const char*> sorted = form.by_id(records);
  auto* next = static_cast<char*>(make_room(std::ssize(sorted)));
  for (const char* record : sorted) {
    for (std::size_t k = 0; const auto [type, offset] : set.layout.leaves)
      std::memcpy(next + offset, record + form.offsets[k++], size_of(type));
    next += set.layout.bytes;
  }
}

}  // namespace heddle::detail
