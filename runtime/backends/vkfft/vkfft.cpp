#include "runtime/backends/vkfft/vkfft.hpp"

#include "elements/fail.hpp"

#ifdef HEDDLE_HAS_VKFFT
#include <bit>
#include <clocale>

#include "runtime/backends/opencl/objects.hpp"

// VkFFT would change the locale of every thread. `NeutralLocale` does it for one.
#define setlocale(category, name) nullptr  // NOLINT(readability-identifier-naming)
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#undef setlocale

namespace heddle::detail {
namespace {

/// PoCL fails a build when another process writes the same entry of its cache.
constexpr int max_plan_attempts = 3;

/// So that the numbers in the kernels' text have points.
class NeutralLocale {
 public:
  NeutralLocale() : own_(newlocale(LC_ALL_MASK, "C", nullptr)), outer_(uselocale(own_)) {}
  ~NeutralLocale() {
    uselocale(outer_);
    freelocale(own_);
  }
  NeutralLocale(const NeutralLocale&) = delete;
  NeutralLocale& operator=(const NeutralLocale&) = delete;

 private:
  locale_t own_, outer_;
};

void set_strides(std::uint64_t* strides, const Shape& shape) {
  std::uint64_t cells = 1;
  for (int axis = 0; axis < 3; ++axis) strides[axis] = cells *= shape[axis];
}

/// VkFFT has a buffer that it works in, which is the spectrum's for a real transform and else the
/// result's, and perhaps an outer one. It keeps pointers to the members.
class VkPlan final : public FourierPlan {
 public:
  VkPlan(const FourierRequest& request, const cl::CommandQueue& queue)
      : request_(request),
        queue_(queue),
        device_(queue.getInfo<CL_QUEUE_DEVICE>()),
        context_(queue.getInfo<CL_QUEUE_CONTEXT>()) {
    const NeutralLocale neutral;
    VkFFTResult status = VKFFT_ERROR_FAILED_TO_COMPILE_PROGRAM;
    for (int attempt = 0;
         attempt < max_plan_attempts && status == VKFFT_ERROR_FAILED_TO_COMPILE_PROGRAM;
         ++attempt) {
      application_ = {};
      status = initializeVkFFT(&application_, configuration());
    }
    if (status != VKFFT_SUCCESS) fail("VkFFT made no plan, with error {}", +status);
  }
  ~VkPlan() override {
    if (!is_exiting()) deleteVkFFT(&application_);
  }
  VkPlan(const VkPlan&) = delete;
  VkPlan& operator=(const VkPlan&) = delete;

  void run(const FourierPlaces& from, const FourierPlaces& to, Buffer* /*scratch*/) override {
    inner_ = memory_of(*(works_in_input() ? from : to)[0].buffer)();
    outer_ = memory_of(*(works_in_input() ? to : from)[0].buffer)();
    VkFFTLaunchParams launch{};
    launch.commandQueue = &queue_();
    launch.buffer = &inner_;
    if (!request_.is_in_place) launch.inputBuffer = &outer_;
    const VkFFTResult status = VkFFTAppend(&application_, request_.is_inverse() ? 1 : -1, &launch);
    if (status != VKFFT_SUCCESS) fail("VkFFT launched no transform, with error {}", +status);
  }

 private:
  bool works_in_input() const { return request_.kind == FourierKind::real_inverse; }

  VkFFTConfiguration configuration() {
    const FourierEnd& inner = works_in_input() ? request_.from : request_.to;
    const FourierEnd& outer = works_in_input() ? request_.to : request_.from;
    inner_bytes_ = inner.span() * size_of(request_.type);
    outer_bytes_ = outer.span() * size_of(request_.type);

    VkFFTConfiguration settings{};
    settings.device = &device_();
    settings.context = &context_();
    settings.FFTdim = request_.signal().rank;
    std::ranges::copy(request_.signal().used(), settings.size);
    settings.doublePrecision = request_.type == Type::f64;
    settings.performR2C = request_.is_real();
    (request_.is_inverse() ? settings.makeInversePlanOnly : settings.makeForwardPlanOnly) = 1;
    settings.useLUT = 1;         // or it takes the device's inexact sine
    settings.registerBoost = 1;  // more is experimental
    settings.bufferSize = &inner_bytes_;
    set_strides(settings.bufferStride, inner.shape);
    if (!request_.is_in_place) {
      settings.isInputFormatted = 1;
      settings.inverseReturnToInputBuffer = works_in_input();
      settings.inputBufferSize = &outer_bytes_;
      set_strides(settings.inputBufferStride, outer.shape);
    }
    return settings;
  }

  FourierRequest request_;
  Held<cl::CommandQueue> queue_;
  Held<cl::Device> device_;
  Held<cl::Context> context_;
  cl_mem inner_ = nullptr, outer_ = nullptr;
  std::uint64_t inner_bytes_ = 0, outer_bytes_ = 0;
  VkFFTApplication application_{};
};

/// VkFFT 1.2 writes out of bounds for real rows that local memory does not hold, and a row with a
/// large prime factor may be padded to four times its length.
bool holds_real_rows(const FourierRequest& request, const cl::Device& device) {
  const auto room = std::bit_floor(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() - 1);
  return 4 * request.signal()[0] * 2 * size_of(request.type) <= static_cast<std::int64_t>(room);
}

}  // namespace

std::shared_ptr<FourierPlan> plan_with_vkfft(const FourierRequest& request,
                                             const cl::CommandQueue& queue) {
  if (!request.is_plain()) return nullptr;
  if (request.is_real() && !holds_real_rows(request, queue.getInfo<CL_QUEUE_DEVICE>()))
    return nullptr;
  return std::make_shared<VkPlan>(request, queue);
}

}  // namespace heddle::detail
#else
namespace heddle::detail {

std::shared_ptr<FourierPlan> plan_with_vkfft(const FourierRequest& /*request*/,
                                             const cl::CommandQueue& /*queue*/) {
  fail(
      "this Heddle was built without VkFFT, which OpenCL needs: install libvkfft-dev, and rebuild");
}

}  // namespace heddle::detail
#endif
