#include "runtime/particles/records.hpp"

#include <algorithm>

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

void for_each_record(const ParticleSet& set, const View& part, Callback<void(const Value&)> body,
                     Where where) {
  Sweep{set.device, set.parcel->shape[0], where, true}.run(
      [&] { return algorithms::argument(part.shape[0]); }, body);
}

Memory in_parcel(const ParticleSet& set, Type type, std::int64_t offset) {
  return member_view(set.parcel, type, offset);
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
  for (; !records.empty(); records.remove_prefix(bytes))
    keyed.emplace_back(id_of(records.data()), records.data());
  std::sort(keyed.begin(), keyed.end());
  std::vector<const char*> sorted(keyed.size());
  std::ranges::transform(keyed, sorted.begin(), [](const auto& each) { return each.second; });
  return sorted;
}

std::string download(ParticleSet& set, std::int64_t count, bool are_listed, Where where) {
  const RecordForm form(set);
  std::string records(count * form.bytes, '\0');
  in_parcels(set, form, count, where, [&](const ViewRef& part, std::int64_t first) {
    const auto pack = [&](const Value& k) {
      const Value n = k + algorithms::argument(first);
      const Value i = are_listed ? Memory(set.lists[0])[n] : n;
      const Values x = set.position_at(i);
      for (int axis = 0; axis < set.space.rank(); ++axis) {
        in_parcel(set, Type::i32, axis * std::int64_t{sizeof(std::int32_t)})
            .store({k}, set.space.cell_of(axis, x[axis]));
      }
      in_parcel(set, Type::i32, offsetof(RecordForm::Head, mark)).store({k}, Memory(set.marks)[i]);
      for (std::size_t each = 0; each < set.arrays.size(); ++each) {
        in_parcel(set, set.arrays[each]->placement.type, form.offsets[each])
            .store({k}, Memory(set.arrays[each])[i]);
      }
    };
    for_each_record(set, *part, pack, where);
    read_cells(part, records.data() + first * form.bytes, where);
  });
  return records;
}

void upload(ParticleSet& set, std::string_view records, std::int64_t first, Where where) {
  const RecordForm form(set);
  const auto store = [&](const ViewRef& part, std::int64_t before) {
    write_cells(part, records.data() + before * form.bytes, part->shape[0], where);
    const auto unpack = [&](const Value& k) {
      const Value i = k + algorithms::argument(first + before);
      for (std::size_t each = 0; each < set.arrays.size(); ++each) {
        const ViewRef& array = set.arrays[each];
        Memory(array).store({i}, in_parcel(set, array->placement.type, form.offsets[each])[k]);
      }
    };
    for_each_record(set, *part, unpack, where);
  };
  in_parcels(set, form, std::ssize(records) / form.bytes, where, store);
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
    records = download(set, set.read_counter(Counter::live, where), false, where);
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
