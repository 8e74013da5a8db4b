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

// Limits on which the text of a kernel and its launch must agree.

/// A CUDA launch with more along y or z is split. Each part passes its first group along both, as
/// two 64-bit arguments after the plan's, which only a kernel that needs them declares.
inline constexpr std::array<std::int64_t, 3> cuda_max_groups{0x7fffffff, 65535, 65535};
/// A kernel with more local memory gets all of it from its launch.
inline constexpr std::int64_t cuda_static_local_bytes = std::int64_t{48} << 10;
/// The items that one shuffle spans.
inline constexpr int cuda_warp_size = 32;

/// OpenCL's drivers count a launch's items, groups and offsets in 32 bits, whatever their `size_t`,
/// so one with more items is split. Each part passes its first group along each axis, as three
/// 64-bit arguments after the plan's, which only a kernel that may need them declares.
inline constexpr std::int64_t opencl_max_items = 0x7fffffff;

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
    bool split_vectors = false;             // `vloadN` and `vstoreN` take the lanes one by one
  } faults;
  Dialect dialect = Dialect::opencl;
  struct Fpga {
    FpgaVendor vendor = FpgaVendor::intel;
    bool is_single_item = true;  // otherwise whole-field kernels are NDRange ones, as on a GPU
  } fpga;

  // These only steer choices. A driver that does not tell leaves them typical.
  /// What a byte and a launch take, as multiples of what the models' rates were fitted to.
  double memory_time = 1;
  double launch_time = 1;
  /// Raised for a second plan, once the driver has said that a kernel of the first spills.
  double register_margin = 1;
  /// Cleared for a second plan, if the first has more buffers than the device has room for.
  bool has_room_for_scratch = true;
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
  /// Whether a kernel can say how many of its groups a unit must have the registers for.
  bool bounds_registers() const { return dialect == Dialect::cuda; }
  /// Whether it has the approximations from which a quotient and a root can be rounded correctly.
  bool has_estimates() const { return dialect == Dialect::cuda; }
  bool computes_on_vectors() const { return dialect != Dialect::cuda; }
  bool is_pipelined() const { return architecture == Architecture::fpga && fpga.is_single_item; }
};

/// The same for every board and emulator of a vendor, so that kernels exported on one machine
/// match those that another asks for.
inline Target fpga_target(FpgaVendor vendor, bool is_single_item) {
  Target target;
  target.architecture = Architecture::fpga;
  target.compute_units = 1;
  target.fpga = {vendor, is_single_item};
  target.has_64_bit_atomics = false;
  return target;
}

}  // namespace heddle::detail
