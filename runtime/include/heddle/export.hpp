// Kernels that leave the process: as source with a launcher, or to be compiled ahead.
#pragma once

#include <heddle/runtime/device.hpp>
#include <heddle/runtime/program.hpp>

namespace heddle {

/// Writes the Program's kernels, and a launcher with a C interface, which need nothing of Heddle.
/// The files and functions take the Program's name, and the arguments those of its fields.
void export_program(const Program& program, const std::string& folder,
                    Dialect dialect = Dialect::opencl);

/// Compiles a folder that HEDDLE_EXPORT filled, with this device's driver, so that HEDDLE_BINARIES
/// can name it. Returns the number of binaries.
int compile_exported_kernels(const std::string& folder, const Device& device);

}  // namespace heddle
