#include "runtime/distributed/joint_work.hpp"

#include <algorithm>
#include <numeric>

#include "elements/recorder.hpp"
#include "runtime/distributed/distribution.hpp"
#include "runtime/distributed/hooks.hpp"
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

std::string deliver(Ranks& ranks, std::span<const std::string_view> parcels) {
  constexpr const char* what = "passing particles or their deposits";
  const auto has_any = [](const Ranks::Words& words) { return words[0] != 0; };
  if (std::ranges::none_of(
          ranks.gather({!std::ranges::all_of(parcels, &std::string_view::empty)}, {what}), has_any))
    return {};

  struct Post {
    std::vector<std::int64_t> sizes_sent, sizes_received;
    std::vector<std::string> sent;
    std::string received;
  };
  const auto post = std::make_shared<Post>();
  for (const std::string_view parcel : parcels) post->sizes_sent.push_back(std::ssize(parcel));
  post->sizes_received = post->sizes_sent;
  std::vector<Message> messages;
  for (int peer = 0; peer < ranks.count; ++peer) {
    if (peer == ranks.rank) continue;
    messages.push_back({peer, true, &post->sizes_sent[peer], sizeof(std::int64_t), post});
    messages.push_back({peer, false, &post->sizes_received[peer], sizeof(std::int64_t), post});
  }
  ranks.pass(std::exchange(messages, {}), {what, 1});

  post->received.resize(std::reduce(post->sizes_received.begin(), post->sizes_received.end()));
  post->sent.reserve(ranks.count);
  char* next = post->received.data();
  for (int peer = 0; peer < ranks.count; next += post->sizes_received[peer++]) {
    const std::string_view parcel = parcels[peer];
    if (peer == ranks.rank) {
      std::ranges::copy(parcel, next);
      continue;
    }
    if (post->sent.empty() || parcel != post->sent.back()) post->sent.emplace_back(parcel);
    if (!parcel.empty())
      messages.push_back({peer, true, post->sent.back().data(), std::ssize(parcel), post});
    if (const std::int64_t size = post->sizes_received[peer]; size > 0)
      messages.push_back({peer, false, next, size, post});
  }
  ranks.pass(messages, {what, 2});
  return std::move(post->received);
}

std::string send_for_statement(Ranks& ranks, std::span<const std::string> parcels) {
  ++ranks.exchanges;
  for (const std::string& parcel : parcels) ranks.bytes_sent += std::ssize(parcel);
  return deliver(ranks, std::vector<std::string_view>(parcels.begin(), parcels.end()));
}

}  // namespace heddle::detail
