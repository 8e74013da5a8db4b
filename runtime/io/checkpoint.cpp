// Moves fields, scalars and Programs' counts between a run and a checkpoint.
#include <heddle/io/checkpoint.hpp>

#include "runtime/io/file.hpp"

#ifdef HEDDLE_HAS_HDF5

#include "elements/recorder.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/io/checkpoint_reader.hpp"
#include "runtime/io/checkpoint_writer.hpp"
#include "runtime/io/extensions.hpp"
#include "runtime/io/particle_entries.hpp"
#include "runtime/io/pending_file.hpp"
#include "runtime/io/shared_file.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/memory/host_block.hpp"
#include "runtime/program/program_state.hpp"

namespace heddle {
namespace detail {
namespace {

using checkpoint::Entry;
using checkpoint::FileWriter;

/// A Program that calls no other is one number.
Entry entry_for(const Named& item) {
  if (!item.program) return {item.name, label_of(item), item.form, extents_of(item)};
  const std::int64_t count = std::ssize(item.program->watch.counts());
  return {item.name, label_of(item), item.form, count > 1 ? Dimensions{count} : Dimensions{}};
}

Snapshot snapshot_of_counts(const Named& item) {
  const auto counts = std::make_shared<std::vector<std::int64_t>>(item.program->watch.counts());
  const std::int64_t size = std::ssize(*counts);
  const std::shared_ptr<void> memory(counts, counts->data());
  return {item, {size}, {std::make_shared<HostBlock>(nullptr, memory, size, sizeof(std::int64_t))}};
}

void append(FileWriter& file, std::size_t place, Snapshot& cells) {
  cells.stream([&](std::string_view piece) { file.append(place, piece); });
}

bool is_split(const Named& item) {
  return !item.program && is_distributed(*item.leaves.front()->grid);
}

std::uint32_t joint_checksum(Ranks& ranks, std::uint32_t share) {
  std::uint32_t sum = 0;
  for (const Ranks::Words& words : ranks.gather({share}, {"adding up a checksum"})) sum ^= words[0];
  return sum;
}

/// Rank 0 writes the metadata and renames the file, once the others' cells are on their disks.
void write_on_ranks(Ranks& ranks, const std::string& path, std::int64_t step,
                    const FieldList& state, const std::vector<Entry>& entries, Where where) {
  FirstRank first(ranks, where);
  std::optional<FileWriter> file;
  first.attempt([&] { file.emplace(path, step, entries); });
  first.finish();
  SharedFile shared(ranks, path, file ? &file->file() : nullptr, file ? file->size() : 0, where);
  for (std::size_t k = 0; k < state.size(); ++k) {
    if (state[k].program) {
      Snapshot counts = snapshot_of_counts(state[k]);
      first.attempt([&] { append(*file, k, counts); });
    } else if (entries[k].lies_in_metadata()) {
      first.stream(state[k], [&](Snapshot& cells) { append(*file, k, cells); });
    } else {
      checkpoint::Checksum own;
      shared.write(state[k], file ? file->start_of(k) : 0,
                   std::bind_front(&checkpoint::Checksum::add, &own));
      const std::uint32_t sum = joint_checksum(ranks, own.share_of(entries[k]));
      if (file) file->set_checksum(k, sum);
    }
  }
  shared.leave(true);
  first.attempt([&] { file->commit(); });
  first.finish();
}

WriteFile begin_checkpoint(const std::string& path, std::int64_t step, const FieldList& state,
                           Where where) {
  check_extension(path, "h5");
  if (const auto fault = fault_in_names(state); !fault.empty()) cannot_write(path, "{}", fault);
  std::vector<Entry> entries;
  for (const Named& item : state) entries.push_back(entry_for(item));
  if (Ranks* ranks = ranks_of(state)) {
    write_on_ranks(*ranks, path, step, state, entries, where);
    return {};
  }
  std::vector<Snapshot> snapshots;
  for (const Named& item : state)
    snapshots.push_back(item.program ? snapshot_of_counts(item) : Snapshot(item, where));
  return [path, step, entries, snapshots = std::move(snapshots)]() mutable {
    FileWriter file(path, step, entries);
    for (std::size_t k = 0; k < snapshots.size(); ++k) append(file, k, snapshots[k]);
    file.commit();
  };
}

checkpoint::Request request_for(const Named& item) {
  const Entry entry = entry_for(item);
  if (!item.program) return {entry, held_part(item.leaves.front())};
  Shape counts{1};
  counts.extents[0] = count_of(entry.extents);
  return {entry, box_of(counts)};
}

std::vector<std::int64_t> counts_in(std::string_view cells) {
  std::vector<std::int64_t> counts(cells.size() / sizeof(std::int64_t));
  std::memcpy(counts.data(), cells.data(), cells.size());
  return counts;
}

/// Throws what `restore` would, so that no entry changes unless all do.
void check_restorable(const std::string& path, const Named& item, std::string_view cells) {
  for (const ViewRef& leaf : item.leaves) {
    check_one_cell_each(*leaf, {});
    const auto guard = storage_of(*leaf->grid).device->lock();
    use_view(*leaf, true, [] {});
  }
  if (!item.program) return;
  for (const std::int64_t count : counts_in(cells)) {
    if (count < 0 || count > max_step_count)
      refuse(path, "it gives {} a count of {} steps", label_of(item), count);
  }
}

void restore(const FieldList& state, const checkpoint::Contents& contents, Where where) {
  std::vector<ViewRef> filled;
  for (std::size_t k = 0; k < state.size(); ++k) {
    if (state[k].program) continue;
    unpack_leaves(state[k], contents.parts[k].cells, [&](const ViewRef& leaf, const void* numbers) {
      write_held(filled.emplace_back(leaf), numbers, where);
    });
  }
  note_restored(filled, contents.step);
  for (std::size_t k = 0; k < state.size(); ++k) {
    if (state[k].program)
      state[k].program->watch.restore_counts(counts_in(contents.parts[k].cells));
  }
}

void verify(const std::string& path, const FieldList& state, const checkpoint::Contents& contents) {
  Ranks* const ranks = ranks_of(state);
  std::vector<std::uint32_t> sums;
  for (std::size_t k = 0; k < state.size(); ++k) {
    const std::uint32_t share = contents.parts[k].share_of_sum;
    sums.push_back(is_split(state[k]) ? joint_checksum(*ranks, share) : share);
  }
  on_every_rank(ranks, "checking a checkpoint", [&] {
    for (std::size_t k = 0; k < state.size(); ++k) {
      if (contents.parts[k].saved_sum.value_or(sums[k]) == sums[k]) continue;
      refuse(path,
             "the values of '{}' do not match their checksum, so they are damaged or were edited: "
             "after an edit, delete that dataset's attribute '{}'",
             state[k].name, checkpoint::checksum_attribute);
    }
  });
}

/// Of a field that is split, only this rank's box.
checkpoint::Contents read_checkpoint(const std::string& path, const FieldList& state) {
  if (const auto fault = fault_in_names(state); !fault.empty()) refuse(path, "{}", fault);
  std::vector<checkpoint::Request> requests;
  for (const Named& item : state) requests.push_back(request_for(item));
  checkpoint::Contents contents;
  Ranks* const ranks = ranks_of(state);
  on_every_rank(ranks, "reading a checkpoint",
                [&] { contents = checkpoint::read_file(path, requests); });
  if (ranks != nullptr) {
    ranks->note({"checkpoints to load", {}}, fingerprint_of_bytes(path));
    ranks->gather({}, {"comparing checkpoints"});
  }
  verify(path, state, contents);
  for (std::size_t k = 0; k < state.size(); ++k)
    check_restorable(path, state[k], contents.parts[k].cells);
  return contents;
}

}  // namespace

PendingFileRef pending_checkpoint(const Path& path, std::int64_t step, const FieldList& state,
                                  Where where) {
  const FieldList plain = with_particles_copied(state, where);
  return pending(path, plain, where,
                 [&] { return begin_checkpoint(path.text, step, plain, where); });
}

}  // namespace detail

std::int64_t load_checkpoint(const detail::Path& path, const FieldList& state,
                             detail::Where where) {
  using namespace detail;
  require_not_recording("load_checkpoint()", where);
  const ParticleEntries entries(
      state, [&](const FieldList& counts) { load_checkpoint(path, counts, where); }, where);
  checkpoint::Contents contents;
  at_line(where, [&] { contents = read_checkpoint(path.text, entries.state()); });
  restore(entries.state(), contents, where);
  entries.restore(contents.step, where);
  return contents.step;
}

}  // namespace heddle

#else

namespace heddle {

constexpr const char* absent = "Heddle was built without HDF5: install it and build again";

detail::PendingFileRef detail::pending_checkpoint(const Path& path, std::int64_t /*step*/,
                                                  const FieldList& /*state*/, Where /*where*/) {
  cannot_write(path.text, "{}", absent);
}

std::int64_t load_checkpoint(const detail::Path& path, const FieldList& /*state*/,
                             detail::Where /*where*/) {
  detail::refuse(path.text, "{}", absent);
}

}  // namespace heddle

#endif
