// CUB's algorithms and a bare kernel, on device memory. Each queues its work in the stream.
#pragma once

#include <cstdint>

struct CUstream_st;

namespace bench::peer {

/// The read-only and written memory of one call, and the stream.
template <class T>
struct Call {
  const T* from;
  T* to;
  int count;
  CUstream_st* stream;
};

void sum(const Call<float>& call);
void exclusive_sum(const Call<std::uint32_t>& call);
void sort(const Call<std::uint32_t>& call);
/// to += from / 2.
void add_half(const Call<float>& call);
/// to = from + 2 * to.
void triad(const Call<float>& call);

}  // namespace bench::peer
