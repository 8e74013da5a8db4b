#include "runtime/program/dump.hpp"

#include <atomic>

#include "elements/fail.hpp"
#include "generator/print/names.hpp"
#include "runtime/cache/disk_cache.hpp"
#include "runtime/device/environment.hpp"
#include "runtime/export/files.hpp"

namespace heddle::detail {
namespace {

bool is_dumping() { return !environment("HEDDLE_DUMP").empty(); }

void dump(const std::string& file, const std::string& text) try {
  write_export(std::filesystem::path(environment("HEDDLE_DUMP")) / file, text);
} catch (const Error& error) {
  fail("HEDDLE_DUMP: {}", error.what());
}

}  // namespace

void dump_source(const std::string& source, std::string_view name) {
  if (!is_dumping()) return;
  const char* extension = source.starts_with("#pragma OPENCL") ? "cl" : "cu";
  dump(fmt::format("{}-{}.{}", name, digest(source), extension), source);
}

Inspection inspection_for(std::string_view name) {
  if (!is_dumping() || !is_switched_on("HEDDLE_DUMP_PASSES"))
    return {is_switched_on("HEDDLE_VERIFY")};
  return {true, [name = identifier_for(name)](std::string_view pass, const std::string& form) {
            static std::atomic<int> count = 0;
            dump(fmt::format("{:04}-{}-{}.txt", ++count, name, pass), form);
          }};
}

}  // namespace heddle::detail
