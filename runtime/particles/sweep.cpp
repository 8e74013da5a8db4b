#include "runtime/particles/sweep.hpp"

#include <algorithm>
#include <heddle/elements/atomics.hpp>
#include <heddle/runtime/for_each.hpp>

#include "elements/kernel_recorder.hpp"
#include "runtime/algorithms/launch_shape.hpp"
#include "runtime/program/submit.hpp"

namespace heddle::detail::particles {

bool is_gpu(const Device& device) {
  return algorithms::common_target(device).architecture == Architecture::gpu;
}

Value chunk_start(const Value& chunk, std::int64_t chunks, const Value& count) {
  return (chunk * count.as(Type::i64) / chunks).as(count.type());
}

ItemKernel Sweep::record(Callback<Value()> count, Callback<void(const Value&)> body) const {
  constexpr std::int64_t sparse_items = 1 << 15, chunk_size = 1 << 12, most_chunks = 256;
  const auto row = [](std::int64_t size) { return Shape{1, {size, 1, 1, 1}}; };
  const auto each = [&](const Value& i) { body(i); };
  if (!is_gpu(device)) {
    const std::int64_t chunks = std::clamp<std::int64_t>(most / chunk_size, 1, most_chunks);
    const auto walk = [&](std::span<const NodeRef> ids) {
      const Value chunk = ids[0], all = count();
      loop(chunk_start(chunk, chunks, all), chunk_start(chunk + 1, chunks, all), 1, each);
    };
    return record_kernel(row(chunks), row(1), walk, where);
  }
  const bool strides = is_sparse && most > sparse_items;
  const auto take = [&](std::span<const NodeRef> ids) {
    const Value item = ids[0];
    if (strides) return loop(item, count(), sparse_items, each);
    when(item < count().as(Type::i64), [&] { body(item); });
  };
  return record_kernel(row(strides ? sparse_items : most), {}, take, where);
}

void Sweep::run(Callback<Value()> count, Callback<void(const Value&)> body) const {
  submit_kernel(record(count, body), where);
}

void Sweep::run(Callback<void(const Value&)> body) const {
  if (most > 0) run([this] { return algorithms::argument(most); }, body);
}

void submit_kernel(ItemKernel kernel, Where where) {
  kernel.is_over_particles = true;
  Statement statement{std::move(kernel), where};
  submit({&statement, 1});
}

void on_one_item(Callback<void()> body, Where where) {
  for_each(
      1, [&](const Index& /*item*/) { body(); }, where);
}

Value add_atomically(const Memory& memory, const Value& i, const Value& value) {
  const Value element = memory[i];
  return record_atomic(AtomicKind::add, element.node(), {}, value.as(element.type()).node(), {});
}

}  // namespace heddle::detail::particles
