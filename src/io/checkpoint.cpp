// The root of the file has two integer attributes, and a dataset for each field and scalar.
#include <heddle/io/checkpoint.hpp>

#include "io/file.hpp"

#ifdef HEDDLE_HAS_HDF5

#include <algorithm>
#include <filesystem>

#include "io/cells.hpp"
#include "io/hdf5.hpp"
#include "io/npy_format.hpp"
#include "io/ranks.hpp"

namespace heddle {
namespace detail {
namespace {

using hdf5::checked;
using hdf5::Id;

constexpr const char *version_attribute = "heddle_checkpoint", *step_attribute = "step";
constexpr std::int64_t format_version = 1;

/// In HDF5 a name is a path, so what would be a part of one is escaped as in a URL.
std::string dataset_name(std::string_view name) {
  std::string result;
  for (const char c : name) {
    const bool is_special = c == '/' || c == '%' || c == '\0' || name == ".";
    result += is_special ? fmt::format("%{:02X}", int{c}) : std::string(1, c);
  }
  return result;
}

void write_attribute(hid_t file, const char* name, std::int64_t value) {
  const Id attribute(
      H5Acreate2(file, name, H5T_STD_I64LE, Id(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, H5T_NATIVE_INT64, &value));
}

/// Cells go in chunks, which can have checksums. A scalar goes in the metadata, which has its own.
Id checksummed_layout(std::vector<hsize_t> chunk) {
  Id layout(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_obj_track_times(layout, false));
  if (chunk.empty() || std::ranges::count(chunk, 0) > 0) {
    checked(H5Pset_layout(layout, H5D_COMPACT));
    return layout;
  }
  hsize_t room = 1 << 18;  // elements
  for (auto extent = chunk.rbegin(); extent != chunk.rend(); ++extent) {
    const hsize_t pieces = (*extent + room - 1) / room;
    *extent = (*extent + pieces - 1) / pieces;
    room = pieces > 1 ? 1 : room / *extent;
  }
  checked(H5Pset_chunk(layout, static_cast<int>(chunk.size()), chunk.data()));
  checked(H5Pset_fletcher32(layout));
  return layout;
}

std::vector<hsize_t> hdf5_shape(const Dimensions& extents, const CellForm& form) {
  const Dimensions shape = array_shape(extents, form);
  return {shape.begin(), shape.end()};
}

Id space_of(const std::vector<hsize_t>& shape) {
  return Id(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
}

Id create_dataset(hid_t file, std::string_view name, const CellForm& form,
                  const Dimensions& extents) {
  const std::vector<hsize_t> shape = hdf5_shape(extents, form);
  const Id link(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_char_encoding(link, H5T_CSET_UTF8));
  return Id(H5Dcreate2(file, dataset_name(name).c_str(), hdf5::type_for(form), space_of(shape),
                       link, checksummed_layout(shape), H5P_DEFAULT));
}

void write_dataset(hid_t file, Snapshot& field) {
  Id dataset = create_dataset(file, field.name, field.form, field.extents);
  checked(H5Dwrite(dataset, hdf5::type_for(field.form), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                   field.take().data()));
  dataset.close();
}

/// A box of the field: as it lies in memory, and in the dataset.
std::pair<Id, Id> spaces_of(const Named& field, const Box& box) {
  const Shape shape = shape_of(box, field.leaves.front()->shape.rank);
  const std::vector<hsize_t> size =
      hdf5_shape({shape.used().begin(), shape.used().end()}, field.form);
  std::vector<hsize_t> start(size.size());
  for (int axis = 0; axis < shape.rank; ++axis) start[shape.rank - 1 - axis] = box[axis].begin;
  Id in_file = space_of(hdf5_shape(extents_of(field), field.form));
  if (!size.empty()) {
    checked(
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, size.data(), nullptr));
  }
  return {space_of(size), std::move(in_file)};
}

/// HDF5 does not recover from a full disk.
void check_room(const std::string& path, const std::string& temporary, const FieldList& state) {
  std::uintmax_t bytes = 0;
  for (const Named& field : state) bytes += count_of(extents_of(field)) * cell_bytes(field.form);
  std::error_code unknown;
  const std::uintmax_t room = std::filesystem::space(temporary, unknown).available;
  if (!unknown && room < bytes + bytes / 16) {
    cannot_write(path, "its cells take {} bytes, and the disk has room for {}", bytes, room);
  }
}

/// The same file as from one device, written by rank 0 a slab at a time.
void stream_checkpoint(const std::string& path, std::int64_t step, const FieldList& state,
                       FirstRank first) {
  const auto naming_path = [&](Callback<void()> work) {
    try {
      work();
    } catch (const hdf5::Failure& failure) {
      cannot_write(path, "{}", failure.what());
    }
  };
  const auto attempt = [&](Callback<void()> work) { first.attempt([&] { naming_path(work); }); };
  const hdf5::Access access;
  std::unique_ptr<OutputFile> output;
  std::unique_ptr<Id> file;
  attempt([&] {
    output = std::make_unique<OutputFile>(path);
    check_room(path, output->temporary(), state);
    file = std::make_unique<Id>(
        hdf5::create_file(output->temporary().c_str(), Id(H5Pcreate(H5P_FILE_ACCESS))));
    write_attribute(*file, version_attribute, format_version);
    write_attribute(*file, step_attribute, step);
  });
  for (const Named& field : state) {
    std::unique_ptr<Id> dataset;
    attempt([&] {
      dataset =
          std::make_unique<Id>(create_dataset(*file, field.name, field.form, extents_of(field)));
    });
    first.stream(field, [&](const Box& box, Snapshot& cells) {
      naming_path([&] {
        const auto [in_memory, in_file] = spaces_of(field, box);
        checked(H5Dwrite(*dataset, hdf5::type_for(field.form), in_memory, in_file, H5P_DEFAULT,
                         cells.take().data()));
      });
    });
    attempt([&] { dataset->close(); });
  }
  attempt([&] {
    file->close();
    output->sync();
    output->commit();
  });
  first.finish();
}

void write_checkpoint(const std::string& path, std::int64_t step,
                      std::vector<Snapshot>& state) try {
  OutputFile file(path);
  const hdf5::Access access;
  hdf5::MemoryFile image;
  write_attribute(image.id(), version_attribute, format_version);
  write_attribute(image.id(), step_attribute, step);
  for (Snapshot& field : state) write_dataset(image.id(), field);
  file.write(image.finish());
  file.sync();
  file.commit();
} catch (const hdf5::Failure& failure) {
  cannot_write(path, "{}", failure.what());
}

class Reader {
 public:
  explicit Reader(const std::string& path) : path_(path), file_(open(path)) {
    const std::int64_t version = attribute(version_attribute);
    if (version != format_version) {
      refuse(path, "its format has version {}, and this Heddle reads {}", version, format_version);
    }
  }

  std::int64_t attribute(const char* name) const {
    if (checked(H5Aexists(file_, name)) > 0) {
      const Id found(H5Aopen(file_, name, H5P_DEFAULT));
      std::int64_t value = 0;
      if (H5Sget_simple_extent_npoints(Id(H5Aget_space(found))) == 1) {
        checked(H5Aread(found, H5T_NATIVE_INT64, &value));
        return value;
      }
    }
    refuse(path_, "it is no checkpoint: it lacks the integer attribute '{}'", name);
  }

  Id dataset_for(const Named& field) const {
    const std::string name = dataset_name(field.name);
    if (checked(H5Lexists(file_, name.c_str(), H5P_DEFAULT)) == 0) {
      refuse(path_, "it lacks {}; it holds: {}", label_of(field), names());
    }
    Id dataset(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
    const Id type(H5Dget_type(dataset)), wanted_type = hdf5::type_for(field.form);
    if (checked(H5Tequal(type, wanted_type)) == 0) {
      refuse(path_, "it holds '{}' as {}, not as {}", field.name, type_name(type),
             field.form.is_struct ? "this struct" : type_name(wanted_type));
    }
    std::array<hsize_t, H5S_MAX_RANK> extents{};
    const int rank =
        checked(H5Sget_simple_extent_dims(Id(H5Dget_space(dataset)), extents.data(), nullptr));
    const Dimensions shape(extents.begin(), extents.begin() + rank);
    const Dimensions wanted = array_shape(extents_of(field), field.form);
    if (shape != wanted) {
      refuse(path_, "it holds '{}' with the shape {}, and {} needs {}", field.name,
             tuple_text(shape), label_of(field), tuple_text(wanted));
    }
    return dataset;
  }

 private:
  static Id open(const std::string& path) {
    const InputFile file(path);
    if (!file.bytes().starts_with("\x89HDF")) {
      refuse(path, "it is no HDF5 file: it starts with \"{}\"", excerpt(file.bytes()));
    }
    return Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  }

  static std::string type_name(hid_t type) {
    for (int known = 0; known <= static_cast<int>(Type::f64); ++known) {
      if (H5Tequal(type, hdf5::type_for(Type(known))) > 0) return dtype_name(Type(known));
    }
    return H5Tget_class(type) == H5T_COMPOUND ? "another struct" : "another type";
  }

  std::string names() const {
    std::string list;
    const auto add = [](hid_t, const char* name, const H5L_info_t*, void* text) -> herr_t {
      std::string& all = *static_cast<std::string*>(text);
      all += fmt::format("{}'{}'", all.empty() ? "" : ", ", excerpt(name));
      return 0;
    };
    checked(H5Literate(file_, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &list));
    return list.empty() ? "nothing" : list;
  }

  std::string path_;
  hdf5::Access access_;
  Id file_;
};

/// Of a field that is split, only this rank's box.
struct Contents {
  std::int64_t step = 0;
  std::vector<std::string> cells;
};

Contents read_checkpoint(const std::string& path, const FieldList& state) try {
  const Reader reader(path);
  Contents contents{reader.attribute(step_attribute), {}};
  std::vector<Id> datasets;
  for (const Named& field : state) datasets.push_back(reader.dataset_for(field));
  for (std::size_t k = 0; k < state.size(); ++k) {
    const Box box = held_part(state[k].leaves.front());
    std::string& cells = contents.cells.emplace_back(
        shape_of(box, max_rank).cells() * cell_bytes(state[k].form), '\0');
    if (cells.empty()) continue;
    const auto [in_memory, in_file] = spaces_of(state[k], box);
    checked(H5Dread(datasets[k], hdf5::type_for(state[k].form), in_memory, in_file, H5P_DEFAULT,
                    cells.data()));
  }
  return contents;
} catch (const hdf5::Failure& failure) {
  refuse(path, "it is damaged or in use: {}", failure.what());
}

}  // namespace

PendingFileRef pending_checkpoint(const Path& path, std::int64_t step, const FieldList& state,
                                  Where where) {
  if (const auto fault = fault_in_names(state); !fault.empty())
    cannot_write(path.text, "{}", fault);
  if (Ranks* ranks = ranks_of(state)) {
    stream_checkpoint(path.text, step, state, {*ranks, where});
    return written();
  }
  return pending([path, step, snapshots = snapshots_of(state, where)]() mutable {
    write_checkpoint(path.text, step, snapshots);
  });
}

}  // namespace detail

std::int64_t load_checkpoint(const detail::Path& path, const FieldList& state,
                             detail::Where where) {
  using namespace detail;
  if (const auto fault = fault_in_names(state); !fault.empty()) refuse(path.text, "{}", fault);
  Contents contents;
  on_every_rank(ranks_of(state), "reading a checkpoint",
                [&] { contents = read_checkpoint(path.text, state); });
  for (std::size_t k = 0; k < state.size(); ++k) {
    unpack_leaves(state[k], contents.cells[k], [&](const ViewRef& leaf, const void* numbers) {
      write_held(leaf, numbers, where);
    });
  }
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
