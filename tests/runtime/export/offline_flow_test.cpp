// Kernels that are exported, compiled ahead, and loaded.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <heddle/export.hpp>
#include <heddle/heddle.hpp>

#include "runtime/cache/disk_cache.hpp"
#include "runtime/export/files.hpp"
#include "runtime/export/manifest.hpp"
#include "support/errors.hpp"
#include "support/surroundings.hpp"

namespace heddle::test {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr, ::testing::StartsWith;

Program stepper(Array<int>& a, int gain = 2) {
  Program program([&] { a = gain * a + 1; });
  program.set_name("grow");
  return program;
}

class OfflineFlow : public ::testing::Test {
 protected:
  void export_and_compile() {
    const ScopedVariable exporting("HEDDLE_EXPORT", folder.path());
    const Device compiler = fresh_device();
    Array<int> a(compiler, 3);
    stepper(a).run();
    key = detail::digest(stepper(a).source());
    EXPECT_EQ(compile_exported_kernels(folder.path(), compiler), 1);
  }

  std::vector<int> run_from_binaries(int gain = 2) const {
    const ScopedVariable loading("HEDDLE_BINARIES", folder.path());
    const Device loader = fresh_device();
    Array<int> a(loader, 3);
    stepper(a, gain).run(3);
    EXPECT_EQ(detail::statistics(loader).builds, 0);
    return a.read();
  }

  fs::path path(const std::string& name) const { return fs::path(folder.path()) / name; }
  std::string contents(const std::string& name) const {
    return detail::read_export(path(name)).value_or("absent");
  }
  bool succeeds(const std::string& command) const {
    return std::system(fmt::format("cd '{}' && {}", folder.path(), command).c_str()) == 0;
  }
  template <class... Parts>
  auto fails_with(Parts... parts) const {
    return throws_with([&] { run_from_binaries(); }, parts...);
  }

  TemporaryFolder folder;
  std::string key;
  const ScopedVariable no_export{"HEDDLE_EXPORT", std::nullopt},
      no_binaries{"HEDDLE_BINARIES", std::nullopt};
};

TEST_F(OfflineFlow, LoadsGoodBinariesAndSaysWhatIsWrongWithOthers) {
  SKIP_ON_LLVMPIPE("aborts on a binary that is not its own");
  SKIP_ON_OCLGRIND();
  EXPECT_TRUE(fails_with("manifest.txt", "HEDDLE_EXPORT"));
  export_and_compile();
  EXPECT_EQ(run_from_binaries(), (std::vector{7, 7, 7}));
  EXPECT_TRUE(throws_with([&] { run_from_binaries(3); }, "grow", "stale", "HEDDLE_EXPORT"));

  const std::string binary = key + ".bin", receipt = key + ".receipt", good = contents(binary);
  const std::string sign = fmt::format("cksum {0}.c[lu] {0}.bin >{0}.receipt", key);
  detail::write_export(
      path(receipt),
      contents(receipt).substr(0, contents(receipt).find(".bin\n") + 5) + "Abacus 9\n");
  EXPECT_TRUE(fails_with("another device", "Abacus 9", device().name()));
  ASSERT_TRUE(succeeds(sign));  // as a vendor's script does
  EXPECT_EQ(run_from_binaries(), (std::vector{7, 7, 7}));

  detail::write_export(path(binary), good.substr(0, good.size() / 2));
  EXPECT_TRUE(fails_with("damaged", binary));
  detail::write_export(path(binary), std::string(4096, 'x'));
  ASSERT_TRUE(succeeds(sign));
  EXPECT_TRUE(fails_with("refused", "another device"));
  ASSERT_TRUE(succeeds(fmt::format("for f in {}.c[lu]; do echo >>$f; done; {}", key, sign)));
  EXPECT_TRUE(fails_with("stale", "another text"));
  EXPECT_TRUE(throws_with([&] { compile_exported_kernels(folder.path(), device()); },
                          "not as it was exported"));
  fs::remove(path(binary));
  EXPECT_TRUE(fails_with("absent", "compile.sh"));
  detail::write_export(path(receipt), "1 2");
  EXPECT_TRUE(fails_with("damaged receipt"));
  fs::remove(path(receipt));
  EXPECT_TRUE(fails_with("absent", "heddle compile"));
}

TEST_F(OfflineFlow, RefusesAManifestThatIsNotItsOwn) {
  const auto with = [&](const char* text) { detail::write_export(path("manifest.txt"), text); };
  with("heddle kernels 2\ntarget opencl\n");
  EXPECT_TRUE(fails_with("format 2"));
  with("heddle kernels 1\r\ntarget amd-fpga\r\n");
  EXPECT_TRUE(fails_with("another device", "amd-fpga,"));
  with("heddle kern");
  EXPECT_TRUE(fails_with("damaged"));
}

TEST_F(OfflineFlow, OpensAFolderOfManifest1) {
  SKIP_ON_OCLGRIND();
  fs::copy(HEDDLE_SOURCE_DIR "/tests/runtime/export/samples/manifest1", folder.path());
  const auto entries = detail::Manifest::read(folder.path(), detail::Target{}).entries;
  EXPECT_EQ(entries.size(), 2);
  for (const auto& [digest, entry] : entries) {
    EXPECT_EQ(entry.name, "statement");
    EXPECT_EQ(entry.kernels, 1);
    EXPECT_EQ(detail::digest(contents(digest + ".cl")), digest);
  }
  if (device().info().dialect != Dialect::opencl) return;
  EXPECT_EQ(compile_exported_kernels(folder.path(), device()), 2);
}

// Stand-ins for the vendors' compilers note their arguments and make the file that -o names.
TEST_F(OfflineFlow, ExportsWithNoDeviceAndCallsTheVendorsCompiler) {
  for (const char* tool : {"aoc", "v++"}) {
    detail::write_export(path(tool),
                         "#!/bin/sh\necho \"$*\" >>calls\nwhile [ \"$1\" != -o ]; do shift; "
                         "done\necho made >\"$2\"\n",
                         true);
  }
  const auto calls_for = [&](const std::string& vendor) {
    const ScopedVariable exporting("HEDDLE_EXPORT", path(vendor));
    Array<int> a(
        detail::reopen(Device::find("offline-" + vendor + "-fpga"), [](detail::Target&) {}), 3);
    a = 5;
    stepper(a).run(2);
    key = detail::digest(stepper(a).source());
    EXPECT_TRUE(throws_with([&] { a.read(); }, "no values", "emulator"));
    EXPECT_THAT(contents(vendor + "/manifest.txt"),
                StartsWith("heddle kernels 1\ntarget " + vendor + "-fpga\n"));
    EXPECT_THAT(contents(vendor + "/manifest.txt"), HasSubstr(" statement 1\n"));
    EXPECT_TRUE(succeeds(fmt::format("PATH=$PWD:$PATH {}/compile.sh card -g >/dev/null", vendor)));
    EXPECT_THAT(contents(fmt::format("{}/{}.receipt", vendor, key)), HasSubstr(" 5 " + key));
    return contents(vendor + "/calls");
  };
  const std::string intel = calls_for("intel");
  EXPECT_THAT(intel, HasSubstr(fmt::format("-board=card -g -o {0}.aocx {0}.cl\n", key)));
  const std::string amd = calls_for("amd");
  EXPECT_THAT(amd, HasSubstr(fmt::format(
                       "-c -t hw --platform card -g -k grow_1 -o {0}.1.xo {0}.cl\n", key)));
  EXPECT_THAT(amd,
              HasSubstr(fmt::format("-l -t hw --platform card -g -o {0}.xclbin {0}.1.xo\n", key)));
}

}  // namespace
}  // namespace heddle::test
