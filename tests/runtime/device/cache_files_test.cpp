// The disk cache's files, whatever happens to the disk.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "runtime/cache/disk_cache.hpp"
#include "support/errors.hpp"
#include "support/surroundings.hpp"

namespace heddle::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

class CacheFiles : public ::testing::Test {
 protected:
  CacheFiles() { GTEST_FLAG_SET(death_test_style, "fast"); }  // the child needs this folder

  void age_files(std::chrono::hours by) const {
    for (const auto& file : folder.files())
      fs::last_write_time(file, fs::last_write_time(file) - by);
  }
  /// From now on, no file of this process grows beyond 1000 bytes.
  static void fill_disk() {
    const rlimit small{1000, 1000}, none{0, 0};
    setrlimit(RLIMIT_FSIZE, &small);
    setrlimit(RLIMIT_CORE, &none);
  }

  TemporaryFolder folder;
  ScopedVariable place{"HEDDLE_CACHE", folder.path() + "/new/cache"};
  ScopedVariable size{"HEDDLE_CACHE_MB", "1"};
  detail::DiskCache cache;
  std::string binary = std::string(300'000, 'b');
};

TEST_F(CacheFiles, ArePrivateAndDistrustedOtherwise) {
  cache.insert("key", binary);
  const fs::path entry = folder.files().at(0), moved = folder.path() + "/moved";
  for (const fs::path& path : {entry, cache.folder(), cache.folder().parent_path()}) {
    EXPECT_EQ(fs::status(path).permissions() & ~fs::perms::owner_all, fs::perms::none) << path;
  }
  EXPECT_EQ(cache.find("key"), binary);
  fs::permissions(entry, fs::perms::group_write, fs::perm_options::add);
  EXPECT_FALSE(cache.find("key"));
  cache.insert("key", binary);
  fs::rename(entry, moved);
  fs::create_symlink(moved, entry);
  EXPECT_FALSE(cache.find("key"));
  fs::remove(entry);
  ASSERT_EQ(mkfifo(entry.c_str(), S_IRWXU), 0);
  EXPECT_FALSE(cache.find("key"));
}

TEST_F(CacheFiles, StayWithinTheLimitAndTheLeastRecentGoFirst) {
  for (const char* key : {"a", "b", "c"}) {
    cache.insert(key, binary);
    age_files(1h);
  }
  EXPECT_TRUE(cache.find("a"));
  cache.insert("d", binary);
  cache.insert("larger than the cache", std::string(1 << 20, 'x'));
  EXPECT_LE(cache.usage().bytes, 1 << 20);
  for (const char* key : {"a", "c", "d"}) EXPECT_EQ(cache.find(key), binary) << key;
  EXPECT_FALSE(cache.find("b"));
  const ScopedVariable wrong("HEDDLE_CACHE_MB", "1G");
  EXPECT_TRUE(throws_with([] { detail::DiskCache(); }, "HEDDLE_CACHE_MB", "1G"));
}

TEST_F(CacheFiles, AreClearedWithoutTouchingOthers) {
  cache.insert("key", binary);
  for (const char* name : {"notes.heddle", "0123456789abcdef", "0123456789abcdef.tar.gz"})
    std::ofstream(cache.folder() / name) << "the user's";
  EXPECT_EQ(cache.usage().files, 1);
  cache.clear();
  EXPECT_FALSE(cache.find("key"));
  EXPECT_EQ(folder.files().size(), 3U);
}

TEST_F(CacheFiles, SurviveAKillInMidWrite) {
  cache.insert("key", "old");
  EXPECT_EXIT((fill_disk(), cache.insert("key", binary)), ::testing::KilledBySignal(SIGXFSZ), "");
  EXPECT_EQ(cache.find("key"), "old");
  EXPECT_EQ(folder.files().size(), 2U);
  age_files(2h);
  cache.insert("key", binary);
  EXPECT_EQ(cache.find("key"), binary);
  EXPECT_EQ(folder.files().size(), 1U);
}

TEST_F(CacheFiles, SurviveAFullDisk) {
  cache.insert("key", "old");
  const auto write = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    fill_disk();
    cache.insert("key", binary);
    _exit(0);
  };
  EXPECT_EXIT(write(), ::testing::ExitedWithCode(0), "");
  EXPECT_EQ(cache.find("key"), "old");
  EXPECT_EQ(folder.files().size(), 1U);
}

TEST_F(CacheFiles, AreStillReadInAFolderThatIsReadOnly) {
  const auto use = [&] {
    // Permissions do not bind root.
    constexpr uid_t nobody = 65534;
    if (geteuid() == 0 && chown(folder.path().c_str(), nobody, nobody) == 0)
      std::ignore = setuid(nobody);
    cache.insert("kept", binary);
    fs::permissions(cache.folder(), fs::perms::owner_read | fs::perms::owner_exec);
    cache.insert("new", binary);
    const bool works = cache.find("kept") == binary && (geteuid() == 0 || !cache.find("new"));
    fs::permissions(cache.folder(), fs::perms::owner_all);
    _exit(works ? 0 : 1);
  };
  EXPECT_EXIT(use(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace heddle::test
