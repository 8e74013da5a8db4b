#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <heddle/elements/dialect.hpp>
#include <limits>

namespace heddle::detail {

/// Which default schedules suit a device.
enum class Architecture : std::uint8_t { gpu, cpu, fpga };
/// With `none`, the kernels carry no hints for a vendor's compiler.
enum class FpgaVendor : std::uint8_t { intel, amd, none };

/// All that the generator knows about a device. The defaults describe a typical GPU.
struct Target {
  Architecture architecture = Architecture::gpu;
  int compute_units = 64;
  std::int64_t max_group_size = 256;
  std::array<std::int64_t, 3> max_group_extents{256, 256, 64};
  /// Set for a second plan, once the driver has said what a kernel of the first can have.
  std::int64_t kernel_group_size = std::numeric_limits<std::int64_t>::max();
  std::int64_t local_memory_bytes = std::int64_t{32} << 10;
  std::int64_t constant_memory_bytes = std::int64_t{64} << 10;
  std::int64_t argument_bytes = 1024;
  bool has_double = true;
  bool has_fma = true;
  bool has_subnormal_floats = true;
  bool has_64_bit_atomics = true;
  bool has_extended_64_bit_atomics = true;  // min, max, and, or, xor
  /// Where the driver's compiler goes wrong.
  struct Faults {
    bool barriers_in_control_flow = false;  // unless more barriers surround them
    bool widened_ints = false;              // `(long)i < 2` is never true; a char loses its sign
    bool exchanges_in_loops = false;        // its vectoriser crashes if variables trade values
    bool printed_doubles = false;           // are rounded to float, unless the format has an `l`
  } faults;
  Dialect dialect = Dialect::opencl;
  struct Fpga {
    FpgaVendor vendor = FpgaVendor::intel;
    bool is_single_item = true;  // otherwise whole-field kernels are NDRange ones, as on a GPU
  } fpga;

  // These only steer choices. A driver that does not tell leaves them typical.
  int wavefront = 32;
  int cache_line_bytes = 128;
  int local_banks = 32;  // of four bytes each
  std::int64_t memory_bytes = std::int64_t{16} << 30;
  std::int64_t cache_bytes = std::int64_t{32} << 20;  // of the last level
  /// What the groups that are resident on one compute unit share.
  std::int64_t unit_registers = 65536;
  std::int64_t unit_local_bytes = std::int64_t{96} << 10;
  std::int64_t unit_items = 2048;
  std::int64_t unit_groups = 32;

  /// The most items in a group whose size the library chooses.
  std::int64_t max_chosen_group() const { return std::min(max_group_size, kernel_group_size); }
  /// Whether the items of a warp can read each other's registers.
  bool has_shuffles() const { return dialect == Dialect::cuda; }
  bool computes_on_vectors() const { return dialect != Dialect::cuda; }
  bool is_pipelined() const { return architecture == Architecture::fpga && fpga.is_single_item; }
};

}  // namespace heddle::detail
