// Steps over eight cells, and their forms as text.
#pragma once

#include <gtest/gtest.h>

#include <heddle/heddle.hpp>
#include <list>

#include "generator/graph/print_graph.hpp"
#include "generator/graph/verify_graph.hpp"
#include "generator/passes.hpp"
#include "generator/schedule/print_schedule.hpp"
#include "runtime/program/program_state.hpp"

namespace heddle::test {

class SmallSteps : public ::testing::Test {
 protected:
  Array<float> array(const char* name, const Boundary& rule = Boundary::periodic()) const {
    Array<float> field(device, 8, rule);
    field.set_name(name);
    return field;
  }

  const detail::StepGraph& graph_of(detail::Callback<void()> body) {
    return *detail::Inside::handle(programs_.emplace_back(body))->plans()->graph_with_calls();
  }
  static detail::Context context_of(const detail::StepGraph& graph) {
    return {graph.inventory(), {}, {}};
  }

  /// With a new line first, as a raw string has it.
  static std::string text(const auto& form) { return '\n' + to_text(form); }
  static std::string text(const detail::StepGraph& graph) {
    EXPECT_EQ(fault_in(graph), "");
    return '\n' + to_text(graph);
  }

  Device device = Device::offline(DeviceKind::gpu);
  Array<float> u = array("u"), v = array("v"), w = array("w");

 private:
  std::list<Program> programs_;
};

}  // namespace heddle::test
