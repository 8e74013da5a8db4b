#include "runtime/backends/cuda/launch_queue.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <boost/container/small_vector.hpp>
#include "elements/fail.hpp"
#include "generator/target.hpp"
#include "runtime/device/exit.hpp"

namespace heddle::detail::cu {
namespace {

constexpr int min_graph_launches = 3;
/// Making a graph costs as much as a few plain runs of it.
constexpr int plain_runs = 2;
constexpr std::size_t remembered_batches = 128;

struct Header {
  CUfunc_st* function;
  std::array<unsigned, 3> groups;
  std::array<unsigned, 3> group;
  unsigned local_bytes;
  unsigned arguments;
};
static_assert(std::has_unique_object_representations_v<Header>);

void for_each_launch(std::string& batch, Callback<void(const KernelNode&)> visit) {
  // Not thread_local: a thread that ends may still launch the steps that it has held.
  boost::container::small_vector<void*, 64> arguments;
  for (char* next = batch.data(); next != batch.data() + batch.size();) {
    Header header{};
    std::memcpy(&header, next, sizeof header);
    next += sizeof header;
    arguments.resize(header.arguments);
    for (void*& argument : arguments) argument = std::exchange(next, next + sizeof(std::uint64_t));
    KernelNode node{.function = header.function,
                    .local_bytes = header.local_bytes,
                    .arguments = arguments.data()};
    std::ranges::copy(header.groups, node.groups);
    std::ranges::copy(header.group, node.group);
    visit(node);
  }
}

}  // namespace

struct LaunchQueue::Graph {
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() {
    if (graph == nullptr || is_exiting()) return;
    const Scope scope = modules.front()->context->enter();
    if (instance != nullptr) driver().destroy_instance(instance);
    driver().destroy_graph(graph);
  }

  void build(std::string& batch) {
    check(driver().create_graph(&graph, 0), "creating a graph");
    for_each_launch(batch, [&](const KernelNode& node) {
      CUgraphNode_st* added = nullptr;
      check(driver().add_kernel_node(&added, graph, nodes.empty() ? nullptr : &nodes.back(),
                                     nodes.empty() ? 0 : 1, &node),
            "adding a kernel to a graph");
      nodes.push_back(added);
    });
    check(driver().instantiate(&instance, graph, 0), "building a graph");
  }

  /// Launches of it that are queued keep their arguments.
  void update(std::string& batch, const std::bitset<batch_launches>& changing) const {
    std::size_t place = 0;
    for_each_launch(batch, [&](const KernelNode& node) {
      if (changing[place])
        check(driver().set_kernel_node(instance, nodes[place], &node), "updating a graph");
      ++place;
    });
  }

  int runs = 0;
  CUgraph_st* graph = nullptr;
  std::vector<CUgraphNode_st*> nodes;
  CUgraphExec_st* instance = nullptr;
  /// While they are loaded, no other function can have the address of one in the key.
  std::vector<std::shared_ptr<const CudaModule>> modules;
};

LaunchQueue::LaunchQueue(ContextRef context)
    : context_(std::move(context)), graphs_(remembered_batches) {}

void LaunchQueue::add(CudaFunction& function, const LaunchSize& size, Stream aside) {
  if (size.local_bytes > function.allowed_local_bytes) {
    const Scope scope = context_->enter();
    check(driver().set_function_attribute(function.handle, max_dynamic_shared_bytes,
                                          static_cast<int>(size.local_bytes)),
          "reserving local memory");
    function.allowed_local_bytes = size.local_bytes;
  }
  KernelNode node{.local_bytes = static_cast<unsigned>(size.local_bytes)};
  std::array<std::int64_t, 3> groups{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    node.group[axis] = static_cast<unsigned>(size.group[axis]);
    groups[axis] = static_cast<std::int64_t>(size.items[axis] / size.group[axis]);
  }
  if (groups[0] > cuda_max_groups[0]) {
    fail("a kernel has {} groups along x, and CUDA allows {}: use two axes", groups[0],
         cuda_max_groups[0]);
  }
  node.groups[0] = static_cast<unsigned>(groups[0]);
  const std::scoped_lock lock(mutex_);
  if (aside != nullptr && launches_ > 0) send();
  for (std::int64_t z = 0; z < groups[2]; z += cuda_max_groups[2]) {
    for (std::int64_t y = 0; y < groups[1]; y += cuda_max_groups[1]) {
      node.groups[1] = static_cast<unsigned>(std::min(groups[1] - y, cuda_max_groups[1]));
      node.groups[2] = static_cast<unsigned>(std::min(groups[2] - z, cuda_max_groups[2]));
      append(function, node, y, z);
    }
  }
  if (aside != nullptr) send(aside);
}

void LaunchQueue::append(const CudaFunction& function, const KernelNode& node, std::int64_t first_y,
                         std::int64_t first_z) {
  const std::array first{first_y, first_z};
  const Header header{function.handle, std::to_array(node.groups), std::to_array(node.group),
                      node.local_bytes,
                      static_cast<unsigned>(function.arguments.size() + first.size())};
  for (const std::span<const std::byte> part : std::array<std::span<const std::byte>, 3>{
           std::as_bytes(std::span(&header, 1)), std::as_bytes(std::span(function.arguments)),
           std::as_bytes(std::span(first))}) {
    batch_.append(reinterpret_cast<const char*>(part.data()), part.size());
  }
  const std::size_t start = key_.size();
  key_.append(batch_, start);
  for (const int position : function.changing_arguments)
    key_.replace(start + sizeof header + position * sizeof(std::uint64_t), sizeof(std::uint64_t),
                 sizeof(std::uint64_t), 0);
  is_changing_[launches_] = !function.changing_arguments.empty();
  if (modules_.empty() || modules_.back() != function.module) modules_.push_back(function.module);
  if (++launches_ == batch_launches) send();
}

Stream LaunchQueue::flushed() {
  const std::scoped_lock lock(mutex_);
  if (launches_ > 0) send();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return context_->compute;
}

Stream LaunchQueue::flushed_quietly() {
  const std::scoped_lock lock(mutex_);
  try {
    if (launches_ > 0) send();
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
  return context_->compute;
}

void LaunchQueue::send(Stream stream) {
  // Whatever happens, a batch is sent only once.
  const auto clear = [](LaunchQueue* queue) {
    queue->batch_.clear();
    queue->key_.clear();
    queue->modules_.clear();
    queue->launches_ = 0;
    queue->is_changing_.reset();
  };
  const std::unique_ptr<LaunchQueue, decltype(clear)> cleared(this, clear);
  const Scope scope = context_->enter();
  if (launches_ >= min_graph_launches) {
    std::shared_ptr<Graph> graph = graphs_.find(key_);
    if (!graph) graphs_.insert(key_, graph = std::make_shared<Graph>());
    if (graph->instance == nullptr && graph->runs++ == plain_runs) {
      graph->modules = modules_;
      graph->build(batch_);
    } else if (graph->instance != nullptr && is_changing_.any()) {
      graph->update(batch_, is_changing_);
    }
    if (graph->instance != nullptr) {
      return check(driver().launch_graph(graph->instance, stream), "launching a graph");
    }
  }
  for_each_launch(batch_, [&](const KernelNode& node) {
    check(driver().launch(node.function, node.groups[0], node.groups[1], node.groups[2],
                          node.group[0], node.group[1], node.group[2], node.local_bytes, stream,
                          node.arguments, nullptr),
          "launching a kernel");
  });
}

}  // namespace heddle::detail::cu
