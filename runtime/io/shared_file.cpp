#include "runtime/io/shared_file.hpp"

namespace heddle::detail {

SharedFile::SharedFile(Ranks& ranks, const std::string& path, OutputFile* made, std::int64_t size,
                       Where where)
    : ranks_(ranks), where_(where), file_(made) {
  std::string name;
  ranks.together("sharing a file", [&] {
    if (made != nullptr) name = made->share(size);
  });
  name = ranks.broadcast(name, 0, "naming a file");
  is_shared_ = !name.empty();
  ranks.together("joining a file", [&] {
    if (made == nullptr && is_shared_) file_ = &joined_.emplace(path, name);
  });
}

std::vector<std::vector<Box>> SharedFile::slabs_of(const Named& field) const {
  const Shape& shape = field.leaves.front()->shape;
  const Boxes parts = is_shared_ ? owned_parts(field.leaves.front(), ranks_) : Boxes{box_of(shape)};
  std::vector<std::vector<Box>> slabs(ranks_.count);
  for (std::size_t rank = 0; rank < parts.size(); ++rank) {
    if (is_empty(parts[rank])) continue;
    for_each_slab(shape_of(parts[rank], shape.rank), cell_bytes(field.form), 1, [&](Box slab) {
      for (int axis = 0; axis < max_rank; ++axis) {
        slab[axis].begin += parts[rank][axis].begin;
        slab[axis].end += parts[rank][axis].begin;
      }
      slabs[rank].push_back(slab);
    });
  }
  return slabs;
}

void SharedFile::write(const Named& field, std::int64_t start, VisitRun visit) {
  constexpr const char* what = "writing a file";
  start =
      static_cast<std::int64_t>(ranks_.gather({static_cast<std::uint64_t>(start)}, {what})[0][0]);
  const std::vector<std::vector<Box>> slabs = slabs_of(field);
  const std::size_t rounds = std::ranges::max(slabs, {}, &std::vector<Box>::size).size();
  for (std::size_t round = 0; round < rounds; ++round) {
    Boxes wanted;
    for (const std::vector<Box>& own : slabs)
      wanted.push_back(round < own.size() ? own[round] : Box{});
    Snapshot cells = snapshot_of(field, wanted, ranks_, where_);
    const auto store = [&](std::int64_t offset, std::string_view bytes) {
      file_->write_at(start + offset, bytes);
      visit(offset, bytes);
    };
    ranks_.together(what, [&] {
      if (is_empty(wanted[ranks_.rank])) return;
      RunsOfBox runs(extents_of(field), field.form, wanted[ranks_.rank]);
      cells.stream([&](std::string_view piece) { runs.take(piece, store); });
    });
  }
}

void SharedFile::leave(bool waits_for_disk) {
  ranks_.together("closing a file", [&] {
    if (file_ != nullptr && waits_for_disk) file_->sync();
    if (joined_) joined_->commit();
  });
}

}  // namespace heddle::detail
