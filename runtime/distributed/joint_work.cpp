#include "runtime/distributed/joint_work.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "elements/recorder.hpp"
#include "runtime/distributed/distribution.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/links.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/program/routine.hpp"

namespace heddle::detail {
namespace {

class JointWork final : public Routine {
 public:
  explicit JointWork(std::function<void()> work) : work_(std::move(work)) {}

  std::string name() const override { return "work on particles"; }
  void prepare(DeviceState& /*device*/) override {}
  void run(DeviceState& device, std::span<Buffer* const> /*buffers*/) override {
    const LocalFields local_fields;
    device.ranks->or_abort(work_);
  }

 private:
  std::function<void()> work_;
};

constexpr const char* passing = "passing particles or their deposits";

}  // namespace

void submit_joint_work(std::function<void()> work, std::vector<ViewRef> reads,
                       std::vector<ViewRef> writes, Where where) {
  DeviceState& device = *storage_of(*writes.front()->grid).device;
  const auto routine = std::make_shared<JointWork>(std::move(work));
  Statement statement{RoutineCall{routine, std::move(reads), std::move(writes)}, where};
  if (is_recording_program()) return append_statement(std::move(statement));
  const auto guard = device.lock();
  device.ranks->call(where, [&] {
    use_grids(device, inventory_of_program({&statement, 1}).grids,
              [&] { routine->run(device, {}); });
  });
}

ViewRef own_cells_to_write(const ViewRef& field) {
  const Grid& grid = *field->grid;
  ViewRef cells = window_of(grid)->view(*field, own_box(grid));
  ++distribution_of(grid).version;
  ++ranks_of(grid).changes;
  return cells;
}

std::vector<std::int64_t> trade_numbers(Ranks& ranks, std::span<const int> peers,
                                        std::vector<std::int64_t> numbers) {
  const auto post = std::make_shared<std::array<std::vector<std::int64_t>, 2>>();
  auto& [sent, received] = *post;
  sent = received = std::move(numbers);
  std::vector<Message> messages;
  for (const int peer : peers) {
    messages.push_back({peer, true, &sent[peer], sizeof(std::int64_t), post});
    messages.push_back({peer, false, &received[peer], sizeof(std::int64_t), post});
  }
  ranks.pass(messages, {passing, 1});
  return received;
}

std::string deliver(Ranks& ranks, std::span<const std::string_view> parcels) {
  const auto has_any = [](const Ranks::Words& words) { return words[0] != 0; };
  if (std::ranges::none_of(
          ranks.gather({!std::ranges::all_of(parcels, &std::string_view::empty)}, {passing}),
          has_any))
    return {};

  std::vector<int> others;
  std::vector<std::int64_t> sizes;
  for (int peer = 0; peer < ranks.count; ++peer) {
    if (peer != ranks.rank) others.push_back(peer);
    sizes.push_back(std::ssize(parcels[peer]));
  }
  sizes = trade_numbers(ranks, others, sizes);

  struct Post {
    std::vector<std::string> sent;
    std::string received;
  };
  const auto post = std::make_shared<Post>();
  std::vector<Message> messages;
  post->received.resize(std::reduce(sizes.begin(), sizes.end()));
  post->sent.reserve(ranks.count);
  char* next = post->received.data();
  for (int peer = 0; peer < ranks.count; next += sizes[peer++]) {
    const std::string_view parcel = parcels[peer];
    if (peer == ranks.rank) {
      std::ranges::copy(parcel, next);
      continue;
    }
    if (post->sent.empty() || parcel != post->sent.back()) post->sent.emplace_back(parcel);
    if (!parcel.empty())
      messages.push_back({peer, true, post->sent.back().data(), std::ssize(parcel), post});
    if (sizes[peer] > 0) messages.push_back({peer, false, next, sizes[peer], post});
  }
  ranks.pass(messages, {passing, 2});
  return std::move(post->received);
}

void trade_cells(Ranks& ranks, const Consignment& out, const Consignment& in, std::int64_t most) {
  // The links keep their buffers for good, so a flood goes in parts.
  constexpr std::uint64_t part_bytes = 16 << 20;
  const std::int64_t cell_bytes = out.cells->element_bytes();
  const auto part = static_cast<std::int64_t>(std::bit_floor(part_bytes / cell_bytes));
  for (std::int64_t done = 0; done < most; done += part) {
    std::vector<Parcel> parcels;
    for (const Consignment* side : {&out, &in}) {
      std::int64_t first = 0;
      for (int peer = 0; peer < ranks.count; first += side->counts[peer++]) {
        const std::int64_t low = first + done;
        const std::int64_t high = first + std::min(done + part, side->counts[peer]);
        if (low >= high) continue;
        parcels.push_back(
            {peer, side == &out, box_view(side->cells, {&low, 1}, {&high, 1}, {}), true});
        if (side == &out) ranks.bytes_sent += (high - low) * cell_bytes;
      }
    }
    ++ranks.exchanges;
    for (bool has_passed = false; !has_passed;) has_passed = carry(ranks, parcels, {passing, 3});
  }
}

}  // namespace heddle::detail
