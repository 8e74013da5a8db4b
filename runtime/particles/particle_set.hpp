// The arrays of a set. Its particles fill their start, in an order on which no result depends, and
// each lies inside the Domain, in a cell of this rank.
#pragma once

#include <functional>
#include <map>

#include "runtime/distributed/boxes.hpp"
#include "runtime/particles/replay.hpp"
#include "runtime/particles/sweep.hpp"

namespace heddle::detail {

class Ranks;

namespace particles {

class Bins;
class Courier;
class Depositor;

/// All but the first are 0 between statements.
enum class Counter : std::uint8_t { live, added, leaving, movers, filled };

/// Why a particle is on the list of those that leave.
enum class Mark : std::uint8_t { none, removed, emigrates };

}  // namespace particles

class ParticleSet : public std::enable_shared_from_this<ParticleSet> {
  using Value = algorithms::Value;
  using Values = algorithms::Values;

 public:
  /// How far beyond the last particle a kernel may load.
  static constexpr std::int64_t overreach = 8;

  ParticleSet(const Device& on, particles::Space in, HostLayout members, std::size_t first_axis,
              std::int64_t room, double within, Where where);
  ~ParticleSet();
  ParticleSet(const ParticleSet&) = delete;
  ParticleSet& operator=(const ParticleSet&) = delete;

  /// Runs `work`, which makes lasting arrays of this rank's own, now.
  void allocate(Callback<void()> work) const;
  /// Zero-filled. It belongs in `allocate`.
  ViewRef make_array(Type type, std::int64_t size, std::string_view name, Where where) const;
  /// With a place for each particle, and `overreach` more.
  ViewRef make_array(Type type, std::string_view name, Where where) const {
    return make_array(type, capacity + overreach, name, where);
  }
  /// The k-th array of that type for values between two kernels.
  const ViewRef& scratch(Type type, std::size_t k, Where where);
  particles::Bins& bins(Where where);

  /// Runs or records statements on this rank's arrays. On a distributed device `work` is called
  /// at each run, may talk to the other ranks, and must name what else it reads and writes.
  void locally(std::function<void(ParticleSet&)> work, Where where, std::vector<ViewRef> reads = {},
               std::vector<ViewRef> writes = {});

  Value counter(particles::Counter which) const;
  void set_counter(particles::Counter which, const Value& value) const;
  /// Adds 1 atomically, and returns the old value.
  Value take_ticket(particles::Counter which) const;
  Value count() const { return counter(particles::Counter::live); }
  /// It waits.
  std::int64_t read_counter(particles::Counter which, Where where) const;

  particles::Sweep sweep(Where where) const { return {device, capacity, where}; }
  Values position_at(const Value& i) const;
  /// Whether the position's cell lies in this rank's box, at least `depth` cells from any other's.
  Value owns(const Values& x, const Coordinates& depth = {}) const;
  void copy_particle(const Value& from, std::span<const ViewRef> into, const Value& to) const;
  /// Takes the particles that leave out, and fills their places from the end.
  void close_gaps(Where where) const;

  Device device;
  Ranks* ranks;  // null on one device
  particles::Space space;
  HostLayout layout;
  std::size_t position;  // the array of the first coordinate
  std::int64_t capacity;
  double radius;
  Boxes boxes;               // of cells, for each rank
  bool is_replaced = false;  // in a handle that it was moved out of

  std::vector<ViewRef> arrays;  // one for each number of a particle, and last the ids
  ViewRef counters;
  ViewRef next_id;
  /// Two of places in the arrays. The first has the particles that leave.
  std::array<ViewRef, 2> lists;
  ViewRef marks;
  ViewRef parcel;                               // for records on their way to or from the host
  std::unique_ptr<particles::Courier> courier;  // on ranks

  /// By the field's place, its type, and its numbers in a cell.
  std::map<std::tuple<int, Type, std::size_t>, std::shared_ptr<particles::Depositor>> depositors;

 private:
  void record_closing(Where where) const;

  std::map<std::pair<Type, std::size_t>, ViewRef> scratch_;
  std::unique_ptr<particles::Bins> bins_;
  ViewRef own_box_;  // in an array, so that all ranks have the same kernels
  particles::Replay closing_;
};

}  // namespace heddle::detail
