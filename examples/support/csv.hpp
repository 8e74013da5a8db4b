#pragma once

#include <string>
#include <vector>

namespace example {

using Row = std::vector<double>;
using Rows = std::vector<Row>;

void write_csv(const std::string& path, const std::string& header, const Rows& rows);
// The rows of a file that write_csv wrote with this header, or none if there is no such file.
Rows read_csv(const std::string& path, const std::string& header);

}  // namespace example
