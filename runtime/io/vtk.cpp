// Decides which VTK files a call writes, and on which rank.
#include <filesystem>
#include <heddle/io/vtk.hpp>

#include "elements/domain.hpp"
#include "runtime/io/extensions.hpp"
#include "runtime/io/pending_file.hpp"
#include "runtime/io/pvd.hpp"
#include "runtime/io/ranks.hpp"
#include "runtime/io/vtk_format.hpp"

namespace heddle::detail {
namespace {

void check_fields(const std::string& path, const FieldList& fields, const Geometry& geometry,
                  Where where) {
  if (fields.empty()) cannot_write(path, "the list of fields is empty");
  for (const std::string& fault : {fault_in_names(fields), fault_in_geometry(geometry)}) {
    if (!fault.empty()) cannot_write(path, "{}", fault);
  }
  const Dimensions first = extents_of(fields[0]);
  for (const Named& field : fields) {
    const Dimensions extents = extents_of(field);
    if (mixes_types(field.form)) {
      cannot_write(path, "{} has numbers of several types: list each member, as u.member(&S::name)",
                   label_of(field));
    }
    if (extents.empty() || extents.size() > 3 || count_of(extents) == 0) {
      cannot_write(path, "{} has the extents {}, and an image needs cells along 1 to 3 axes",
                   label_of(field), tuple_text(extents));
    }
    if (extents != first) {
      check_same_place(*fields[0].leaves[0], *field.leaves[0], where);
      cannot_write(path, "{} has the extents {}, but {} has {}", label_of(field),
                   tuple_text(extents), label_of(fields[0]), tuple_text(first));
    }
  }
}

struct GridImage {
  const FieldList& fields;
  VtkPoints points;
  Where where;

  const ViewRef& first() const { return fields[0].leaves[0]; }
  Box whole() const { return box_of(first()->shape); }
  std::string extension() const { return points.is_listed() ? "vtr" : "vti"; }
};

std::filesystem::path piece_path(std::filesystem::path index, std::size_t rank,
                                 const GridImage& image) {
  return index.replace_filename(
      fmt::format("{}_{}.{}", index.stem().string(), rank, image.extension()));
}

std::string index_text(const std::string& path, const GridImage& image, const Boxes& boxes) {
  std::vector<std::pair<std::string, Box>> pieces;
  for (std::size_t rank = 0; rank < boxes.size(); ++rank) {
    if (!is_empty(boxes[rank]))
      pieces.emplace_back(piece_path(path, rank, image).filename(), boxes[rank]);
  }
  return index_of_pieces(path, image.fields, image.points, pieces);
}

void write_pieces(const std::string& path, const GridImage& image, Ranks& ranks) {
  Boxes boxes = owned_parts(image.first(), ranks);
  // The values are points, so neighbouring pieces share a layer.
  for (Box& box : boxes) {
    if (!is_empty(box)) box = overlap(hull(box, moved(box, {1, 1, 1, 1})), image.whole());
  }
  std::vector<Snapshot> snapshots;
  for (const Named& field : image.fields) {
    snapshots.push_back(snapshot_of(field, boxes, ranks, image.where));
  }
  ranks.together("writing a piece", [&] {
    if (is_empty(boxes[ranks.rank])) return;
    write_image(piece_path(path, ranks.rank, image),
                image_header(path, image.fields, image.points, boxes[ranks.rank]), snapshots);
  });
  ranks.together("writing an index", [&] {
    if (ranks.rank == 0) write_file(path, index_text(path, image, boxes));
  });
}

void write_frame_in_pieces(const std::string& path, const FrameRequest& request,
                           const GridImage& image, Ranks& ranks) {
  std::optional<NewFrame> frame;
  ranks.together("reading a series", [&] {
    if (ranks.rank == 0) frame.emplace(path, request, "p" + image.extension());
  });
  write_pieces(ranks.broadcast(frame ? frame->path() : "", 0, "naming a frame"), image, ranks);
  ranks.together("writing a series", [&] {
    if (frame) frame->commit();
  });
}

void stream_image(const std::string& path, std::string_view header, const GridImage& image,
                  Ranks& ranks) {
  FirstRank first(ranks, image.where);
  std::unique_ptr<OutputFile> file;
  first.attempt([&] {
    file = std::make_unique<OutputFile>(path);
    file->write(header);
  });
  for (const Named& field : image.fields) {
    first.attempt([&] { begin_array(*file, field.form, image.first()->shape.cells()); });
    first.stream(field, [&](Snapshot& cells) { write_numbers(*file, cells); });
  }
  first.attempt([&] { end_image(*file); });
  first.finish();
}

WriteFile begin_frame(const std::string& path, double time, const GridImage& image) {
  check_vtk_extension(path, "pvd");
  const FrameRequest request(path, time, image.fields);
  const std::string header = image_header(path, image.fields, image.points, image.whole());
  if (Ranks* ranks = ranks_of(image.fields)) {
    write_frame_in_pieces(path, request, image, *ranks);
    return {};
  }
  return [=, extension = image.extension(),
          snapshots = snapshots_of(image.fields, image.where)]() mutable {
    NewFrame frame(path, request, extension);
    write_image(frame.path(), header, snapshots);
    frame.commit();
  };
}

WriteFile begin_image(const std::string& path, const GridImage& image) {
  const bool is_index = extension_of(path) == "p" + image.extension();
  if (!is_index) check_vtk_extension(path, image.extension());
  const std::string header = image_header(path, image.fields, image.points, image.whole());
  if (Ranks* ranks = ranks_of(image.fields)) {
    is_index ? write_pieces(path, image, *ranks) : stream_image(path, header, image, *ranks);
    return {};
  }
  const std::string index = is_index ? index_text(path, image, {image.whole()}) : "";
  const std::string piece = is_index ? piece_path(path, 0, image).string() : path;
  return [=, snapshots = snapshots_of(image.fields, image.where)]() mutable {
    write_image(piece, header, snapshots);
    if (is_index) write_file(path, index);
  };
}

}  // namespace

PendingFileRef pending_vtk(const Path& path, std::optional<double> time, const FieldList& fields,
                           const Geometry& geometry, Where where) {
  return pending(path, fields, where, [&] {
    check_fields(path.text, fields, geometry, where);
    const GridImage image{fields, points_of(path.text, fields, geometry, where), where};
    if (time) return begin_frame(path.text, *time, image);
    if (image.points.is_listed())
      cannot_write(path.text,
                   "the cells of this Domain are not equal: write a .vtr, with save_vtr");
    return begin_image(path.text, image);
  });
}

PendingFileRef pending_vtr(const Path& path, const FieldList& fields, Where where) {
  return pending(path, fields, where, [&] {
    check_fields(path.text, fields, {}, where);
    return begin_image(path.text, {fields, listed_points_of(path.text, fields, where), where});
  });
}

}  // namespace heddle::detail
