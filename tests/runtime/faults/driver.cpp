#include "runtime/faults/driver.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <algorithm>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>

#include "runtime/backends/cuda/driver.hpp"

namespace heddle::test {
namespace {

enum class Role : std::uint8_t {
  acts,
  waits,  // so that a failure, like a real one, comes after the work has ended
  creates,
  retains,
  releases,
};

thread_local int live_objects = 0;
thread_local bool is_in_driver = false;

bool must_fail(std::string_view function, Role role) {
  if (role == Role::retains || role == Role::releases) return false;
  DriverPlan& plan = driver_plan();
  if (plan.loses_device && !plan.failed.empty()) return true;
  if (function.find(plan.among) == std::string_view::npos) return false;
  const int earlier = plan.calls[std::string(function)]++;
  if (earlier != plan.failing_call || !plan.failed.empty()) return false;
  if (!plan.failing_function.empty() && function != plan.failing_function) return false;
  plan.failed = function;
  return true;
}

/// A function that makes an OpenCL object gives its status through the last argument.
template <class Result, class... Arguments>
Result intercept(Result (*real)(Arguments...), std::string_view name, Role role, int failure,
                 std::type_identity_t<Arguments>... arguments) {
  if (is_in_driver) return real(arguments...);
  const bool fails = must_fail(name, role);
  Result result{};
  if (!fails || role == Role::waits) {
    is_in_driver = true;
    result = real(arguments...);
    is_in_driver = false;
  }
  const std::tuple all(arguments...);
  if (fails) {
    if constexpr (std::is_pointer_v<Result>) {
      if (cl_int* status = std::get<sizeof...(Arguments) - 1>(all)) *status = failure;
      return nullptr;
    } else {
      return failure;
    }
  }
  if (std::is_pointer_v<Result> == (result == Result{})) return result;  // a real failure
  live_objects += role == Role::releases ? -1 : role >= Role::creates ? 1 : 0;
  if constexpr ((std::is_same_v<Arguments, cl_event*> || ...)) {
    live_objects += std::get<cl_event*>(all) != nullptr ? 1 : 0;
  }
  return result;
}

template <class Function>
struct Signature;
template <class R, class... Arguments>
struct Signature<R(Arguments...)> {
  using Result = R;
  template <std::size_t Position>
  using Parameter = std::tuple_element_t<Position, std::tuple<Arguments...>>;
};

template <class Function>
Function* real_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

Role cuda_role(std::string_view name) {
  if (name.starts_with("destroy_") || name.starts_with("free") || name == "unload_module")
    return Role::releases;
  if (name.starts_with("create_") || name.starts_with("allocate") || name == "load_module" ||
      name == "instantiate")
    return Role::creates;
  return name == "finish" || name == "wait_for_event" ? Role::waits : Role::acts;
}

template <auto Member, class... Arguments>
void replace(int (*&function)(Arguments...), std::string_view own_name, const char* symbol) {
  constexpr int out_of_memory = 2;
  // Without these, nothing could be cleaned up or described.
  if (own_name.starts_with("error_") || own_name.ends_with("p_context") ||
      own_name == "push_context" || own_name == "current_context")
    return;
  static const auto real = function;
  static const Role role = cuda_role(own_name);
  static const char* const name = symbol;
  function = [](Arguments... arguments) {
    return intercept(real, name, role, out_of_memory, arguments...);
  };
}

}  // namespace

DriverPlan& driver_plan() {
  thread_local DriverPlan plan;
  return plan;
}

int live_driver_objects() { return live_objects; }

void intercept_cuda() {
  using namespace detail::cu;
  auto& table = const_cast<Driver&>(driver());
#define HEDDLE_REPLACE(name, symbol, ...) replace<&Driver::name>(table.name, #name, #symbol);
  HEDDLE_CUDA_FUNCTIONS(HEDDLE_REPLACE)
#undef HEDDLE_REPLACE
}

// The linker prefers these definitions to the loader's.
// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define HEDDLE_PARAMETER(z, position, name) \
  Signature<decltype(::name)>::Parameter<position> a##position
#define HEDDLE_INTERCEPT(name, arity, role)                          \
  extern "C" Signature<decltype(::name)>::Result name(               \
      BOOST_PP_ENUM(arity, HEDDLE_PARAMETER, name)) {                \
    static const auto real = real_function<decltype(::name)>(#name); \
    return intercept(real, #name, Role::role, CL_OUT_OF_RESOURCES,   \
                     BOOST_PP_ENUM_PARAMS(arity, a));                \
  }
#define HEDDLE_COUNT(object) \
  HEDDLE_INTERCEPT(clRetain##object, 1, retains) HEDDLE_INTERCEPT(clRelease##object, 1, releases)

HEDDLE_COUNT(Context)
HEDDLE_COUNT(CommandQueue)
HEDDLE_COUNT(MemObject)
HEDDLE_COUNT(Program)
HEDDLE_COUNT(Kernel)
HEDDLE_COUNT(Event)
HEDDLE_INTERCEPT(clCreateContext, 6, creates)
HEDDLE_INTERCEPT(clCreateCommandQueue, 4, creates)
HEDDLE_INTERCEPT(clCreateBuffer, 5, creates)
HEDDLE_INTERCEPT(clCreateProgramWithSource, 5, creates)
HEDDLE_INTERCEPT(clCreateProgramWithBinary, 7, creates)
HEDDLE_INTERCEPT(clCreateKernel, 3, creates)
HEDDLE_INTERCEPT(clSetMemObjectDestructorCallback, 3, acts)
HEDDLE_INTERCEPT(clBuildProgram, 6, acts)
HEDDLE_INTERCEPT(clGetProgramInfo, 5, acts)
HEDDLE_INTERCEPT(clGetEventInfo, 5, acts)
HEDDLE_INTERCEPT(clSetKernelArg, 4, acts)
HEDDLE_INTERCEPT(clEnqueueFillBuffer, 9, acts)
HEDDLE_INTERCEPT(clEnqueueCopyBuffer, 9, acts)
HEDDLE_INTERCEPT(clEnqueueCopyBufferRect, 13, acts)
HEDDLE_INTERCEPT(clEnqueueReadBuffer, 9, acts)
HEDDLE_INTERCEPT(clEnqueueReadBufferRect, 14, acts)
HEDDLE_INTERCEPT(clEnqueueWriteBuffer, 9, acts)
HEDDLE_INTERCEPT(clEnqueueWriteBufferRect, 14, acts)
HEDDLE_INTERCEPT(clEnqueueMapBuffer, 10, acts)
HEDDLE_INTERCEPT(clEnqueueUnmapMemObject, 6, acts)
HEDDLE_INTERCEPT(clEnqueueMarkerWithWaitList, 4, acts)
HEDDLE_INTERCEPT(clEnqueueBarrierWithWaitList, 4, acts)
HEDDLE_INTERCEPT(clFlush, 1, waits)
HEDDLE_INTERCEPT(clFinish, 1, waits)
HEDDLE_INTERCEPT(clWaitForEvents, 2, waits)

extern "C" cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size,
                                  void* value, size_t* needed) {
  static const auto real = real_function<decltype(::clGetDeviceInfo)>("clGetDeviceInfo");
  const cl_int status = real(device, what, size, value, needed);
  if (value == nullptr) return status;
  const DriverPlan& plan = driver_plan();
  if (what == plan.changed_answer) ++*static_cast<char*>(value);
  if (what == CL_DEVICE_SINGLE_FP_CONFIG)
    *static_cast<cl_device_fp_config*>(value) &= ~plan.lacking_float_features;
  if (what == CL_DEVICE_EXTENSIONS) {
    auto* names = static_cast<char*>(value);
    if (const auto at = std::string_view(names).find(plan.lacking_extension);
        at != std::string::npos)
      std::fill_n(names + at, plan.lacking_extension.size(), ' ');
  }
  return status;
}

extern "C" cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                           cl_kernel_work_group_info what, size_t size, void* value,
                                           size_t* needed) {
  static const auto real =
      real_function<decltype(::clGetKernelWorkGroupInfo)>("clGetKernelWorkGroupInfo");
  const cl_int status = real(kernel, device, what, size, value, needed);
  if (what == CL_KERNEL_WORK_GROUP_SIZE && value != nullptr && driver_plan().kernel_group_size > 0)
    *static_cast<size_t*>(value) = driver_plan().kernel_group_size;
  return status;
}

/// As strict as the strictest drivers, which count a launch's items in 32 bits.
extern "C" cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                         const size_t* offset, const size_t* items,
                                         const size_t* group, cl_uint waits, const cl_event* after,
                                         cl_event* end) {
  static const auto real =
      real_function<decltype(::clEnqueueNDRangeKernel)>("clEnqueueNDRangeKernel");
  size_t in_all = 1, in_group = 1;
  for (cl_uint axis = 0; axis < axes; ++axis) {
    in_all *= items[axis];
    in_group *= group != nullptr ? group[axis] : 1;
  }
  if (in_all > UINT32_MAX) return CL_INVALID_GLOBAL_WORK_SIZE;
  if (const size_t most = driver_plan().kernel_group_size; most > 0 && in_group > most)
    return CL_INVALID_WORK_GROUP_SIZE;
  return intercept(real, "clEnqueueNDRangeKernel", Role::acts, CL_OUT_OF_RESOURCES, queue, kernel,
                   axes, offset, items, group, waits, after, end);
}
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)

}  // namespace heddle::test
