// tests/io_exchange has NumPy's own files, of every type, order and version.
#include "runtime/io/scratch.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;
using Npy = Scratch;

std::string npy(const std::string& header, const std::string& data = "") {
  return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(header.size()) + '\0' + header +
         data;
}
std::string npy(const std::string& descr, const std::string& shape, const std::string& data) {
  return npy("{'descr': '" + descr + "', 'fortran_order': False, 'shape': " + shape + ", }\n",
             data);
}

TEST_F(Npy, XIsTheLastAxis) {
  save_npy(path("u.npy"), counting<short, 2>({3, 2}));
  const std::string file = contents("u.npy");
  EXPECT_THAT(file,
              ::testing::HasSubstr("'descr': '<i2', 'fortran_order': False, 'shape': (2, 3)"));
  EXPECT_EQ(file.substr(128), bytes_of<short>({0, 1, 2, 3, 4, 5}));
  EXPECT_THAT((load_npy<short, 2>(device(), path("u.npy")).shape()), ElementsAre(3, 2));
}

TEST_F(Npy, ViewsScalarsAndEmptyFields) {
  auto u = counting<int, 2>({4, 3});
  save_npy(std::filesystem::path(path("view.npy")), u.view({1, 1}, {3, 3}));
  load_npy(path("view.npy"), u.view({0, 0}, {2, 2}));
  EXPECT_THAT(u.read(), ElementsAre(5, 6, 2, 3, 9, 10, 6, 7, 8, 9, 10, 11));

  save_npy(path("column.npy"), u.slice(0, 3));
  EXPECT_THAT((load_npy<int, 1>(device(), path("column.npy")).read()), ElementsAre(3, 7, 11));

  Scalar<float> given(device(), 2.5), taken(device());
  save_npy(path("scalar.npy"), given);
  load_npy(path("scalar.npy"), taken);
  EXPECT_EQ(taken.get(), 2.5);

  save_npy(path("empty.npy"), Field<float, 2>(device(), {0, 7}));
  EXPECT_THAT((load_npy<float, 2>(device(), path("empty.npy")).shape()), ElementsAre(0, 7));
}

TEST_F(Npy, AStructOfOneTypeIsAVector) {
  Array<Point> points(device(), std::vector<Point>{{1, {2, 3}}, {4, {5, 6}}});
  save_npy(path("p.npy"), points);
  const auto table = load_npy<float, 2>(device(), path("p.npy"));
  EXPECT_THAT(table.shape(), ElementsAre(3, 2));
  EXPECT_THAT(table.read(), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ((load_npy<Point, 1>(device(), path("p.npy")).read()[1].yz[0]), 5);
  EXPECT_TRUE(throws_with([&] { save_npy(path("t.npy"), Array<Tagged>(device(), 2)); }, "t.npy",
                          "several types"));
}

TEST_F(Npy, OtherSpellingsOfTheHeader) {
  for (const char* header :
       {R"({"shape":(3,),"descr":"u1","fortran_order":False})",
        "{ 'descr' : '=u1' ,\r\n'fortran_order': True, 'shape': ( 3L , ) }  "}) {
    const auto u = load_npy<std::uint8_t, 1>(device(), file_with("u.npy", npy(header, "abc")));
    EXPECT_THAT(u.read(), ElementsAre('a', 'b', 'c')) << header;
  }
  const auto truth =
      load_npy<bool, 1>(device(), file_with("b.npy", npy("|b1", "(2,)", "\xff\x02")));
  EXPECT_EQ(count(truth).get(), 2);
}

TEST_F(Npy, ConvertsOnlyWhenAsked) {
  // The last lies just above a tie between two halves, and rounds onto the tie as a float.
  const auto file = file_with("d.npy", npy("<f8", "(2,)", bytes_of<double>({-3, 2049.00000001})));
  EXPECT_TRUE(throws_with([&] { load_npy<float, 1>(device(), file); }, "d.npy", "float64",
                          "float32", "Convert::yes"));
  EXPECT_THAT((load_npy<float, 1>(device(), file, Convert::yes).read()), ElementsAre(-3, 2049));
  EXPECT_THAT((load_npy<half, 1>(device(), file, Convert::yes).read()), ElementsAre(-3, 2050));
  EXPECT_TRUE(
      throws_with([&] { load_npy<int, 1>(device(), file, Convert::yes); }, "2049.0", "int32"));
  EXPECT_TRUE(throws_with([&] { load_npy<unsigned, 1>(device(), file, Convert::yes); }, "-3"));

  const auto big = file_with("big.npy", npy("<f8", "(1,)", bytes_of<double>({1e300})));
  EXPECT_TRUE(throws_with([&] { load_npy<float, 1>(device(), big, Convert::yes); }, "1e+300"));
}

TEST_F(Npy, BadFilesAreRefusedAndChangeNothing) {
  auto u = counting<float, 2>({3, 2});
  u.set_name("heat");
  const std::string data(24, 'x');
  const std::pair<std::string, const char*> cases[] = {
      {npy("<f4", "(3, 2)", data), "(3, 2), and the field 'heat' needs (2, 3): x is NumPy's last"},
      {npy("<f4", "(6,)", data), "its shape is (6,)"},
      {npy("<f4", "(2, 3)", data.substr(1)), "truncated: float32 of shape (2, 3) takes 24 bytes"},
      {npy("<f4", "(2, 3)", data + data), "too long"},
      {npy("<f4", "(100000, 100000)", data), "takes 40000000000 bytes, and 24 follow"},
      {npy("<f4", "(4294967296, 4294967296)", ""), "larger than any array"},
      {npy("<f4", "(-2, -3)", data), "where an extent should be"},
      {npy("<c8", "(3,)", data), "complex64, not float32"},
      {npy("<U1", "(2, 3)", data), "'<U1'"},
      {npy("|O", "(2, 3)", data), "pickled"},
      {npy("{'descr': [('a', '<f4')]}"), "records"},
      {npy("{'descr': '<f4', 'shape': ()}"), "lacks 'fortran_order'"},
      {std::string("\x93NUMPY\x04") + '\0', "version 4.0"},
      {"PK\x03\x04", ".npz"},
      {"1,2,3\n", "no NPY file: it starts with \"1,2,3\\x0a\""},
      {"", "empty"}};
  for (const auto& bad : cases) {
    EXPECT_TRUE(
        throws_with([&] { load_npy(file_with("u.npy", bad.first), u); }, "u.npy", bad.second));
  }
  const std::string whole = npy("<f4", "(2, 3)", data);
  for (std::size_t size = 1; size < whole.size(); ++size) {
    const auto cut = file_with("cut.npy", whole.substr(0, size));
    EXPECT_TRUE(throws_with([&] { load_npy(cut, u); }, "truncated"));
  }
  EXPECT_TRUE(throws_with([&] { load_npy(path("none.npy"), u); }, "none.npy", "No such file"));
  EXPECT_TRUE(throws_with([&] { load_npy(path(""), u); }, "folder"));
  EXPECT_TRUE(
      throws_with([&] { load_npy<float, 3>(device(), file_with("u.npy", whole)); }, "3 axes"));
  EXPECT_THAT(u.read(), ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST_F(Npy, WritesThroughALinkAndNamesAMissingFolder) {
  const auto u = counting<int, 1>(2);
  std::filesystem::create_symlink(file_with("real.npy", "old"), path("link.npy"));
  save_npy(path("link.npy"), u);
  EXPECT_THAT(contents("real.npy"), ::testing::StartsWith("\x93NUMPY"));
  EXPECT_TRUE(throws_with([&] { save_npy(path("no/u.npy"), u); }, "no/u.npy", "folder"));
  EXPECT_TRUE(throws_with([&] { Program([&] { save_npy(path("u.npy"), u); }); }, "Program"));
  EXPECT_THAT(files(), ElementsAre("link.npy", "real.npy"));
}

}  // namespace
}  // namespace heddle::test
