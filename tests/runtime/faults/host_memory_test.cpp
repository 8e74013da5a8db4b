// A host that cannot hold what is read.
#include <heddle/heddle.hpp>

#include "support/errors.hpp"

namespace heddle::test {
namespace {

TEST(HostMemory, ThatRunsOutIsAnErrorWithTheSizeAndTheLine) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer ends the process instead";
#endif
  constexpr std::int64_t n = std::int64_t{1} << 47;  // more than an address space holds
  const Device offline = Device::offline();
  const Array<std::uint8_t> bytes(offline, n);
  const Array<Vec<float, 2>> vectors(Device::offline(), n / 8);
  const auto is_refused = [](const auto& action) {
    return throws_with(action, "out of memory", std::to_string(n), "host_memory_test.cpp");
  };
  EXPECT_TRUE(is_refused([&] { bytes.read(); }));
  EXPECT_TRUE(is_refused([&] { bytes.read_async(); }));
  EXPECT_TRUE(is_refused([&] { vectors.read(); }));
  EXPECT_TRUE(is_refused([&] { HostArray<bool>(offline, n); }));
}

}  // namespace
}  // namespace heddle::test
