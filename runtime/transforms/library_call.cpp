#include "runtime/transforms/library_call.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "runtime/device/warn.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/program/routine.hpp"
#include "runtime/transforms/trial.hpp"

namespace heddle::detail {

/// The plan is null if there is none that is right.
struct TriedPlan {
  std::shared_ptr<FourierPlan> plan;
};

namespace transforms {
namespace {

/// A view with wider gaps is better copied, and its trial would be large.
constexpr std::int64_t max_span_per_number = 8;

std::int64_t numbers_in_cell(const View& view) {
  return view.grid->cell_bytes / size_of(view.placement.type);
}

/// In numbers, from the start of the buffer.
std::int64_t offset_of(const View& view) {
  std::int64_t cell = view.grid->layout.offset;
  for (int axis = 0; axis < view.grid->shape.rank; ++axis)
    cell += view.placement.axes[axis].origin * view.grid->layout.strides[axis];
  return cell * numbers_in_cell(view) + view.placement.byte_offset / size_of(view.placement.type);
}

/// That of one part, without the axes of extent 1.
FourierEnd real_end(const View& view) {
  Coordinates strides{};
  for (int axis = 0; axis < view.grid->shape.rank; ++axis) {
    const AxisMap& map = view.placement.axes[axis];
    if (map.source >= 0) strides[map.source] += map.step * view.grid->layout.strides[axis];
  }
  FourierEnd end{.shape = {}, .parts = 1, .has_offset = offset_of(view) != 0};
  for (int axis = 0; axis < view.shape.rank; ++axis) {
    if (view.shape[axis] == 1) continue;
    end.strides[end.shape.rank] = strides[axis] * numbers_in_cell(view);
    end.shape.extents[end.shape.rank++] = view.shape[axis];
  }
  return end;
}

FourierEnd end_of(const Parts& parts) {
  FourierEnd end = real_end(*parts[0]);
  if (parts.size() == 1) return end;
  const std::int64_t first = offset_of(*parts[0]);
  const auto is_even = [](std::int64_t figure) { return figure % 2 == 0; };
  end.parts = 2;
  end.is_split = parts[0]->grid != parts[1]->grid || offset_of(*parts[1]) != first + 1 ||
                 !is_even(first) || !std::ranges::all_of(end.strides, is_even);
  // Where a split end starts makes no difference to a plan.
  end.has_offset = end.has_offset && !end.is_split;
  return end;
}

std::string key_of(const FourierRequest& request) {
  std::vector<std::int64_t> words{static_cast<std::int64_t>(request.kind), size_of(request.type),
                                  request.is_in_place, request.divides};
  for (const FourierEnd* end : {&request.from, &request.to}) {
    words.insert(words.end(), end->shape.extents.begin(), end->shape.extents.end());
    words.insert(words.end(), end->strides.begin(), end->strides.end());
    words.insert(words.end(), {end->is_split, end->has_offset});
  }
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(std::int64_t)};
}

/// Under the device's lock.
std::shared_ptr<FourierPlan> tried_plan(DeviceState& device, const FourierRequest& request) {
  const std::string key = key_of(request);
  if (const auto known = device.fourier_plans().find(key)) return known->plan;
  auto plan = device.backend().plan_fourier(request);
  if (plan && device.backend().can_run() && !passes_trial(*plan, request, device)) {
    warn(fmt::format("a plan for a transform of {} on {} gave wrong values, and is not used",
                     describe(request.signal()), device.info().name));
    plan = nullptr;
  }
  device.fourier_plans().insert(key, std::make_shared<TriedPlan>(TriedPlan{plan}));
  return plan;
}

class FourierRoutine final : public Routine {
 public:
  FourierRoutine(FourierKind kind, Parts from, Parts to, bool divides, const Caller& caller)
      : from_(std::move(from)), to_(std::move(to)), caller_(caller) {
    request_.kind = kind;
    request_.type = to_[0]->placement.type;
    request_.divides = divides;
  }

  std::string name() const override { return caller_.name; }

  /// A field that was moved into one of its own may have brought another layout.
  bool find_plan(DeviceState& device) {
    if (!is_reachable(from_) || !is_reachable(to_)) return false;
    FourierRequest request = request_;
    request.from = end_of(from_);
    request.to = end_of(to_);
    request.is_in_place = from_[0]->grid == to_[0]->grid;
    if (plan_ && request == request_) return true;
    try {
      plan_ = tried_plan(device, request);
    } catch (const Error& error) {
      fail(caller_.where, "{} of {}: {}", caller_.name, describe(request.signal()), error.what());
    }
    request_ = request;
    return plan_ != nullptr;
  }

  void prepare(DeviceState& device) override {
    if (find_plan(device)) return;
    fail(caller_.where,
         "{} was recorded for fields that have since been moved into another layout: make the "
         "Program again",
         caller_.name);
  }

  void run(DeviceState& device, std::span<Buffer* const> buffers) override {
    prepare(device);
    const auto places = [](const Parts& parts, std::span<Buffer* const> own) {
      FourierPlaces found;
      for (std::size_t k = 0; k < parts.size(); ++k)
        found[k] = {own[k], offset_of(*parts[k]) * size_of(parts[k]->placement.type)};
      return found;
    };
    run_plan(*plan_, device, places(from_, buffers), places(to_, buffers.subspan(from_.size())));
  }

 private:
  Parts from_, to_;
  Caller caller_;
  FourierRequest request_;
  std::shared_ptr<FourierPlan> plan_;
};

}  // namespace

bool is_reachable(const Parts& parts) {
  const FourierEnd first = real_end(*parts[0]);
  const auto strides = std::span(first.strides).first(first.shape.rank);
  if (std::ranges::count(strides, 0) > 0) return false;
  if (first.span() > max_span_per_number * first.shape.cells()) return false;
  return std::ranges::all_of(parts, [&](const ViewRef& part) {
    const Type type = part->placement.type;
    const Addressing& layout = part->grid->layout;
    return (type == Type::f32 || type == Type::f64) && !layout.is_blocked() &&
           layout.base_alignment >= 2 * size_of(type) && real_end(*part).strides == first.strides;
  });
}

std::optional<LibraryCall> LibraryCall::plan(FourierKind kind, const Parts& from, const Parts& to,
                                             bool divides, const Caller& caller) {
  const auto routine = std::make_shared<FourierRoutine>(kind, from, to, divides, caller);
  DeviceState& device = *storage_of(*to[0]->grid).device;
  if (const auto guard = device.lock(); !routine->find_plan(device)) return std::nullopt;
  LibraryCall call;
  call.routine_ = routine;
  call.reads_ = from;
  call.writes_ = to;
  if (kind == FourierKind::real_inverse)
    call.writes_.insert(call.writes_.end(), from.begin(), from.end());
  call.where_ = caller.where;
  return call;
}

void LibraryCall::submit() const { submit_routine(routine_, reads_, writes_, where_); }

}  // namespace transforms
}  // namespace heddle::detail
