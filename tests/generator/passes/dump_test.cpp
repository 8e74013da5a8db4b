// The forms that HEDDLE_DUMP_PASSES writes, which the manual shows.
#include <gmock/gmock.h>

#include <fstream>
#include <map>
#include <sstream>

#include "small_steps.hpp"
#include "support/surroundings.hpp"

namespace heddle::test {
namespace {

using ::testing::HasSubstr;

std::string contents_of(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

std::string shown_after(const std::string& pass) {
  const std::string page = contents_of(HEDDLE_SOURCE_DIR "/doc/architecture.md");
  const std::string mark = "<!-- after " + pass + " -->\n";
  const std::size_t start = page.find('\n', page.find(mark) + mark.size()) + 1;
  return page.substr(start, page.find("```", start) - start);
}

class Dump : public SmallSteps {
 protected:
  /// The last form that each pass has written.
  std::map<std::string, std::string> forms() const {
    std::vector<std::filesystem::path> files = folder_.files();
    std::ranges::sort(files);
    std::map<std::string, std::string> all;
    for (const auto& file : files) {
      const std::string name = file.stem();
      all[name.substr(name.rfind('-') + 1)] = contents_of(file);
    }
    return all;
  }

 private:
  TemporaryFolder folder_;
  ScopedVariable dump_{"HEDDLE_DUMP", folder_.path()}, passes_{"HEDDLE_DUMP_PASSES", "1"};
};

TEST_F(Dump, TheManualShowsTheRealForms) {
  Array<float> field(device, 1024, Boundary::periodic());
  field.set_name("u");
  const auto body = [&] {
    Array<float> flux(device, 1024, Boundary::periodic());
    flux.set_name("flux");
    flux = field(1) - field;
    field += 0.1 * (flux - flux(-1));
  };
  const Program step(body, {.vector_width = 1});
  EXPECT_THAT(step.source(), ::testing::EndsWith(shown_after("print")));
  EXPECT_THAT(shown_after("print"), HasSubstr("__kernel"));
  for (const char* pass : {"graph", "hazards", "lower"})
    EXPECT_EQ(forms()[pass], shown_after(pass));
  const Program tiled(body, {.tile_depth = 2});
  EXPECT_EQ(forms()["fuse"], shown_after("tiled"));
}

TEST_F(Dump, EachPassLeavesAFile) {
  const Program step([&] { u = u(1); });
  EXPECT_THAT(step.source(Dialect::cuda), HasSubstr("__global__"));
  std::vector<std::string> passes;
  for (const auto& [pass, form] : forms()) passes.push_back(form.empty() ? "" : pass);
  EXPECT_THAT(passes,
              ::testing::UnorderedElementsAre("graph", "dead_values", "handovers", "observers",
                                              "tiles", "compute_again", "reorder", "fuse",
                                              "hazards", "in_place", "blocks", "lower", "join"));
}

TEST_F(Dump, ABrokenFormIsAnInternalErrorThatNamesItsPass) {
  static_assert(!std::is_base_of_v<Error, InternalError>, "no handler of Error may swallow it");
  const auto& graph = graph_of([&] { v = u(1); });
  const auto broken = std::make_shared<detail::StepGraph>(graph.with_nodes({graph[0], graph[0]}));
  const auto plan = [&] { detail::make_plan({broken, "broken", {}, {.verifies = true}}, {}); };
  EXPECT_THAT(plan, ::testing::ThrowsMessage<InternalError>(
                        ::testing::AllOf(HasSubstr("\"graph\""), HasSubstr("report"))));
}

}  // namespace
}  // namespace heddle::test
