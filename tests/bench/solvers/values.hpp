#pragma once

#include <map>
#include <string>
#include <vector>

namespace bench::solvers {

// Dense arrays by name, with x fastest.
using Values = std::map<std::string, std::vector<double>>;

// Each throws if its check fails.
void check_finite(const Values& values);
// Every array of `found` must be that of `expected`, to a small share of its norm.
void check_agreement(const std::string& what, const Values& found, const Values& expected);

}  // namespace bench::solvers
