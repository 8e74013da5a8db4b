// The rows that compare one solver of Heddle's with another.
#pragma once

#include <map>
#include <string_view>

#include "../report.hpp"
#include "measure.hpp"

namespace bench::solvers {

using Measurements = std::map<std::string_view, Measurement>;

// Adds each ratio whose solvers were measured, and a failure where spellings differ in result.
void add_ratios(const Measurements& measured, Report& report);

// What ten times the species cost in kernel text, and in time to print it. It needs no device.
void add_species_scaling(Report& report);

}  // namespace bench::solvers
