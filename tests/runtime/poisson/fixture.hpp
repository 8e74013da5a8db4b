#pragma once

#include <gtest/gtest.h>

#include "support/device.hpp"
#include "support/full.hpp"

namespace heddle::test {

class Poisson : public testing::Test {
  void SetUp() override {
    SKIP_WITHOUT_DOUBLE();
    SKIP_ON_OCLGRIND();
  }
};

/// The parameter says whether to ask for multigrid.
class EitherMethod : public Poisson, public testing::WithParamInterface<bool> {};

inline std::string method_name(const testing::TestParamInfo<bool>& info) {
  return info.param ? "Multigrid" : "Default";
}

}  // namespace heddle::test
