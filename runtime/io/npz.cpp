#include "runtime/io/npz.hpp"

#include "runtime/io/file.hpp"

#ifdef HEDDLE_HAS_ZIP
#include <zip.h>

#include <algorithm>
#include <cstdlib>

namespace heddle::detail {
namespace {

using ZipArchive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

ZipArchive open_archive(std::string_view bytes, const std::string& path) {
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
  zip_t* archive = source != nullptr ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr;
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (archive != nullptr) return {archive, zip_discard};
  zip_source_free(source);
  refuse(path, "the .npz archive is truncated or damaged: libzip says \"{}\"", cause);
}

zip_uint64_t find_member(zip_t* archive, const std::string& name, const std::string& path) {
  const zip_int64_t count = zip_get_num_entries(archive, 0);
  if (name.empty() && count == 1) return 0;
  // In NumPy's order.
  for (const std::string& spelling : {name, name + ".npy"}) {
    if (const zip_int64_t found = zip_name_locate(archive, spelling.c_str(), 0); found >= 0)
      return found;
  }
  if (count == 0) refuse(path, "the archive holds no array");

  constexpr zip_int64_t most_listed = 30;
  std::string listing;
  for (zip_int64_t k = 0; k < std::min(count, most_listed); ++k) {
    const char* stored = zip_get_name(archive, k, 0);
    std::string_view each = stored != nullptr ? stored : "";
    if (each.ends_with(".npy")) each.remove_suffix(4);
    listing += fmt::format("{}'{}'", k == 0 ? "" : ", ", excerpt(each));
  }
  if (count > most_listed) listing += fmt::format(" and {} more", count - most_listed);
  if (name.empty()) refuse(path, "the archive holds {}: choose one, as {}/NAME", listing, path);
  refuse(path, "the archive has no '{}': it holds {}", name, listing);
}

class ZipMember final : public ArchiveMember {
 public:
  ZipMember(std::string_view archive, const std::string& name, const std::string& path)
      : path_(path), archive_(open_archive(archive, path)) {
    const zip_uint64_t index = find_member(archive_.get(), name, path);
    zip_stat_t status;
    file_.reset(zip_fopen_index(archive_.get(), index, 0));
    if (!file_ || zip_stat_index(archive_.get(), index, 0, &status) != 0)
      refuse(path, "libzip says \"{}\"", zip_strerror(archive_.get()));
    size_ = status.size;
    if (size_ == 0) refuse(path, "it is empty");
    // Its pages cost nothing until they are written.
    bytes_.reset(static_cast<char*>(std::calloc(size_, 1)));
    if (!bytes_) refuse(path, "it unpacks to {} bytes, for which the host has no room", size_);
    constexpr std::size_t room_for_a_header = 1 << 20;
    unpack_up_to(std::min(size_, room_for_a_header));
  }

  std::string_view bytes() const override { return {bytes_.get(), size_}; }
  void unpack() override { unpack_up_to(size_); }

 private:
  void unpack_up_to(std::size_t end) {
    while (unpacked_ < end) {
      // libzip 1.7 hands zlib a count of 32 bits.
      const std::size_t count =
          read(&bytes_.get()[unpacked_], std::min<std::size_t>(end - unpacked_, 1 << 30));
      if (count == 0) refuse(path_, "it is truncated: it has {} of {} bytes", unpacked_, size_);
      unpacked_ += count;
    }
    // libzip compares the checksum when it meets the end.
    if (char more = 0; end == size_ && read(&more, 1) != 0)
      refuse(path_, "it is damaged: it has more than its {} bytes", size_);
  }

  std::size_t read(char* into, std::size_t most) {
    const zip_int64_t count = zip_fread(file_.get(), into, most);
    if (count < 0)
      refuse(path_, "it is damaged: libzip says \"{}\"", zip_file_strerror(file_.get()));
    return count;
  }

  std::string path_;
  ZipArchive archive_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_{nullptr, zip_fclose};
  std::unique_ptr<char, void (*)(void*)> bytes_{nullptr, std::free};
  std::size_t size_ = 0, unpacked_ = 0;
};

}  // namespace

std::unique_ptr<ArchiveMember> open_member(std::string_view archive, const std::string& name,
                                           const std::string& path) {
  return std::make_unique<ZipMember>(archive, name, path);
}

}  // namespace heddle::detail

#else

namespace heddle::detail {

std::unique_ptr<ArchiveMember> open_member(std::string_view /*archive*/,
                                           const std::string& /*name*/, const std::string& path) {
  refuse(path,
         "it is a .npz archive, and Heddle was built without libzip: install that and build "
         "again, or save the array with numpy.save");
}

}  // namespace heddle::detail

#endif
