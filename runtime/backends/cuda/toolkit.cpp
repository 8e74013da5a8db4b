#include "runtime/backends/cuda/toolkit.hpp"

#include <filesystem>
#include <set>

#include "runtime/device/environment.hpp"

namespace heddle::detail::cu {

std::vector<std::string> toolkit_files(const std::vector<std::string>& names) {
  std::vector<std::string> toolkits{environment("CUDA_PATH"), environment("CUDA_HOME"),
                                    "/usr/local/cuda", "/opt/cuda"};
  std::set<std::string, std::greater<>> versions;
  std::error_code error;
  for (std::filesystem::directory_iterator each("/usr/local", error), end; !error && each != end;
       each.increment(error)) {
    if (each->path().filename().string().starts_with("cuda-")) versions.insert(each->path());
  }
  toolkits.insert(toolkits.end(), versions.begin(), versions.end());
  std::vector<std::string> folders{""}, files;
  for (const std::string& toolkit : toolkits) {
    if (!toolkit.empty()) folders.insert(folders.end(), {toolkit + "/lib64/", toolkit + "/lib/"});
  }
  for (const std::string& folder : folders) {
    for (const std::string& name : names) {
      if (folder.empty() || std::filesystem::exists(folder + name, error))
        files.push_back(folder + name);
    }
  }
  return files;
}

}  // namespace heddle::detail::cu
