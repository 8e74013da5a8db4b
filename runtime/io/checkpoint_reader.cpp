#ifdef HEDDLE_HAS_HDF5

#include "runtime/io/checkpoint_reader.hpp"

#include <cmath>
#include <functional>
#include <optional>

#include "runtime/io/hdf5.hpp"
#include "runtime/io/npy_format.hpp"
#include "runtime/io/runs.hpp"

namespace heddle::detail::checkpoint {
namespace {

using hdf5::checked;
using hdf5::Id;

Id open_file(const std::string& path) {
  const InputFile file(path);
  // HDF5 lets a block of the user's come first.
  for (std::size_t at = 0; at < file.bytes().size(); at = std::max<std::size_t>(512, 2 * at)) {
    if (file.bytes().substr(at).starts_with("\x89HDF"))
      return Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  }
  refuse_start(path, "HDF5", file.bytes());
}

/// HDF5 tells these apart only in words.
std::string cause_of(std::string_view failure) {
  const auto says = [&](const char* words) { return failure.find(words) != std::string::npos; };
  if (says("unable to lock") || says("already open"))
    return "another program has it open for writing, or ended without closing it";
  // A message is decoded once its checksum has passed.
  if (says("bad version number") && says("message")) {
    return fmt::format(
        "it is in a newer format than HDF5 {}.{}.{} reads, which Heddle was built with: write it "
        "without libver=\"latest\"",
        H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
  }
  return says("truncated") ? "it is truncated" : "it is damaged";
}

/// Python may have stored it as any kind of number.
std::optional<std::int64_t> integer_attribute(hid_t object, const char* name) {
  if (checked(H5Aexists(object, name)) == 0) return std::nullopt;
  const Id found(H5Aopen(object, name, H5P_DEFAULT));
  const H5T_class_t kind = H5Tget_class(Id(H5Aget_type(found)));
  if ((kind != H5T_INTEGER && kind != H5T_FLOAT) ||
      H5Sget_simple_extent_npoints(Id(H5Aget_space(found))) != 1)
    return std::nullopt;
  double real = 0;
  std::int64_t value = 0;
  checked(H5Aread(found, H5T_NATIVE_DOUBLE, &real));
  if (!(std::abs(real) <= 0x1p63) || real != std::trunc(real)) return std::nullopt;
  checked(H5Aread(found, H5T_NATIVE_INT64, &value));
  return value;
}

/// As it is once HDF5 has put its bytes in the host's order.
Id type_of(hid_t dataset) {
  Id type(H5Tcopy(Id(H5Dget_type(dataset))));
  if (const H5T_class_t kind = H5Tget_class(type); kind == H5T_INTEGER || kind == H5T_FLOAT)
    checked(H5Tset_order(type, H5T_ORDER_LE));
  return type;
}

std::string type_name(hid_t type) {
  for (int known = 0; known <= static_cast<int>(Type::f64); ++known) {
    if (H5Tequal(type, hdf5::type_for(Type(known))) > 0) return dtype_name(Type(known));
  }
  return H5Tget_class(type) == H5T_COMPOUND ? "another struct" : "another type";
}

std::string read_box(hid_t dataset, const Entry& entry, const Box& box) {
  const int rank = static_cast<int>(entry.extents.size());
  const Shape part = shape_of(box, rank);
  std::string cells(shape_of(box, max_rank).cells() * cell_bytes(entry.form), '\0');
  if (cells.empty()) return cells;
  const Dimensions shape = array_shape({part.used().begin(), part.used().end()}, entry.form);
  const std::vector<hsize_t> size(shape.begin(), shape.end());
  std::vector<hsize_t> start(size.size());
  for (int axis = 0; axis < rank; ++axis) start[rank - 1 - axis] = box[axis].begin;
  const Id in_file = hdf5::space_of(entry.shape());
  if (!size.empty()) {
    checked(
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, size.data(), nullptr));
  }
  checked(H5Dread(dataset, hdf5::type_for(entry.form), hdf5::space_of(shape), in_file, H5P_DEFAULT,
                  cells.data()));
  return cells;
}

Part read_part(hid_t dataset, const Request& request) {
  const auto& [entry, box] = request;
  Part part{read_box(dataset, entry, box), integer_attribute(dataset, checksum_attribute)};
  Checksum sum;
  RunsOfBox(entry.extents, entry.form, box).take(part.cells, std::bind_front(&Checksum::add, &sum));
  part.share_of_sum = sum.share_of(entry);
  return part;
}

/// HDF5 gives zeros for a chunk that its index has lost, and trusts the size that it finds there.
bool has_every_chunk(hid_t dataset, hid_t creation, const Entry& entry) {
  const Dimensions shape = entry.shape();
  std::vector<hsize_t> chunk(shape.size()), start(shape.size());
  checked(H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
  hsize_t bytes = H5Tget_size(hdf5::type_for(entry.form));
  for (const hsize_t extent : chunk) bytes *= extent;
  for (std::size_t axis = 0; axis < shape.size();) {
    hsize_t stored = 0;
    checked(H5Dget_chunk_storage_size(dataset, start.data(), &stored));
    if (stored != bytes + sizeof(std::uint32_t)) return false;
    for (axis = 0; axis < shape.size(); start[axis++] = 0) {
      start[axis] += chunk[axis];
      if (std::cmp_less(start[axis], shape[axis])) break;
    }
  }
  return true;
}

class Reader {
 public:
  explicit Reader(const std::string& path) : path_(path), file_(open_file(path)) {
    if (const std::int64_t version = attribute(version_attribute);
        version < 1 || version > format_version) {
      refuse(path, "its format has version {}, and this Heddle reads 1 to {}", version,
             format_version);
    }
  }

  std::int64_t attribute(const char* name) const {
    if (const auto value = integer_attribute(file_, name)) return *value;
    refuse(path_, "it is no checkpoint: it lacks the integer attribute '{}'", name);
  }

  Id dataset_for(const Entry& entry) const {
    const std::string name = dataset_name(entry.name);
    if (checked(H5Lexists(file_, name.c_str(), H5P_DEFAULT)) == 0) {
      refuse(path_, "it lacks {}; it holds: {}", entry.label, names());
    }
    if (checked(H5Oexists_by_name(file_, name.c_str(), H5P_DEFAULT)) == 0)
      refuse(path_, "its '{}' is a link to something that is missing", entry.name);
    Id dataset(H5Oopen(file_, name.c_str(), H5P_DEFAULT));
    if (H5Iget_type(dataset) != H5I_DATASET) refuse(path_, "its '{}' is no dataset", entry.name);
    const Id type = type_of(dataset), wanted_type = hdf5::type_for(entry.form);
    if (checked(H5Tequal(type, wanted_type)) == 0) {
      refuse(path_, "it holds '{}' as {}, not as {}", entry.name, type_name(type),
             entry.form.is_struct ? "this struct" : type_name(wanted_type));
    }
    std::array<hsize_t, H5S_MAX_RANK> extents{};
    const int rank =
        checked(H5Sget_simple_extent_dims(Id(H5Dget_space(dataset)), extents.data(), nullptr));
    if (const Dimensions shape(extents.begin(), extents.begin() + rank); shape != entry.shape()) {
      refuse(path_, "it holds '{}' with the shape {}, and {} needs {}", entry.name,
             tuple_text(shape), entry.label, tuple_text(entry.shape()));
    }
    check_filters(dataset, entry);
    return dataset;
  }

 private:
  void check_filters(hid_t dataset, const Entry& entry) const {
    const Id creation(H5Dget_create_plist(dataset));
    const int count = checked(H5Pget_nfilters(creation));
    for (int k = 0; k < count; ++k) {
      std::array<char, 64> name{};
      const H5Z_filter_t filter = checked(H5Pget_filter2(creation, k, nullptr, nullptr, nullptr,
                                                         name.size(), name.data(), nullptr));
      if (checked(H5Zfilter_avail(filter)) == 0) {
        refuse(path_,
               "its '{}' is compressed with the filter {} ({}), which HDF5 lacks here: use gzip",
               entry.name, excerpt(name.data()), filter);
      }
      if (filter == H5Z_FILTER_FLETCHER32 && count == 1 && count_of(entry.extents) > 0 &&
          !has_every_chunk(dataset, creation, entry))
        refuse(path_, "it is damaged: a part of '{}' is missing", entry.name);
    }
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

}  // namespace

Contents read_file(const std::string& path, const std::vector<Request>& requests) try {
  const Reader reader(path);
  Contents contents{reader.attribute(step_attribute), {}};
  std::vector<Id> datasets;
  for (const Request& request : requests) datasets.push_back(reader.dataset_for(request.entry));
  for (std::size_t k = 0; k < requests.size(); ++k)
    contents.parts.push_back(read_part(datasets[k], requests[k]));
  return contents;
} catch (const hdf5::Failure& failure) {
  refuse(path, "{} (HDF5: {})", cause_of(failure.what()), failure.what());
}

}  // namespace heddle::detail::checkpoint

#endif
