#include <cmath>
#include <regex>

#include "runtime/io/scratch.hpp"

namespace heddle::test {
namespace {

using Stl = Scratch;

const Mesh::Triangle triangle{{{0, -1.5, 2}, {0x1p-10, 0, 0}, {0, 250, 0}}};
const std::string text = R"(solid my facet part
  facet normal 0 0 1
    outer loop
      vertex 0 -1.5 2
      vertex 9.765625e-4 0 0
      vertex 0 250 0
    endloop
  endfacet
endsolid my facet part
)";

std::string replaced(const std::string& from, const std::string& to, const std::string& in = text) {
  return std::regex_replace(in, std::regex(from), to);
}

std::string binary(std::string header, std::uint32_t count, const Mesh::Triangle& only = triangle) {
  header.resize(80, ' ');
  std::vector<float> numbers{NAN, 0, 0};
  for (const Mesh::Point& corner : only)
    numbers.insert(numbers.end(), corner.begin(), corner.end());
  return header + bytes_of<std::uint32_t>({count}) + bytes_of(numbers) + "\xff\x7f";
}

TEST_F(Stl, EverySpellingReadsTheSame) {
  std::string capitals = text;
  for (char& c : capitals) c = static_cast<char>(std::toupper(c));
  for (const std::string& file :
       {text, capitals, "\xef\xbb\xbf" + text, "\n\n" + text + "\x1a", replaced("\n", "\r\n"),
        replaced("\n", "\r"), replaced(" ", "\t"), replaced(" my facet part", ""),
        replaced("\n", " ", replaced(" facet part", "")), replaced("250", "+2.500000E+002"),
        replaced("0 0 1", "-1.#IND00 nan -nan(ind)"), replaced(" normal 0 0 1", ""),
        replaced("endsolid", "end solid"), text + "solid\nendsolid", binary("made by CAD", 1),
        binary("solid part", 1), binary("", 1) + "\r\n"}) {
    EXPECT_EQ(load_stl(file_with("part.stl", file)).triangles, std::vector{triangle}) << file;
  }
  const Mesh twice = load_stl(file_with("two.stl", text + text));
  EXPECT_EQ(twice.triangles.size(), 2);
  EXPECT_THAT(twice.bounds().low, ::testing::ElementsAre(0, -1.5, 0));
  EXPECT_THAT(twice.bounds().high, ::testing::ElementsAre(0x1p-10, 250, 2));
}

TEST_F(Stl, ExportersQuirksDoNoHarm) {
  const std::string padded = "solid part" + std::string(70, '\0') + text.substr(text.find('\n'));
  for (const std::string& file : {binary("", 0), binary("solid part", 0) + "\n", padded,
                                  replaced("my facet", std::string(1, '\0')), replaced("\\.", ","),
                                  replaced("  facet normal", "  color 0.8 .1 1e-1\n  facet normal"),
                                  replaced("    outer", "COLOR 255 0 0 255\n outer"),
                                  replaced("  endfacet", "color 1 0 0\nendfacet\ncolor 0,5 0 0")}) {
    EXPECT_EQ(load_stl(file_with("part.stl", file)).triangles, std::vector{triangle}) << file;
  }
}

TEST_F(Stl, TextKeepsTheDigitsOfMapCoordinates) {
  const Mesh mesh = load_stl(file_with("map.stl", replaced("250", "5400000.123")));
  EXPECT_EQ(mesh.bounds().high[1], 5400000.123);
}

TEST_F(Stl, BadFilesAreRefused) {
  const std::pair<std::string, const char*> cases[] = {
      {replaced("-1.5", "-1,5"), "line 4 has \"-1,5\", which may have a decimal comma"},
      {replaced("-1.5|9.765625e-4", "1,250"), "between thousands"},
      {std::string("\x1f\x8b\x08") + std::string(200, '\0'), "compressed with gzip"},
      {"PK\x03\x04", "compressed with zip"},
      {replaced("250", "nan"), "line 6 has \"nan\""},
      {replaced("250", "1e99"), "finite"},
      {replaced("endloop", "vertex 1 1 1"), "line 7 has \"vertex\" where 'endloop'"},
      {"solid\nendsolid\n", "no triangles"},
      {"v 0 0 0\n", "no STL file"},
      {"\xff\xfe" + replaced("[^]", std::string("$&") + '\0'), "UTF-16"},
      {binary("solid", 4'000'000'000), "claims 4000000000 triangles, and it holds 1"},
      {binary("", 1) + std::string(50, ' '), "too long"},
      {binary("", 0) + std::string(20, ' '), "truncated"},
      {binary("", 1, {{{0, INFINITY, 0}}}), "triangle 1 has the coordinate inf"}};
  for (const auto& bad : cases) {
    EXPECT_TRUE(throws_with([&] { load_stl(file_with("b.stl", bad.first)); }, "b.stl", bad.second,
                            "stl_test.cpp:"));
  }
  const auto expect_truncated = [&](const std::string& whole, std::size_t from, std::size_t to) {
    for (std::size_t size = from; size < to; ++size) {
      const auto cut = file_with("cut.stl", whole.substr(0, size));
      EXPECT_TRUE(throws_with([&] { load_stl(cut); }, "truncated")) << size;
    }
  };
  expect_truncated(text, 20, text.find("endsolid"));
  expect_truncated(binary("solid", 1), 82, 134);
}

}  // namespace
}  // namespace heddle::test
