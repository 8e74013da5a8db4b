// Heddle's own declarations of the driver API, against the toolkit's.
#include <gtest/gtest.h>

#include "runtime/backends/cuda/driver.hpp"

#if __has_include(<cuda.h>)
#include <cuda.h>

#include <type_traits>

namespace heddle::test {
namespace {

namespace cu = detail::cu;

// Enumerations pass as int, and the structs are compared field by field below.
template <class T>
struct Passed {
  using Type = std::conditional_t<std::is_enum_v<T>, int, T>;
};
template <>
struct Passed<const CUDA_MEMCPY2D*> {
  using Type = const cu::RowCopy*;
};
template <>
struct Passed<const CUDA_KERNEL_NODE_PARAMS*> {
  using Type = const cu::KernelNode*;
};
template <>
struct Passed<CUipcMemHandle> {
  using Type = cu::IpcHandle;
};
template <>
struct Passed<CUipcMemHandle*> {
  using Type = cu::IpcHandle*;
};

template <class... Parameters>
auto as_passed(CUresult (*)(Parameters...)) -> int (*)(typename Passed<Parameters>::Type...);

#define HEDDLE_TEXT(symbol) #symbol
#define HEDDLE_EXPANDED(symbol) HEDDLE_TEXT(symbol)

TEST(Declarations, HaveTheToolkitsParametersAndConstants) {
#define HEDDLE_CHECK(name, symbol, ...)                                                  \
  EXPECT_TRUE((std::is_same_v<decltype(cu::Driver::name), decltype(as_passed(symbol))>)) \
      << #symbol;                                                                        \
  EXPECT_STREQ(#symbol, HEDDLE_EXPANDED(symbol)) << "cuda.h has a later version";
  HEDDLE_CUDA_FUNCTIONS(HEDDLE_CHECK)
#undef HEDDLE_CHECK
#define HEDDLE_CHECK(name, value, original) \
  EXPECT_EQ(cu::name, static_cast<int>(original)) << #original;
  HEDDLE_CUDA_CONSTANTS(HEDDLE_CHECK)
#undef HEDDLE_CHECK
}

#define EXPECT_SAME_PLACE(Ours, ours, Theirs, theirs) \
  EXPECT_EQ(offsetof(Ours, ours), offsetof(Theirs, theirs))

TEST(Declarations, HaveTheToolkitsLayouts) {
  EXPECT_EQ(sizeof(cu::RowCopy), sizeof(CUDA_MEMCPY2D));
  EXPECT_SAME_PLACE(cu::RowCopy, from.memory, CUDA_MEMCPY2D, srcMemoryType);
  EXPECT_SAME_PLACE(cu::RowCopy, from.host, CUDA_MEMCPY2D, srcHost);
  EXPECT_SAME_PLACE(cu::RowCopy, to.device, CUDA_MEMCPY2D, dstDevice);
  EXPECT_SAME_PLACE(cu::RowCopy, to.pitch, CUDA_MEMCPY2D, dstPitch);
  EXPECT_SAME_PLACE(cu::RowCopy, length, CUDA_MEMCPY2D, WidthInBytes);
  EXPECT_EQ(sizeof(cu::IpcHandle), sizeof(CUipcMemHandle));
  EXPECT_EQ(sizeof(cu::KernelNode), sizeof(CUDA_KERNEL_NODE_PARAMS));
  EXPECT_SAME_PLACE(cu::KernelNode, groups, CUDA_KERNEL_NODE_PARAMS, gridDimX);
  EXPECT_SAME_PLACE(cu::KernelNode, group, CUDA_KERNEL_NODE_PARAMS, blockDimX);
  EXPECT_SAME_PLACE(cu::KernelNode, local_bytes, CUDA_KERNEL_NODE_PARAMS, sharedMemBytes);
  EXPECT_SAME_PLACE(cu::KernelNode, arguments, CUDA_KERNEL_NODE_PARAMS, kernelParams);
}

}  // namespace
}  // namespace heddle::test
#else
TEST(Declarations, MatchTheToolkit) { GTEST_SKIP() << "there is no cuda.h"; }
#endif
