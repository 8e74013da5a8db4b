// One solver on many processes: fields on a distributed device are split into a box for each rank.
#pragma once

#include <mpi.h>

#include <heddle/heddle.hpp>

namespace heddle {
namespace mpi {

struct Options {
  /// How many ranks lie along x, y and z. With 0 the library chooses, for each shape.
  std::array<int, 3> ranks_along = {};
  /// This rank's share of the cells, beside the other ranks' weights.
  double weight = 1;
  /// A rank that spans a periodic field along one of these axes exchanges those faces with itself,
  /// as it would with neighbours. That shows on one device what halos cost.
  std::array<bool, 3> self_exchange = {};
};

/// A device whose fields are split among the communicator's ranks, which all call this. From then
/// on they make the same calls on it in the same order. Ranks of one machine that pass the same GPU
/// are spread over all those like it. The communicator stays the caller's, as does MPI_Init.
Device distribute(MPI_Comm communicator, const Device& device, const Options& options = {});

/// The half-open box from `low` to `high`.
template <int N>
struct Box {
  std::array<std::int64_t, N> low{};
  std::array<std::int64_t, N> high{};

  std::int64_t size() const {
    std::int64_t cells = 1;
    for (std::size_t axis = 0; axis < N; ++axis) cells *= high[axis] - low[axis];
    return cells;
  }
};

/// What this rank has sent to others for statements, since the device was made.
struct Traffic {
  std::int64_t exchanges = 0;
  std::int64_t bytes = 0;
};
Traffic traffic(const Device& device);

}  // namespace mpi

namespace detail {
mpi::Box<max_rank> local_box(const Named& field);
void read_local(const Named& field, const HostLayout& layout, void* cells, Where where);
void write_local(const Named& field, const HostLayout& layout, const void* cells,
                 std::int64_t count, Where where);
template <class T>
using HostCell = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;
}  // namespace detail

namespace mpi {

/// The cells of a field or view that this rank owns; perhaps none. On an ordinary device, all.
template <class T, int N>
Box<N> local_box(const Field<T, N>& field) {
  const auto wide = detail::local_box(field);
  Box<N> box;
  for (std::size_t axis = 0; axis < N; ++axis) {
    box.low[axis] = wide.low[axis];
    box.high[axis] = wide.high[axis];
  }
  return box;
}

/// Those cells, densely with x fastest. Every rank calls these two, each for its own box.
template <class T, int N>
std::vector<T> read_local(const Field<T, N>& field,
                          detail::Where where = detail::Where::current()) {
  std::vector<detail::HostCell<T>> cells(static_cast<std::size_t>(local_box(field).size()));
  detail::read_local(field, detail::host_layout<T>(), cells.data(), where);
  return {cells.begin(), cells.end()};
}
template <class T, int N>
void write_local(Field<T, N>& field, const std::vector<T>& values,
                 detail::Where where = detail::Where::current()) {
  const std::vector<detail::HostCell<T>> cells(values.begin(), values.end());
  detail::write_local(field, detail::host_layout<T>(), cells.data(), std::ssize(cells), where);
}

}  // namespace mpi
}  // namespace heddle
