// Random bits survive a write, a copying kernel and a read.
#include <cstring>
#include <type_traits>

#include <functional>
#include "runtime/algebra/samples.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

constexpr int count = 1021;

static_assert(sizeof(Vec<float, 3>) == 16 && alignof(Vec<float, 3>) == 16);
static_assert(sizeof(Vec<half, 16>) == 32 && alignof(Vec<double, 16>) == 128);
static_assert(sizeof(Vec<float, 19>) == 76);

/// One type's part in a test: it is copied once by a work-item and once by a whole-field statement.
struct Copies {
  virtual ~Copies() = default;
  virtual void copy_element(const Index& i) = 0;
  virtual void copy_field() = 0;
  virtual void write(bool blocking) = 0;
  virtual void check() = 0;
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

template <class V, std::size_t UsedBytes = sizeof(V)>
class CopiesOf final : public Copies {
 public:
  void copy_element(const Index& i) override { by_item_[i] = source_[i]; }
  void copy_field() override { by_statement_ = source_; }
  void write(bool blocking) override {
    randomise(sent_.data(), count * sizeof(V));
    for (Array<V>* to : {&source_, &apart_}) blocking ? to->write(sent_) : to->write_async(sent_);
  }
  void check() override {
    expect_same_bits(by_item_.read().data(), sent_.data(), sizeof(V), UsedBytes, "item");
    expect_same_bits(by_statement_.read().data(), sent_.data(), sizeof(V), UsedBytes, "field");
    expect_same_bits(apart_.read().data(), sent_.data(), sizeof(V), UsedBytes, "by component");
  }

 private:
  static Array<V> by_component() {
    if constexpr (requires(Array<V> array) { array.storage(); }) {
      return {device(), count, {}, Storage::by_component};
    } else {
      return {device(), count};
    }
  }

  std::vector<V> sent_ = std::vector<V>(count);
  Array<V> source_{device(), count}, by_item_{device(), count}, by_statement_{device(), count};
  Array<V> apart_ = by_component();
};

void expect_bits_survive(const std::vector<Copies*>& all) {
  const Program copy([&] {
    for_each(count, [&](const Index& i) {
      for (Copies* each : all) each->copy_element(i);
    });
    for (Copies* each : all) each->copy_field();
  });
  for (const bool blocking : {true, false}) {
    SCOPED_TRACE(blocking ? "write" : "write_async");
    for (Copies* each : all) each->write(blocking);
    copy.run();
    for (Copies* each : all) each->check();
  }
}

template <class T>
void expect_bits_survive_at_every_width() {
  CopiesOf<T> one;
  CopiesOf<Vec<T, 2>> two;
  CopiesOf<Vec<T, 3>, 3 * sizeof(T)> three;
  CopiesOf<Vec<T, 4>> four;
  CopiesOf<Vec<T, 8>> eight;
  CopiesOf<Vec<T, 16>> sixteen;
  if (std::is_unsigned_v<T>) {
    SKIP_UNLESS_FULL();
  }
  expect_bits_survive({&one, &two, &three, &four, &eight, &sixteen});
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
TEST(Bits, Struct) {
  CopiesOf<Pair> pairs;
  expect_bits_survive({&pairs});
}

}  // namespace
}  // namespace heddle::test
