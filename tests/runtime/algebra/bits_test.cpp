// Random bits survive a write, a copying kernel and a read.
#include <cstring>
#include <functional>

#include "runtime/algebra/samples.hpp"

namespace heddle::test {
namespace {

constexpr int count = 1021;

static_assert(sizeof(Vec<float, 3>) == 16 && alignof(Vec<float, 3>) == 16);
static_assert(sizeof(Vec<half, 16>) == 32 && alignof(Vec<double, 16>) == 128);
static_assert(sizeof(Vec<float, 19>) == 76);

/// One type's part in a test: it is copied once by a work-item and once by a whole-field statement.
struct Copies {
  std::function<void(Index)> copy_element;
  std::function<void()> copy_field;
  std::function<void(bool blocking)> write;
  std::function<void()> check;
};

void randomise(void* cells, std::size_t bytes) {
  static std::mt19937 engine(1);
  std::generate_n(static_cast<std::uint8_t*>(cells), bytes, std::ref(engine));
}

void expect_same_bits(const void* got, const void* sent, std::size_t cell_bytes,
                      std::size_t used_bytes, const char* which) {
  for (std::size_t offset = 0; offset < count * cell_bytes; offset += cell_bytes) {
    ASSERT_EQ(std::memcmp(static_cast<const char*>(got) + offset,
                          static_cast<const char*>(sent) + offset, used_bytes),
              0)
        << which << ", cell " << offset / cell_bytes << " of " << used_bytes << " bytes";
  }
}

template <class V>
Copies copies_of(std::size_t used_bytes = sizeof(V)) {
  struct Fields {
    std::vector<V> sent = std::vector<V>(count);
    Array<V> source{device(), count}, by_item{device(), count}, by_statement{device(), count};
    // With more axes, the usual storage is by component.
    Field<V, 2> apart{device(), {count, 1}};
  };
  const auto f = std::make_shared<Fields>();
  return {[f](const Index& i) { f->by_item[i] = f->source[i]; },
          [f] { f->by_statement = f->source; },
          [f](bool blocking) {
            randomise(f->sent.data(), count * sizeof(V));
            blocking ? f->source.write(f->sent) : f->source.write_async(f->sent);
            blocking ? f->apart.write(f->sent) : f->apart.write_async(f->sent);
          },
          [f, used_bytes] {
            const V* sent = f->sent.data();
            expect_same_bits(f->by_item.read().data(), sent, sizeof(V), used_bytes, "item");
            expect_same_bits(f->by_statement.read().data(), sent, sizeof(V), used_bytes, "field");
            expect_same_bits(f->apart.read().data(), sent, sizeof(V), used_bytes, "by component");
          }};
}

void expect_bits_survive(const std::vector<Copies>& all) {
  const Program copy([&] {
    for_each(count, [&](const Index& i) {
      for (const Copies& each : all) each.copy_element(i);
    });
    for (const Copies& each : all) each.copy_field();
  });
  for (const bool blocking : {true, false}) {
    SCOPED_TRACE(blocking ? "write" : "write_async");
    for (const Copies& each : all) each.write(blocking);
    copy.run();
    for (const Copies& each : all) each.check();
  }
}

template <class T>
void expect_bits_survive_at_every_width() {
  expect_bits_survive({copies_of<T>(), copies_of<Vec<T, 2>>(), copies_of<Vec<T, 3>>(3 * sizeof(T)),
                       copies_of<Vec<T, 4>>(), copies_of<Vec<T, 8>>(), copies_of<Vec<T, 16>>()});
}

TEST(Bits, Int8) { expect_bits_survive_at_every_width<std::int8_t>(); }
TEST(Bits, Uint8) { expect_bits_survive_at_every_width<std::uint8_t>(); }
TEST(Bits, Int16) { expect_bits_survive_at_every_width<std::int16_t>(); }
TEST(Bits, Uint16) { expect_bits_survive_at_every_width<std::uint16_t>(); }
TEST(Bits, Int32) { expect_bits_survive_at_every_width<std::int32_t>(); }
TEST(Bits, Uint32) { expect_bits_survive_at_every_width<std::uint32_t>(); }
TEST(Bits, Int64) { expect_bits_survive_at_every_width<std::int64_t>(); }
TEST(Bits, Uint64) { expect_bits_survive_at_every_width<std::uint64_t>(); }
TEST(Bits, Half) { expect_bits_survive_at_every_width<half>(); }
TEST(Bits, Float) { expect_bits_survive_at_every_width<float>(); }
TEST(Bits, Double) {
  SKIP_WITHOUT_DOUBLE();
  expect_bits_survive_at_every_width<double>();
}
TEST(Bits, Struct) { expect_bits_survive({copies_of<Pair>()}); }

}  // namespace
}  // namespace heddle::test
