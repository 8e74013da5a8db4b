#include "elements/fail.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/backends/fourier.hpp"
#include "runtime/device/environment.hpp"
#include "runtime/export/offline_flow.hpp"

namespace heddle::detail {
namespace {

class OfflineBackend final : public Backend {
 public:
  OfflineBackend(DeviceKind kind, Dialect dialect, FpgaVendor vendor) {
    const bool is_gpu = kind == DeviceKind::gpu;
    if (dialect == Dialect::cuda && !is_gpu) fail("only a GPU has the CUDA dialect");
    target_.dialect = dialect;
    target_.max_group_size = 1024;
    target_.max_group_extents = {1024, 1024, 64};
    target_.local_memory_bytes = std::int64_t{48} << 10;
    if (!is_gpu) {
      target_.architecture = Architecture::cpu;
      target_.compute_units = 8;
    }
    if (kind == DeviceKind::fpga) target_ = chosen_fpga_target(vendor);
    constexpr std::int64_t memory = std::int64_t{1} << 48;
    info_ = {is_gpu                    ? "offline GPU"
             : kind == DeviceKind::cpu ? "offline CPU"
                                       : "offline FPGA",
             "none",
             "none",
             kind,
             target_.compute_units,
             memory,
             memory,
             target_.local_memory_bytes,
             target_.max_group_size,
             target_.has_double,
             dialect};
  }

  const DeviceInfo& info() const override { return info_; }
  const Target& target() const override { return target_; }
  std::unique_ptr<Backend> reopen() const override {
    return make_offline_backend(info_.kind, info_.dialect, target_.fpga.vendor);
  }
  bool can_run() const override { return exports_; }

  BufferRef allocate(std::int64_t bytes) override { return std::make_shared<Buffer>(bytes); }
  void set(Buffer& /*buffer*/, std::span<const std::byte> /*value*/) override {}
  std::shared_ptr<void> allocate_host(std::int64_t bytes) override { return allocate_pages(bytes); }
  void copy(const Buffer& /*from*/, const Rows& /*rows*/, Buffer& /*to*/,
            std::int64_t /*offset*/) override {}
  MarkerRef write(Queue /*queue*/, Buffer& /*buffer*/, const Rows& /*rows*/,
                  const void* /*host*/) override {
    return mark();
  }
  MarkerRef read(Queue /*queue*/, const Buffer& /*buffer*/, const Rows& /*rows*/,
                 void* /*host*/) override {
    refuse();
  }
  void read_and_wait(const Buffer& /*buffer*/, const Rows& /*rows*/, void* /*host*/) override {
    refuse();
  }
  std::shared_ptr<void> map(Buffer& /*buffer*/, const Rows& /*row*/, bool /*writes*/) override {
    refuse();
  }
  void finish() override {}

  std::shared_ptr<Module> build(const std::string& /*source*/) override {
    if (!exports_) refuse();
    return std::make_shared<Module>();
  }
  std::shared_ptr<Module> load(const std::string& /*binary*/) override { refuse(); }
  std::string binary_of(const Module& /*module*/) override { return ""; }
  std::string binary_identity() const override { return info_.name; }
  std::unique_ptr<Function> function(const Module& /*module*/,
                                     const std::string& /*name*/) override {
    return std::make_unique<Idle>();
  }
  void launch(Function& /*function*/, const LaunchSize& /*size*/) override {}
  MarkerRef mark() override { return std::make_shared<Reached>(this); }
  void await(Queue /*queue*/, const Marker& /*marker*/) override {}

  std::shared_ptr<FourierPlan> plan_fourier(const FourierRequest& request) override {
    if (exports_) fail("it is a call of a library, which cannot be exported");
    const bool is_taken = request.is_plain() || info_.dialect == Dialect::cuda;
    return is_taken ? std::make_shared<NoTransform>() : nullptr;
  }

 private:
  struct NoTransform final : FourierPlan {
    void run(const FourierPlaces& /*from*/, const FourierPlaces& /*to*/,
             Buffer* /*scratch*/) override {}
  };

  struct Reached final : Marker {
    using Marker::Marker;
    void wait() override {}
    bool is_reached() override { return true; }
  };

  struct Idle final : Function {
    void bind(int /*position*/, const Buffer& /*buffer*/) override {}
    void bind(int /*position*/, std::span<const std::byte> /*value*/) override {}
  };

  [[noreturn]] void refuse() const {
    if (exports_) {
      fail(
          "an offline device has no values to read. The kernels up to here are exported: for the "
          "rest, run on an emulator or a device");
    }
    fail("an offline device only prints kernels: to run them or read values, use Device::best()");
  }

  DeviceInfo info_;
  Target target_;
  bool exports_ = OfflineFlow().exports();
};

}  // namespace

std::unique_ptr<Backend> make_offline_backend(DeviceKind kind, Dialect dialect, FpgaVendor vendor) {
  return std::make_unique<OfflineBackend>(kind, dialect, vendor);
}

Target chosen_fpga_target(FpgaVendor vendor) {
  const std::string choice = environment("HEDDLE_FPGA");
  if (!choice.empty() && choice != "pipeline" && choice != "ndrange")
    fail("HEDDLE_FPGA is \"{}\", but must be pipeline or ndrange", choice);
  return fpga_target(vendor, choice != "ndrange");
}

Target target_in(Dialect dialect, const Target& own) {
  return own.dialect == dialect ? own : OfflineBackend(DeviceKind::gpu, dialect, {}).target();
}

}  // namespace heddle::detail
