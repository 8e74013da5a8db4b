#include <unistd.h>

#include <csignal>

#include "runtime/io/file.hpp"
#include "runtime/io/scratch.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::UnorderedElementsAre;
using PartialFiles = Scratch;

TEST_F(PartialFiles, ThoseOfKilledRunsGoWithTheNextFile) {
  for (const char* name : {"a", "b", "c"}) {
    const auto killed_while_writing = [&] {
      const detail::OutputFile file(path(name));
      std::raise(SIGKILL);
    };
    EXPECT_EXIT(killed_while_writing(), ::testing::KilledBySignal(SIGKILL), "");
    EXPECT_THAT(files(), ElementsAre(EndsWith(".partial")));
  }
  file_with("d.99999999-0.partial", "as version 0.1 named it");
  detail::write_file(path("d"), "text");
  EXPECT_THAT(files(), ElementsAre("d"));
}

TEST_F(PartialFiles, ThoseInUseAndTheUsersOwnStay) {
  const std::string live = fmt::format("a.{}-0.partial", getppid());
  const std::string users = "notes.99999999-12.partial", remote = "a.99999999-0-00000000.partial";
  for (const std::string& name : {live, users, remote}) file_with(name, "");
  detail::OutputFile slow(path("a"));
  slow.write("slow");
  detail::write_file(path("a"), "quick");
  slow.commit();
  EXPECT_EQ(contents("a"), "slow");
  EXPECT_THAT(files(), UnorderedElementsAre("a", live, users, remote));

  const auto written = std::filesystem::last_write_time(path(remote));
  std::filesystem::last_write_time(path(remote), written - std::chrono::hours(1));
  detail::write_file(path("a"), "again");
  EXPECT_THAT(files(), UnorderedElementsAre("a", live, users));
}

}  // namespace
}  // namespace heddle::test
