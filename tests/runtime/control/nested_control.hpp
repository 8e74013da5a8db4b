// Random nests of `when`, `every`, loops and called Programs, each also as plain C++ on vectors.
#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <heddle/heddle.hpp>
#include <numeric>

#include "generator/random/dice.hpp"

namespace heddle::test {

class NestedControl {
 public:
  NestedControl(const Device& device, std::uint64_t seed, const Options& options = {})
      : device_(device), dice_(seed), options_(options), total_(device, 1) {
    for (auto& values : host_) {
      for (int i = 0; i < cells; ++i) values.push_back(static_cast<Word>(dice_.bits()));
      fields_.emplace_back(device, cells, Boundary::periodic()).write(values);
    }
  }

  void compare() {
    const Piece body = block(3);
    const Program step(body.record, options_);
    std::int64_t count = 0;
    for (const int steps : {1, 7, 1, 12}) {
      step.run(steps);
      for (int k = 0; k < steps; ++k) body.play(count++);
      expect_same();
    }
    const auto condition = [&] { return (sum(fields_[0]) >> 7U) % 4U == 0U; };
    std::int64_t steps = 0;
    do {
      body.play(count + steps++);
    } while (steps < 9 && (sum_of(0) >> 7U) % 4U != 0U);
    EXPECT_EQ(step.run_until(9, condition), steps);
    EXPECT_EQ(step.steps_run(), count + steps);
    expect_same();
  }

 private:
  using Word = std::uint32_t;
  static constexpr int cells = 48;

  struct Piece {
    std::function<void()> record;
    std::function<void(std::int64_t)> play;  // takes the step
  };

  Word sum_of(int field) const {
    return std::accumulate(host_[field].begin(), host_[field].end(), Word{0});
  }

  void expect_same() {
    for (std::size_t k = 0; k < host_.size(); ++k) EXPECT_EQ(fields_[k].read(), host_[k]);
    EXPECT_EQ(total_.get(), host_total_);
  }

  Piece block(int depth) {
    std::vector<Piece> pieces;
    for (int k = dice_.below(2) + (depth == 3 ? 2 : 0); k >= 0; --k)
      pieces.push_back(depth > 0 && dice_.percent(20 * depth) ? control(depth - 1) : statement());
    return {[=] {
              for (const Piece& piece : pieces) piece.record();
            },
            [=](std::int64_t step) {
              for (const Piece& piece : pieces) piece.play(step);
            }};
  }

  Piece statement() {
    const int a = dice_.below(3), b = (a + 1 + dice_.below(2)) % 3;
    switch (dice_.below(6)) {
      case 0:
        return {[=, this] { swap(fields_[a], fields_[b]); },
                [=, this](std::int64_t) { host_[a].swap(host_[b]); }};
      case 1:
        return {[=, this] { total_ = 3U * total_ + sum(fields_[a]); },
                [=, this](std::int64_t) { host_total_ = 3U * host_total_ + sum_of(a); }};
      case 2:
        return {
            [=, this] { for_each(2, [&](const Index& i) { fields_[a][5 * i] += 977U * total_; }); },
            [=, this](std::int64_t) {
              for (const int i : {0, 5}) host_[a][i] += 977U * host_total_;
            }};
      default:
        return {[=, this] {
                  Array<Word>& u = fields_[a];
                  u = (u(-1) ^ (u >> 3U)) + 5U * fields_[b](1) + cast<Word>(step_index());
                },
                [=, this](std::int64_t step) {
                  const std::vector<Word> u = host_[a];
                  for (int i = 0; i < cells; ++i) {
                    host_[a][i] = (u[(i + cells - 1) % cells] ^ (u[i] >> 3U)) +
                                  5U * host_[b][(i + 1) % cells] + static_cast<Word>(step);
                  }
                }};
    }
  }

  Piece control(int depth) {
    const int a = dice_.below(3), n = 2 + dice_.below(3);
    const Piece body = block(depth);
    const auto holds = [=, this] { return (sum_of(a) >> 9U) % n == 0U; };
    const auto condition = [=, this] { return (sum(fields_[a]) >> 9U) % Word(n) == 0U; };
    switch (dice_.below(6)) {
      case 0:
        return {[=] { every(n, body.record); },
                [=](std::int64_t step) {
                  if (step % n == 0) body.play(step);
                }};
      case 1: return called(body, n - 1);
      case 2:
      case 3:
        return {[=] { when(!condition(), body.record); },
                [=](std::int64_t step) {
                  if (!holds()) body.play(step);
                }};
      default:
        return {[=, this] {
                  Scalar<int> round(device_, 0);
                  total_ += cast<Word>(repeat_until(7, [&] {
                    body.record();
                    round += 1;
                    return condition() || round == 7;
                  }));
                },
                [=, this](std::int64_t step) {
                  Word rounds = 0;
                  do body.play(step);
                  while (++rounds < 7 && !holds());
                  host_total_ += rounds;
                }};
    }
  }

  Piece called(const Piece& body, int steps) {
    const Program& callee = callees_.emplace_back(body.record, options_);
    const auto count = std::make_shared<std::int64_t>(0);
    return {[&callee, steps] { callee.run(steps); },
            [=](std::int64_t) {
              for (int k = 0; k < steps; ++k) body.play((*count)++);
            }};
  }

  Device device_;
  oracle::Dice dice_;
  Options options_;
  std::array<std::vector<Word>, 3> host_;
  Word host_total_ = 1;
  std::deque<Array<Word>> fields_;
  Scalar<Word> total_;
  std::deque<Program> callees_;
};

}  // namespace heddle::test
