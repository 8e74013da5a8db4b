// A kernel over as many things as the device has counted.
#pragma once

#include "elements/statement.hpp"
#include "runtime/particles/space.hpp"

namespace heddle::detail::particles {

bool is_gpu(const Device& device);

struct Sweep {
  const Device& device;
  std::int64_t most;
  Where where;
  bool is_sparse = false;  // the count is mostly far below the most

  ItemKernel record(Callback<Value()> count, Callback<void(const Value&)> body) const;
  void run(Callback<Value()> count, Callback<void(const Value&)> body) const;
  /// Over the most.
  void run(Callback<void(const Value&)> body) const;
};

/// Where that one of so many equal chunks starts.
Value chunk_start(const Value& chunk, std::int64_t chunks, const Value& count);
void submit_kernel(ItemKernel kernel, Where where);
void on_one_item(Callback<void()> body, Where where);
/// Returns the element's old value.
Value add_atomically(const Memory& memory, const Value& i, const Value& value);

}  // namespace heddle::detail::particles
