#ifdef HEDDLE_HAS_HDF5

#include "runtime/io/checkpoint_writer.hpp"

#include "runtime/io/hdf5.hpp"

namespace heddle::detail::checkpoint {
namespace {

using hdf5::checked;
using hdf5::Id;

void write_attribute(hid_t object, const char* name, std::int64_t value) {
  const Id attribute(
      H5Acreate2(object, name, H5T_STD_I64LE, Id(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, H5T_NATIVE_INT64, &value));
}

Id create_dataset(hid_t file, const Entry& entry, bool allocates) {
  const Id link(H5Pcreate(H5P_LINK_CREATE)), layout(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_char_encoding(link, H5T_CSET_UTF8));
  checked(H5Pset_obj_track_times(layout, false));
  if (entry.lies_in_metadata()) {
    checked(H5Pset_layout(layout, H5D_COMPACT));
  } else {
    checked(H5Pset_alloc_time(layout, allocates ? H5D_ALLOC_TIME_EARLY : H5D_ALLOC_TIME_LATE));
    checked(H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER));
  }
  return Id(H5Dcreate2(file, dataset_name(entry.name).c_str(), hdf5::type_for(entry.form),
                       hdf5::space_of(entry.shape()), link, layout, H5P_DEFAULT));
}

}  // namespace

FileWriter::FileWriter(const std::string& path, std::int64_t step,
                       const std::vector<Entry>& entries)
    : path_(path), file_(path), step_(step) {
  for (const Entry& entry : entries) datasets_.push_back({entry});
  room_ = 2 * metadata(0).size();
  if (metadata(room_).size() > room_) internal_error("a checkpoint's metadata outgrew its room");
}

std::string FileWriter::metadata(std::size_t room) try {
  const hdf5::Access access;
  hdf5::MemoryFile image(room);
  write_attribute(image.id(), version_attribute, format_version);
  write_attribute(image.id(), step_attribute, step_);
  for (Dataset& each : datasets_) {
    Id dataset = create_dataset(image.id(), each.entry, room > 0);
    if (!each.entry.lies_in_metadata()) {
      write_attribute(dataset, checksum_attribute, each.sum);
      each.start = static_cast<std::int64_t>(H5Dget_offset(dataset));
    } else if (!each.value.empty()) {
      checked(H5Dwrite(dataset, hdf5::type_for(each.entry.form), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                       each.value.data()));
    }
    dataset.close();
  }
  return image.finish();
} catch (const hdf5::Failure& failure) {
  cannot_write(path_, "{}", failure.what());
}

void FileWriter::append(std::size_t place, std::string_view cells) {
  Dataset& dataset = datasets_[place];
  if (dataset.entry.lies_in_metadata()) {
    dataset.value += cells;
    return;
  }
  file_.write_at(dataset.start + dataset.appended, cells);
  dataset.running.add(dataset.appended, cells);
  dataset.appended += std::ssize(cells);
  if (dataset.appended == dataset.entry.bytes())
    dataset.sum = dataset.running.share_of(dataset.entry);
}

std::int64_t FileWriter::size() const {
  std::int64_t end = 0;
  for (const Dataset& each : datasets_) {
    if (!each.entry.lies_in_metadata()) end = std::max(end, each.start + each.entry.bytes());
  }
  return end;
}

void FileWriter::commit() {
  file_.write_at(0, metadata(room_));
  file_.sync();
  file_.commit();
}

}  // namespace heddle::detail::checkpoint

#endif
