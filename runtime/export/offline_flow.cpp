// A receipt is what POSIX cksum prints for a text and its binary; then, if a driver made the
// binary, a line with the device's name.
#include "runtime/export/offline_flow.hpp"

#include <boost/crc.hpp>
#include <heddle/export.hpp>
#include <sstream>

#include "elements/fail.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/device/environment.hpp"
#include "runtime/export/files.hpp"
#include "runtime/export/manifest.hpp"

namespace heddle {
namespace detail {
namespace {

namespace fs = std::filesystem;

/// The sum and the size.
std::string cksum(std::string_view bytes) {
  boost::crc_optimal<32, 0x04C11DB7, 0, 0xFFFFFFFF, false, false> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  for (std::size_t size = bytes.size(); size > 0; size >>= 8) crc.process_byte(size & 0xff);
  return fmt::format("{} {}", crc.checksum(), bytes.size());
}

struct Receipt {
  std::string text_sum, binary_sum, binary_file, device;
};

std::optional<Receipt> parse_receipt(const std::string& text) {
  std::istringstream words(text);
  std::array<std::string, 6> parts;
  for (std::string& part : parts) {
    if (!(words >> part)) return std::nullopt;
  }
  if (parts[5].find('/') != std::string::npos) return std::nullopt;
  Receipt receipt{parts[0] + " " + parts[1], parts[3] + " " + parts[4], parts[5], ""};
  std::getline(words >> std::ws, receipt.device);
  if (receipt.device.ends_with('\r')) receipt.device.pop_back();
  return receipt;
}

std::shared_ptr<Module> load(const fs::path& folder, const std::string& source, Backend& backend) {
  const std::string key = digest(source);
  const std::string what = fmt::format("HEDDLE_BINARIES={}: the binary of \"{}\" ({})",
                                       folder.string(), entry_for(source).name, key);
  const std::string compile = fmt::format("run {}, or `heddle compile {}`",
                                          (folder / "compile.sh").string(), folder.string());
  const std::string again = fmt::format("delete {}.receipt and {}", key, compile);
  if (!Manifest::read(folder, backend.target()).entries.contains(key)) {
    fail(
        "{} was never exported, so the folder is stale: the program, a size, an option or Heddle "
        "has changed. "
        "Run it with HEDDLE_EXPORT={}, then {}",
        what, folder.string(), compile);
  }
  const auto receipt_text = read_export(folder / (key + ".receipt"));
  if (!receipt_text) fail("{} is absent: {}", what, compile);
  const auto receipt = parse_receipt(*receipt_text);
  if (!receipt) fail("{} has a damaged receipt: {}", what, again);
  const auto binary = read_export(folder / receipt->binary_file);
  if (!binary) fail("{} is absent, though it has a receipt: {}", what, compile);
  if (receipt->text_sum != cksum(source)) {
    fail("{} is stale, as it was made from another text: export again, {}", what, again);
  }
  if (receipt->binary_sum != cksum(*binary))
    fail("{} is damaged: copy {} again, or {}", what, receipt->binary_file, again);
  const std::string& device = backend.info().name;
  if (!receipt->device.empty() && receipt->device != device) {
    fail("{} is for another device, {}, and this is {}: {}", what, receipt->device, device, again);
  }
  auto module = backend.load(*binary);
  if (!module)
    fail("{} was refused by {}, so it is for another device or driver: {}", what, device, again);
  return module;
}

}  // namespace

OfflineFlow::OfflineFlow()
    : export_folder_(environment("HEDDLE_EXPORT")),
      binary_folder_(environment("HEDDLE_BINARIES")) {}

std::shared_ptr<Module> OfflineFlow::module_for(const std::string& source, Backend& backend) const {
  if (exports()) Manifest::add(export_folder_, source, backend.target());
  return loads() ? load(binary_folder_, source, backend) : nullptr;
}

}  // namespace detail

int compile_exported_kernels(const std::string& folder, const Device& device) {
  using namespace detail;
  DeviceState& state = state_of(device);
  const Manifest manifest = Manifest::read(folder, state.backend().target());
  state.wait();  // PoCL before 7 may abort if it is asked for the binary of a running kernel
  for (const auto& [key, entry] : manifest.entries) {
    const std::string text_file = key + source_extension(state.backend().target()),
                      binary_file = key + ".bin";
    const auto source = read_export(fs::path(folder) / text_file);
    if (!source || digest(*source) != key) {
      fail("{} in {} is {}: export again", text_file, folder,
           source ? "not as it was exported" : "absent");
    }
    const std::string binary = state.backend().binary_of(*state.backend().build(*source));
    if (binary.empty())
      fail("{} gives no binaries: use the folder's compile.sh, or another device", device.name());
    write_export(fs::path(folder) / binary_file, binary);
    write_export(fs::path(folder) / (key + ".receipt"),
                 fmt::format("{} {}\n{} {}\n{}\n", cksum(*source), text_file, cksum(binary),
                             binary_file, device.name()));
  }
  return static_cast<int>(manifest.entries.size());
}

}  // namespace heddle
