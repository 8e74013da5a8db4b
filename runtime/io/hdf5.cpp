#ifdef HEDDLE_HAS_HDF5

#include "runtime/io/hdf5.hpp"

#include <cstdlib>

#include "elements/types.hpp"
#include "runtime/io/cells.hpp"

namespace heddle::detail::hdf5 {
namespace {

std::mutex& library_mutex() {
  static std::mutex mutex;
  return mutex;
}

}  // namespace

void throw_failure() {
  std::string cause = "HDF5 gave no reason";
  const auto note = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, &cause);
  H5Eclear2(H5E_DEFAULT);
  // HDF5 leaks a part of a damaged file, and would complain of that at exit.
  static const int silenced = std::atexit([] { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); });
  static_cast<void>(silenced);
  throw Failure(cause);
}

Access::Access() : lock_(library_mutex()) {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Access::~Access() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

Id type_for(Type type) {
  if (type == Type::boolean) {
    Id truth(H5Tenum_create(H5T_STD_I8LE));
    for (const std::int8_t value : {0, 1}) {
      checked(H5Tenum_insert(truth, value != 0 ? "TRUE" : "FALSE", &value));
    }
    return truth;
  }
  const std::array from_i8{H5T_STD_I8LE,   H5T_STD_U8LE,   H5T_STD_I16LE, H5T_STD_U16LE,
                           H5T_STD_I32LE,  H5T_STD_U32LE,  H5T_STD_I64LE, H5T_STD_U64LE,
                           H5T_IEEE_F32LE, H5T_IEEE_F32LE, H5T_IEEE_F64LE};
  Id result(H5Tcopy(from_i8[static_cast<int>(type) - static_cast<int>(Type::i8)]));
  if (type == Type::f16) {
    checked(H5Tset_fields(result, 15, 10, 5, 0, 10));
    checked(H5Tset_size(result, 2));
    checked(H5Tset_ebias(result, 15));
  }
  return result;
}

Id type_for(const CellForm& form) {
  if (!form.is_struct) return type_for(form.types[0]);
  Id record(H5Tcreate(H5T_COMPOUND, cell_bytes(form)));
  std::size_t offset = 0;
  for (std::size_t k = 0; k < form.types.size(); offset += size_of(form.types[k++])) {
    checked(H5Tinsert(record, std::to_string(k).c_str(), offset, type_for(form.types[k])));
  }
  return record;
}

Id space_of(const Dimensions& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return Id(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
}

MemoryFile::MemoryFile(hsize_t metadata_bytes)
    : memory_(nullptr, std::free), file_(create(metadata_bytes)) {}

Id MemoryFile::create(hsize_t metadata_bytes) {
  H5FD_file_image_callbacks_t callbacks{};
  callbacks.udata = this;
  callbacks.udata_copy = [](void* self) { return self; };
  callbacks.udata_free = [](void* /*self*/) -> herr_t { return 0; };
  callbacks.image_free = [](void*, H5FD_file_image_op_t, void*) -> herr_t { return 0; };
  callbacks.image_realloc = [](void*, std::size_t size, H5FD_file_image_op_t, void* self) {
    auto& memory = static_cast<MemoryFile*>(self)->memory_;
    void* const old = memory.release();
    void* const grown = std::realloc(old, size);
    memory.reset(grown != nullptr ? grown : old);
    if (grown != nullptr) static_cast<MemoryFile*>(self)->size_ = size;
    return grown;
  };
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_core(access, 1, false));
  checked(H5Pset_file_image_callbacks(access, &callbacks));
  checked(H5Pset_meta_block_size(access, metadata_bytes));
  checked(H5Pset_small_data_block_size(access, 0));
  // The first format with checksums on all its metadata, but for the index of a chunked dataset.
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  const Id creation(H5Pcreate(H5P_FILE_CREATE));
  checked(H5Pset_obj_track_times(creation, false));  // so that equal states give equal files
  // HDF5 reads a file of this name if it can, and a folder is one that it cannot.
  return Id(H5Fcreate("/", H5F_ACC_TRUNC, creation, access));
}

std::string MemoryFile::finish() {
  file_.close();  // a flush would fill the memory up to the file's end
  return {static_cast<const char*>(memory_.get()), size_};
}

}  // namespace heddle::detail::hdf5

#endif
