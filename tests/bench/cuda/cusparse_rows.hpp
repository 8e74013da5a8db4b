// The sparse product and the tridiagonal solve, beside cuSPARSE.
#pragma once

#include <heddle/runtime/device.hpp>

#include "report.hpp"

namespace bench {

void add_cusparse_rows(Report& report, const heddle::Device& device);

}  // namespace bench
