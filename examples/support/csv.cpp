#include "csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

#include "job.hpp"

namespace example {

void write_csv(const std::string& path, const std::string& header, const Rows& rows) {
  if (!Job::is_first_rank()) return;
  const std::string temporary = path + ".partial";  // so that a kill leaves the old table whole
  std::ofstream file(temporary);
  file << header << '\n';
  for (const Row& row : rows) file << fmt::format("{:.10g}\n", fmt::join(row, ","));
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  std::filesystem::rename(temporary, path);
}

Rows read_csv(const std::string& path, const std::string& header) {
  std::ifstream file(path);
  Rows rows;
  std::string line;
  if (std::getline(file, line) && line != header) {
    throw std::runtime_error(fmt::format("{} does not start with '{}'", path, header));
  }
  while (std::getline(file, line)) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream numbers(line);
    for (double& value : rows.emplace_back(std::ranges::count(header, ',') + 1)) numbers >> value;
    if (!numbers) {
      throw std::runtime_error(fmt::format("line {} of {} lacks a number", rows.size() + 1, path));
    }
  }
  return rows;
}

}  // namespace example
