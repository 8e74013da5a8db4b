// Checked mode fails on every rank, when and as it does on one device.
#include <gmock/gmock.h>

#include "job.hpp"
#include "support/errors.hpp"

namespace heddle {
namespace {

std::string message_of(const std::function<void()>& wait) {
  try {
    wait();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

/// Only the last rank divides by zero, in the second step.
std::vector<std::string> division_messages(const Device& device) {
  Field<int, 2> u(device, {9, 23}, Boundary::periodic());
  u.set_name("u");
  std::vector<int> cells(u.size(), 7);
  cells[20 * 9 + 6] = 2;
  u.write(cells);
  Scalar<int> total(device);
  const Program step(
      [&] {
        auto inner = u.view({1, 2}, {8, 22});
        inner += 0 * (inner(0, 1) / (inner - 1)) - 1;
        total = sum(u);
      },
      {.checked = true});
  std::vector<std::string> messages;
  for (const auto& wait : std::vector<std::function<void()>>{
           [&] { device.wait(); }, [&] { total.get(); }, [&] { mpi::read_local(u); },
           [&] { save_npy("/dev/null", u); }}) {
    u.write(cells);
    step.run(3);
    messages.push_back(message_of(wait));
    EXPECT_EQ(total.get(), 7 * 9 * 23 - 5 - 3 * 7 * 20);
  }
  return messages;
}

TEST(Checks, NameTheCellOfTheWholeFieldAtTheNextWait) {
  const std::vector<std::string> messages = division_messages(test::distributed());
  EXPECT_THAT(messages[0], testing::HasSubstr(
                               R"(a view (7 x 20) of field "u" (9 x 23), at (5, 18), in step 1)"));
  EXPECT_EQ(messages, division_messages(test::device()));
}

TEST(Checks, OfWorkItemsReachEveryRank) {
  const Device device = test::distributed();
  Array<int> a(device, 20), b(device, 20);
  Program([&] { for_each(20, [&](Index i) { b[i] = a[i + 1]; }); }, {.checked = true}).run();
  EXPECT_TRUE(test::throws_with([&] { b.read(); }, "out of range, at index (20)"));
  EXPECT_EQ(b.read(), std::vector(20, 0));
}

}  // namespace
}  // namespace heddle
