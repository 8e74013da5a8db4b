// Every pass, in the order in which a step goes through them.
#include "generator/passes.hpp"

#include "elements/fail.hpp"
#include "generator/graph/graph_writer.hpp"
#include "generator/graph/print_graph.hpp"
#include "generator/graph/verify_graph.hpp"
#include "generator/ir/analysis.hpp"
#include "generator/ir/barriers.hpp"
#include "generator/ir/batch_divisions.hpp"
#include "generator/ir/join_accesses.hpp"
#include "generator/ir/print_ssa.hpp"
#include "generator/ir/scalarise.hpp"
#include "generator/ir/verify_ssa.hpp"
#include "generator/lower/planner.hpp"
#include "generator/print/printer.hpp"
#include "generator/schedule/fuse.hpp"
#include "generator/schedule/hazards.hpp"
#include "generator/schedule/print_schedule.hpp"
#include "generator/schedule/wanted_cells.hpp"
#include "generator/transform/blocks.hpp"
#include "generator/transform/compute_again.hpp"
#include "generator/transform/dead_values.hpp"
#include "generator/transform/delay_observers.hpp"
#include "generator/transform/outer_handovers.hpp"
#include "generator/transform/reorder.hpp"

namespace heddle::detail {
namespace {

class Compiler {
 public:
  Compiler(const PlanRequest& request, const Target& target)
      : request_(request),
        context_(context_of(request, target)),
        printer_(request.name, context_.target, request.gates) {}

  Plan plan() {
    after("graph", *request_.graph);
    StepGraph graph = without_dead_values(*request_.graph);
    after("dead_values", graph);
    graph = with_handovers_outside(std::move(graph));
    after("handovers", graph);
    if (!context_.options.checked) graph = with_observers_delayed(std::move(graph));
    after("observers", graph);
    graph = with_tile_nodes(std::move(graph), request_.tiles, context_);
    after("tiles", graph);
    graph = with_cheap_values_computed_again(std::move(graph), context_.target);
    after("compute_again", graph);
    graph = reordered(std::move(graph), context_);
    after("reorder", graph);
    StepSchedule schedule = fuse(std::move(graph), context_);
    after("fuse", schedule);
    place_outputs(schedule);
    mark_wanted_cells(schedule, context_.wanted);
    after("hazards", schedule);
    stream_in_place(schedule, request_.in_place_phase, context_);
    after("in_place", schedule);
    sweep_blocks(schedule);
    after("blocks", schedule);
    Plan plan = lower_schedule(std::move(schedule), context_, *this);
    if (!request_.tiles.empty()) plan.depth = request_.tiles.front().steps;
    plan.source = printer_.text();
    return plan;
  }

  Plan plan(std::vector<Kernel> kernels) {
    Plan plan;
    for (Kernel& kernel : kernels) plan.steps.emplace_back((*this)(std::move(kernel), {}));
    plan.source = printer_.text();
    return plan;
  }

  /// The rest of the way, for each kernel.
  LaunchStep operator()(Kernel kernel, Where where) {
    const Target& target = context_.target;
    after("lower", kernel);
    LaunchStep launch = describe_launch(kernel, where);
    if (!target.computes_on_vectors()) {
      kernel = scalarise(kernel);
      after("scalarise", kernel);
    }
    if (target.architecture == Architecture::gpu && !context_.options.unaligned) {
      kernel = with_accesses_joined(std::move(kernel));
      after("join", kernel);
    }
    if (target.has_estimates()) {
      kernel = with_divisions_batched(std::move(kernel));
      after("divisions", kernel);
    }
    if (target.faults.barriers_in_control_flow) {
      fence_control_flow(kernel, context_.gates > 0);
      after("fence", kernel);
    }
    printer_.add(kernel, launch);
    return launch;
  }

 private:
  template <class Form>
  void after(const char* pass, const Form& form) const {
    const auto& [verifies, dump] = request_.inspection;
    if (dump) dump(pass, to_text(form));
    if constexpr (requires { fault_in(form); }) {
      if (const std::string fault = verifies ? fault_in(form) : ""; !fault.empty())
        internal_error(fmt::format("after the pass \"{}\", {}", pass, fault));
    }
  }

  LaunchStep describe_launch(const Kernel& kernel, Where where) const {
    LaunchStep launch{.geometry = kernel.geometry,
                      .inner_groups = kernel.inner_groups,
                      .tolerated_spill = kernel.tolerated_spill,
                      .work = kernel.work,
                      .where = where};
    if (request_.wants_analysis)
      launch.analysis = std::make_shared<KernelAnalysis>(analyse(kernel, context_.target));
    if (!kernel.checks.empty()) {
      launch.checks = std::make_shared<KernelChecks>(KernelChecks{
          kernel.checks,
          request_.graph->runs_at_once() ? std::nullopt : std::optional(request_.name)});
    }
    return launch;
  }

  const PlanRequest& request_;
  Context context_;
  ProgramPrinter printer_;
};

}  // namespace

Context context_of(const PlanRequest& request, const Target& target) {
  Context context(request.graph->inventory(), request.options, target);
  context.rim = request.rim;
  context.wanted = request.wanted;
  context.is_share = request.is_share;
  context.gates = request.gates;
  return context;
}

Plan make_plan(const PlanRequest& request, const Target& target) {
  return Compiler(request, target).plan();
}

Plan plan_of_kernels(std::vector<Kernel> kernels, const std::string& name,
                     const Inspection& inspection, const Target& target) {
  const PlanRequest request{GraphWriter({}, true).finish(), name, {}, inspection};
  return Compiler(request, target).plan(std::move(kernels));
}

}  // namespace heddle::detail
