#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <heddle/export.hpp>

#include "cache.hpp"
#include "devices.hpp"

int main(int argc, char** argv) try {
  CLI::App app("Tools that come with the Heddle library.", "heddle");
  app.set_version_flag("--version", "heddle " HEDDLE_VERSION);
  app.require_subcommand(0, 1);
  app.add_subcommand("devices", "List the devices that Heddle can run on")
      ->callback(tools::print_devices);
  bool clears = false;
  CLI::App* cache =
      app.add_subcommand("cache", "Show where built kernels are kept, and their size");
  cache->add_flag("--clear", clears, "Remove them, and the stored tunings");
  cache->callback([&] { clears ? tools::clear_cache() : tools::print_cache(); });
  std::string folder;
  CLI::App* compile = app.add_subcommand(
      "compile", "Compile exported kernels with the driver of the default device");
  compile->add_option("folder", folder, "What HEDDLE_EXPORT named")->required();
  compile->callback([&] {
    const heddle::Device device = heddle::Device::best();
    const int count = heddle::compile_exported_kernels(folder, device);
    fmt::print("Compiled {} binaries for {}. To use them, set HEDDLE_BINARIES={}\n", count,
               device.name(), folder);
  });
  CLI11_PARSE(app, argc, argv);
  if (app.get_subcommands().empty()) fmt::print("{}", app.help());
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "heddle: {}\n", error.what());
  return 1;
}
