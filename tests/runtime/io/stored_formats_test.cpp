// Each file in samples/ was written by the release that brought its format.
#include <fmt/format.h>

#include "runtime/io/scratch.hpp"

#ifdef HEDDLE_HAS_HDF5

namespace heddle::test {
namespace {

struct State {
  FieldList all() const {
    return {{"u", u}, {"flags", flags}, {"solid", solid}, {"grains", grains}, {"time", time}};
  }
  bool is_as_saved() const {
    const std::vector<Tagged> tagged = grains.read();
    return u.read() == std::vector{0.5F, 1.5F, 2.5F, 3.5F, 4.5F, 5.5F} &&
           flags.read() == std::vector(40, -1) && solid.read() == std::vector{true, false, true} &&
           tagged[0].mass == 0.25 && tagged[0].tag == 7 && tagged[1].mass == 8 &&
           tagged[1].tag == -9 && time.get() == 0.125;
  }

  Field<float, 2> u{device(), {3, 2}};
  Array<int> flags{device(), 40};
  Array<bool> solid{device(), 3};
  Array<Tagged> grains{device(), 2};
  Scalar<float> time{device()};
};

class StoredFormats : public Scratch {
 protected:
  static std::string sample(int format) {
    return fmt::format("{}/tests/runtime/io/samples/format{}.h5", HEDDLE_SOURCE_DIR, format);
  }

  /// Whether the file gives the right values, or an error and none.
  bool is_right_or_refused(const std::string& bytes) {
    try {
      const bool is_right =
          load_checkpoint(file_with("b.h5", bytes), state.all()) == 1234 && state.is_as_saved();
      state.u.write(std::vector<float>(6));
      return is_right;
    } catch (const Error&) {
      ++refused;
      return state.u.read() == std::vector<float>(6);
    }
  }

  State state;
  int refused = 0;
};

TEST_F(StoredFormats, EachOneLoads) {
  for (const int format : {1, 2}) {
    const State loaded;
    EXPECT_EQ(load_checkpoint(sample(format), loaded.all()), 1234);
    EXPECT_TRUE(loaded.is_as_saved()) << format;
  }
}

TEST_F(StoredFormats, NoFlippedBitOrZeroedBlockGivesWrongValues) {
  SKIP_ON_OCLGRIND();
  const State saved;
  load_checkpoint(sample(1), saved.all());
  save_checkpoint(path("c.h5"), 1234, saved.all());
  const std::string whole = contents("c.h5");
  for (std::size_t at = 0; at < whole.size(); at += whole[at] == 0 ? 7 : 1) {
    std::string bytes = whole;
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << at % 8);
    EXPECT_TRUE(is_right_or_refused(bytes)) << "byte " << at;
  }
  for (const std::size_t size : {16, 512}) {
    for (std::size_t at = 0; at < whole.size(); at += size) {
      std::string bytes = whole;
      std::fill_n(&bytes[at], std::min(size, bytes.size() - at), '\0');
      EXPECT_TRUE(is_right_or_refused(bytes)) << size << " bytes at " << at;
    }
  }
  EXPECT_GT(refused, 500);
}

TEST_F(StoredFormats, AChunkThatTheFirstFormatsIndexHasLostIsFound) {
  SKIP_ON_OCLGRIND();
  std::filesystem::copy_file(sample(1), path("c.h5"));
  const std::string whole = contents("c.h5");
  const std::size_t index = whole.find("TREE");
  for (std::size_t bit = 0; bit < std::size_t{8} * 56; ++bit) {  // the header and the first key
    std::string bytes = whole;
    bytes[index + bit / 8] = static_cast<char>(bytes[index + bit / 8] ^ 1 << bit % 8);
    EXPECT_TRUE(is_right_or_refused(bytes)) << "bit " << bit;
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace heddle::test

#endif
