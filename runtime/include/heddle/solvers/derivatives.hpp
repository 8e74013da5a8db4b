// Derivatives of a whole run of a Program.
#pragma once

#include <heddle/runtime/program.hpp>
#include <heddle/runtime/scalar.hpp>
#include <heddle/solvers/unknowns.hpp>

namespace heddle {

/// A field or Scalar, and one of the same type and shape for its derivative.
class Differential {
 public:
  template <detail::Unknown X, class Y>
    requires detail::Unknown<std::remove_reference_t<Y>>
  Differential(const X& value, Y&& derivative, detail::Where where = detail::Where::current()) {
    static_assert(
        std::same_as<detail::UnknownValue<X>, detail::UnknownValue<std::remove_reference_t<Y>>>,
        "heddle: a derivative has the type of its field or Scalar");
    detail::append_views(handle_.values, value);
    detail::append_views(handle_.derivatives, derivative);
    handle_.where = where;
  }

 private:
  friend detail::Inside;
  struct {
    std::vector<detail::ViewRef> values, derivatives;
    detail::Where where;
  } handle_;
};

struct AdjointOptions {
  /// All the device memory that it may take. 0 stands for what is free at the first run.
  std::int64_t memory_bytes = 0;
};

namespace detail {

class AdjointState;
class TangentState;

class UntypedAdjoint {
 public:
  /// What the steps store, the memory and the repeated steps of the last run, and the kernels.
  std::string report() const;
  /// The kernels of a step that stores its tape, of the loss, and of their adjoints.
  std::string source() const;

 protected:
  UntypedAdjoint(const Program& step, Callback<NodeRef()> loss,
                 const std::vector<Differential>& inputs, const AdjointOptions& options,
                 Where where);
  /// Returns the memory of a new Scalar.
  ViewRef run(std::int64_t steps, Where where) const;

 private:
  std::shared_ptr<AdjointState> state_;
};

}  // namespace detail

/// The gradient of a loss of type `T`, by the values that some fields had before a run.
template <class T>
class Adjoint : public detail::UntypedAdjoint {
  static_assert(std::is_floating_point_v<T>, "heddle: a loss is a float or a double");

 public:
  /// Calls `loss` once, to record it. Throws if something on its way has no derivative.
  template <std::invocable Loss>
  Adjoint(const Program& step, Loss&& loss, const std::vector<Differential>& inputs,
          const AdjointOptions& options = {}, detail::Where where = detail::Where::current())
      : UntypedAdjoint(
            step, [&] { return detail::node_as<T>(loss()); }, inputs, options, where) {}

  /// Does what `step.run(steps)` does, sets the derivatives, and gives the loss.
  Scalar<T> run(std::int64_t steps, detail::Where where = detail::Where::current()) const {
    return {detail::Inside{}, UntypedAdjoint::run(steps, where)};
  }
};

template <std::invocable Loss>
Adjoint(const Program&, Loss&&, const std::vector<Differential>&, const AdjointOptions& = {},
        detail::Where = detail::Where::current())
    -> Adjoint<detail::ValueOf<std::remove_cvref_t<std::invoke_result_t<Loss>>>>;

/// How some fields after a run change, as the values before it move in one direction.
class Tangent {
 public:
  /// The second of each input holds its part of the direction.
  Tangent(const Program& step, const std::vector<Differential>& inputs,
          const std::vector<Differential>& results, detail::Where where = detail::Where::current());

  /// Does what `step.run(steps)` does, and sets the derivatives of the results.
  void run(std::int64_t steps, detail::Where where = detail::Where::current()) const;
  std::string source() const;

 private:
  std::shared_ptr<detail::TangentState> state_;
};

}  // namespace heddle
