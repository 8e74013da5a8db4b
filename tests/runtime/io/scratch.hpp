#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <heddle/heddle.hpp>
#include <numeric>
#include <sstream>

#include "support/device.hpp"
#include "support/errors.hpp"

namespace heddle::test {

struct Point {
  float x;
  Vec<float, 2> yz;
};
HEDDLE_STRUCT(Point, x, yz);

struct Tagged {
  float mass;
  int tag;
};
HEDDLE_STRUCT(Tagged, mass, tag);

/// A test with an empty folder of its own.
class Scratch : public ::testing::Test {
 protected:
  Scratch() : folder_(::testing::TempDir() + "heddle-XXXXXX") {
    EXPECT_NE(mkdtemp(folder_.data()), nullptr);
  }
  ~Scratch() override { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  std::string file_with(const std::string& name, std::string_view bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }
  std::string contents(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(path(name), std::ios::binary).rdbuf()).str();
  }
  std::vector<std::string> files() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
  }

 private:
  std::string folder_;
};

/// Its cells hold 0, 1, 2 and so on, with x fastest.
template <class T, int N>
Field<T, N> counting(const detail::PerAxis<N>& shape) {
  Field<T, N> field(device(), shape);
  std::vector<T> values(field.size());
  std::iota(values.begin(), values.end(), T{});
  field.write(values);
  return field;
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace heddle::test
