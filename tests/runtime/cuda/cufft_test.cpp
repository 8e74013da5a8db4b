// What can be known of cuFFT without a GPU.
#include "runtime/backends/cuda/cufft_api.hpp"
#include "runtime/backends/cuda/cufft_callbacks.hpp"
#include "support/cuda.hpp"

#if __has_include(<cufftXt.h>)
#include <cufftXt.h>
#endif

namespace heddle::test {
namespace {

#if __has_include(<cufftXt.h>)
template <class... Parameters>
auto with_plain_enums(cufftResult (*)(Parameters...))
    -> int (*)(std::conditional_t<std::is_enum_v<Parameters>, int, Parameters>...);

TEST(Cufft, IsDeclaredAsInTheToolkit) {
  using detail::cu::Cufft;
#define HEDDLE_CHECK(name, symbol, ...) \
  EXPECT_TRUE((std::is_same_v<decltype(Cufft::name), decltype(with_plain_enums(symbol))>)) << #name;
  HEDDLE_CUFFT_FUNCTIONS(HEDDLE_CHECK)
#if CUFFT_VERSION >= 12000
  HEDDLE_CHECK(set_callback, cufftXtSetJITCallback)
#endif
#undef HEDDLE_CHECK
#define HEDDLE_CHECK(name, value, theirs) EXPECT_EQ(detail::cu::name, theirs);
  HEDDLE_CUFFT_CONSTANTS(HEDDLE_CHECK)
#undef HEDDLE_CHECK
}
#endif

TEST(Cufft, CallbacksCompile) {
  SKIP_WITHOUT_NVRTC();
  using namespace detail;
  const FourierEnd split{.shape = {2, {4, 5, 1, 1}}, .strides = {1, 16}, .is_split = true};
  const FourierEnd real{.shape = {2, {6, 5, 1, 1}}, .parts = 1, .strides = {2, 16}};
  const FourierEnd dense{.shape = {2, {4, 5, 1, 1}}, .strides = {2, 8}};
  for (const FourierRequest& request :
       {FourierRequest{FourierKind::real_forward, Type::f32, real, split},
        FourierRequest{FourierKind::real_inverse, Type::f64, split, real, false, true},
        FourierRequest{FourierKind::inverse, Type::f32, dense, dense, false, true}}) {
    EXPECT_FALSE(cu::compile_for_linker(cu::load_callback_text(request), 90).empty());
    EXPECT_FALSE(cu::compile_for_linker(cu::store_callback_text(request), 90).empty());
  }
}

}  // namespace
}  // namespace heddle::test
