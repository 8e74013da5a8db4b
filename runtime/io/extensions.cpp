#include "runtime/io/extensions.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "runtime/io/file.hpp"

namespace heddle::detail {
namespace {

constexpr auto well_known = std::to_array<std::string_view>(
    {"bmp",  "bz2",  "csv",  "eps", "gif", "gz",  "h5",  "hdf5", "jpeg", "jpg",  "json",
     "mat",  "npy",  "npz",  "pdf", "pgm", "png", "ppm", "pvd",  "pvti", "pvtr", "stl",
     "svg",  "tif",  "tiff", "tsv", "txt", "vti", "vtk", "vtp",  "vtr",  "vts",  "vtu",
     "webp", "xdmf", "xlsx", "xmf", "xml", "xz",  "zip", "zst"});

[[noreturn]] void refuse_extension(const std::string& path, std::string_view own) {
  cannot_write(path, "this function writes the .{0} format, not .{1}: end the name in .{0}", own,
               extension_of(path));
}

}  // namespace

std::string extension_of(const std::string& path) {
  std::string text = std::filesystem::path(path).extension();
  if (text.size() < 2 || (text[1] >= '0' && text[1] <= '9')) return {};
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text.substr(1);
}

void check_extension(const std::string& path, std::string_view own) {
  const std::string given = extension_of(path);
  const bool is_own = given == own || (own == "h5" && given == "hdf5");
  if (!is_own && std::ranges::count(well_known, given) > 0) refuse_extension(path, own);
}

void check_vtk_extension(const std::string& path, std::string_view own) {
  if (const std::string given = extension_of(path); given != own && !given.empty())
    refuse_extension(path, own);
}

}  // namespace heddle::detail
