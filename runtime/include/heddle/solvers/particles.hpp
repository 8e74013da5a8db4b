// A set of particles that move through a Domain.
#pragma once

#include <heddle/algebra/compound_field.hpp>
#include <heddle/algebra/compound_scalar.hpp>
#include <heddle/runtime/domain.hpp>

namespace heddle {

/// How a particle is shared among the cells around it: two or three along each axis.
enum class Weights : std::uint8_t { linear, quadratic };

namespace detail {

class ParticleSet;
class ParticleVisit;
using ParticlesRef = std::shared_ptr<ParticleSet>;
using ParticleValues = Callback<Nodes(ParticleVisit&)>;

/// `position` is the offset of that member.
ParticlesRef make_particles(const Device& device, const Staggering& cells, HostLayout layout,
                            std::int64_t position, std::int64_t capacity, double radius,
                            Where where);

/// Stops the Programs of a set that a move has replaced, which they cannot follow.
class ParticlesHandle {
 public:
  explicit ParticlesHandle(ParticlesRef set) : set_(std::move(set)) {}
  ParticlesHandle(ParticlesHandle&& other) noexcept : set_(other.give_up()) {}
  // NOLINTNEXTLINE(performance-noexcept-move-constructor)
  ParticlesHandle& operator=(ParticlesHandle&& other);
  ~ParticlesHandle();

  /// Throws if it has been moved from.
  const ParticlesRef& live(Where where) const;

 private:
  ParticlesRef give_up() noexcept;

  ParticlesRef set_;
  std::weak_ptr<ParticleSet> former_;  // which was moved out of it
};

void require_adding_now(Where where);
Device device_of(const ParticleSet& set);

void visit_particles(ParticleSet& set, Callback<void(ParticleVisit&)> body, Where where);
void add_particles(ParticleSet& set, std::int64_t count,
                   Callback<void(ParticleVisit&, const Index&)> body, Where where);
void clear_particles(ParticleSet& set, Where where);
void sort_particles(ParticleSet& set, Where where);
void deposit_particles(ParticleSet& set, std::span<const ViewRef> field, ParticleValues amounts,
                       Weights weights, Where where);
void deposit_particles(ParticleSet& set, std::span<const ViewRef> field, const Nodes& amount,
                       Weights weights, Where where);
/// These two give the memory of Scalars.
ViewRef count_particles(ParticleSet& set, Where where);
std::vector<ViewRef> reduce_particles(ParticleSet& set, ReductionKind kind, const HostLayout& form,
                                      ParticleValues values, Where where);
/// `make_room` is told how many there are.
void read_particles(ParticleSet& set, Callback<void*(std::int64_t)> make_room, Where where);

// These belong in the body of a statement.

Nodes starting_values(const ParticleVisit& particle);
/// `loads` are those of the variables that hold its members.
void bind_variables(ParticleVisit& particle, const Nodes& loads);
NodeRef particle_id(const ParticleVisit& particle);
void remove_particle(ParticleVisit& particle);
Nodes gather_at(ParticleVisit& particle, std::span<const ViewRef> field, Weights weights,
                Where where);
void visit_neighbours(ParticleSet& set, ParticleVisit& particle,
                      Callback<void(ParticleVisit&, const Nodes&)> body, Where where);

template <class P>
using PositionOf = StoredType<decltype(P::position)>;

template <class P, class Position = PositionOf<P>>
concept HasPosition = Compound<P> && std::floating_point<typename Algebra<Position>::Component> &&
                      Algebra<Position>::kind <= AlgebraKind::vector;

template <class P, class V, int N>
std::vector<ViewRef> leaves_under(const Field<V, N>& field) {
  static_assert(N == Algebra<PositionOf<P>>::size,
                "heddle: the field needs an axis for each coordinate of the particles");
  return leaves_of(field);
}

template <class X>
auto result_value() {
  if constexpr (Operand<X>) {
    return ValueOf<X>{};
  } else {
    return ValueType<X>{};
  }
}
template <class X>
using ResultValue = decltype(result_value<X>());

template <class V, class X>
Nodes amount_for(const X& amount) {
  if constexpr (Compound<V>) {
    return AssignedParts<V>(amount).nodes;
  } else {
    return {node_as<V>(amount)};
  }
}

}  // namespace detail

/// One particle in the body of a statement. Its members are variables: `p.velocity += dt * force`.
template <class P>
class ParticleVar : public Var<P> {
 public:
  ParticleVar(detail::Inside key, detail::ParticleVisit& visit)
      : Var<P>(key, detail::starting_values(visit)), handle_(&visit) {
    detail::bind_variables(visit, detail::nodes_for<P>(*this));
  }
  ParticleVar(const ParticleVar&) = delete;  // take a reference, or copy the values to an Expr
  using Var<P>::operator=;
  ParticleVar& operator=(const ParticleVar& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    Var<P>::operator=(other);
    return *this;
  }

 private:
  friend detail::Inside;
  detail::ParticleVisit* handle_;
};

/// `P` is a described struct with a member `position`, which has the Domain's coordinates.
template <class P>
class Particles {
  static_assert(detail::HasPosition<P>,
                "heddle: a particle is a HEDDLE_STRUCT whose member `position` is a float, a "
                "double or a Vec of those");
  using Where = detail::Where;
  using Visit = detail::ParticleVisit;
  using Position = detail::PositionOf<P>;

 public:
  /// An empty set with room for `capacity` on each rank. Neighbours are closer than `radius`.
  Particles(const Device& device, const Domain<detail::Algebra<Position>::size>& domain,
            std::int64_t capacity, double radius = 0, Where where = Where::current())
      : handle_(detail::make_particles(device, detail::Inside::handle(domain.cells()),
                                       detail::host_layout<P>(), offsetof(P, position), capacity,
                                       radius, where)) {}
  Particles(Particles&&) noexcept = default;
  Particles& operator=(Particles&&) = default;  // NOLINT(performance-noexcept-move-constructor)

  /// `body(p, i)` fills in each new particle, whose members start at zero.
  template <class Body>
  void add(std::int64_t count, Body&& body, Where where = Where::current()) {
    const auto fill = [&](Visit& visit, const Index& i) {
      ParticleVar<P> p(detail::Inside{}, visit);
      body(p, i);
    };
    detail::add_particles(live(where), count, fill, where);
  }
  void add(const std::vector<P>& values, Where where = Where::current()) {
    detail::require_adding_now(where);
    const Array<P> table(device(), values, {}, Storage::interleaved, {}, where);
    add(
        table.size(), [&](ParticleVar<P>& p, const Index& i) { p = table[i]; }, where);
  }
  /// Removes all, and gives out ids from 0 again.
  void clear(Where where = Where::current()) { detail::clear_particles(live(where), where); }

  /// `body(p)` may change or remove each particle.
  template <class Body>
  void for_each(Body&& body, Where where = Where::current()) {
    const auto each = [&](Visit& visit) {
      ParticleVar<P> p(detail::Inside{}, visit);
      body(p);
    };
    detail::visit_particles(live(where), each, where);
  }

  /// Calls `body(other, offset)` for each other particle of this set within its radius of `p`, as
  /// it was before the statement. `offset` leads from `p` to it.
  template <class Q, class Body>
  void for_neighbours(const ParticleVar<Q>& p, Body&& body, Where where = Where::current()) const {
    static_assert(std::same_as<detail::PositionOf<Q>, Position>,
                  "heddle: the two sets need positions of one type");
    const auto each = [&](Visit& visit, const detail::Nodes& offset) {
      const ParticleVar<P> other(detail::Inside{}, visit);
      body(other, detail::expr_of<Position>(offset));
    };
    detail::visit_neighbours(live(where), *detail::Inside::handle(p), each, where);
  }

  /// Adds an amount for each particle to the cells around it: one for all, or `amount(p)`.
  template <class F, class Amount>
    requires(!std::is_const_v<std::remove_reference_t<F>>)
  void deposit(F&& field, const Amount& amount, Weights weights = Weights::linear,
               Where where = Where::current()) const {
    using V = detail::ValueType<typename std::remove_cvref_t<F>::value_type>;
    const std::vector<detail::ViewRef> leaves = detail::leaves_under<P>(field);
    if constexpr (detail::Operand<Amount> || detail::ConvertsTo<Amount, V>) {
      detail::deposit_particles(live(where), leaves, detail::amount_for<V>(amount), weights, where);
    } else {
      detail::deposit_particles(live(where), leaves, values_as<V>(amount), weights, where);
    }
  }

  /// Puts the particles of each cell side by side in memory. It changes speed, never a result.
  void sort(Where where = Where::current()) { detail::sort_particles(live(where), where); }

  Scalar<std::int64_t> size(Where where = Where::current()) const {
    return {detail::Inside{}, detail::count_particles(live(where), where)};
  }
  /// Of `value(p)`. An integer or a condition adds up in 64 bits.
  template <class F>
  auto sum(const F& value, Where where = Where::current()) const {
    using T = ResultOf<F>;
    using Wide = std::conditional_t<detail::Integer<T> && std::is_unsigned_v<T>, std::uint64_t,
                                    std::int64_t>;
    return reduce<std::conditional_t<std::integral<T>, Wide, T>>(detail::ReductionKind::sum, value,
                                                                 where);
  }
  template <class F>
  auto min(const F& value, Where where = Where::current()) const {
    return reduce<ResultOf<F>>(detail::ReductionKind::min, value, where);
  }
  template <class F>
  auto max(const F& value, Where where = Where::current()) const {
    return reduce<ResultOf<F>>(detail::ReductionKind::max, value, where);
  }

  /// Waits, and gives all in the order of their ids.
  std::vector<P> read(Where where = Where::current()) const {
    std::vector<P> all;
    const auto make_room = [&](std::int64_t count) {
      all.resize(count);
      return all.data();
    };
    detail::read_particles(live(where), make_room, where);
    return all;
  }
  Device device() const { return detail::device_of(live({})); }

 private:
  friend detail::Inside;

  template <class F>
  using ResultOf = detail::ResultValue<std::invoke_result_t<const F&, const ParticleVar<P>&>>;

  detail::ParticleSet& live(Where where) const { return *handle_.live(where); }

  template <class V>
  static auto values_as(const auto& value) {
    return [&value](Visit& visit) {
      const ParticleVar<P> p(detail::Inside{}, visit);
      return detail::amount_for<V>(value(p));
    };
  }

  template <class T>
  Scalar<T> reduce(detail::ReductionKind kind, const auto& value, Where where) const {
    auto totals = detail::reduce_particles(live(where), kind, detail::host_layout<T>(),
                                           values_as<T>(value), where);
    if constexpr (detail::Compound<T>) {
      return {detail::Inside{}, std::move(totals)};
    } else {
      return {detail::Inside{}, totals.front()};
    }
  }

  detail::ParticlesHandle handle_;
};

/// The field at the particle, with the weights of `deposit`.
template <class V, int N, class P>
auto gather(const Field<V, N>& field, const ParticleVar<P>& p, Weights weights = Weights::linear,
            detail::Where where = detail::Where::current()) {
  using namespace detail;
  return expr_of<ValueType<V>>(
      gather_at(*Inside::handle(p), leaves_under<P>(field), weights, where));
}

/// The particle leaves its set when the statement ends.
template <class P>
void remove(ParticleVar<P>& p) {
  detail::remove_particle(*detail::Inside::handle(p));
}

/// A set numbers its particles as they are added, and a particle keeps its number.
template <class P>
Index id_of(const ParticleVar<P>& p) {
  return {detail::Inside{}, detail::particle_id(*detail::Inside::handle(p))};
}

}  // namespace heddle
