// The list of what a folder of exported kernels holds. Each text, its binary and the binary's
// receipt are named by the text's digest.
#pragma once

#include <filesystem>
#include <map>

#include "generator/target.hpp"

namespace heddle::detail {

struct Manifest {
  struct Entry {
    std::string name;  // the kernels are NAME_1 and so on
    int kernels = 0;
  };

  /// Throws if it is absent, damaged, of a later format or for another kind of target.
  static Manifest read(const std::filesystem::path& folder, const Target& target);
  /// Adds the text, and writes the script that compiles all of them. Processes may share a folder.
  static void add(const std::filesystem::path& folder, const std::string& source,
                  const Target& target);

  std::map<std::string, Entry> entries;  // by digest
};

Manifest::Entry entry_for(const std::string& source);
inline const char* source_extension(const Target& target) {
  return target.dialect == Dialect::cuda ? ".cu" : ".cl";
}

}  // namespace heddle::detail
