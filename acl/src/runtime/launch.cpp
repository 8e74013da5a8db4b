#include "runtime/launch.hpp"

#include <acl/acl.h>
#include <acl/aclHeddle.h>

#include <bit>

#include "replay/whole_fields.hpp"
#include "replay/work_items.hpp"
#include "runtime/storage.hpp"
#include "text/parser.hpp"

namespace acl::detail {
namespace {

Survey survey_of(const std::vector<Launch::Statements>& kernels) {
  Survey survey;
  for (const auto& statements : kernels) {
    for (const Element& statement : statements) survey.add(statement);
  }
  return survey;
}

CommandQueue queue_of(const Survey& survey) {
  Extent all;
  for (const Formula* memory : survey.memories())
    all.merge({{}, memory->extent.queue}, "a kernel's arrays");
  return all.queue ? all.queue : hardware.defaultQueue;
}

std::int64_t size_of(const std::vector<Element>& statements, const char* what) {
  Extent all;
  for (const Element& statement : statements)
    all.merge(formula_of(statement).extent, "a kernel's statements");
  if (!all.size) fail("{} has no size: use an array in it, or an Index with a size", what);
  return *all.size;
}

core::ReductionKind reduction_called(std::string_view name) {
  using enum core::ReductionKind;
  return name == "sum" ? sum : name == "product" ? product : name == "min" ? min : max;
}

}  // namespace

Launch::Launch(std::vector<Statements> kernels, const KernelConfiguration& configuration,
               unsigned int groups)
    : kernels_(std::move(kernels)),
      configuration_(configuration),
      groups_(groups),
      survey_(survey_of(kernels_)),
      arguments_(survey_),
      queue_(queue_of(survey_)),
      setting_{toHeddle(queue_), survey_, arguments_} {
  if (configuration.vectorWidth == 0) fail("vectorWidth must be at least 1");
  for (const std::string& name : configuration.extensions) {
    if (name.empty() || !std::ranges::all_of(name, is_name_character))
      fail("\"{}\" is not the name of an extension", name);
  }
  std::vector<Job> jobs;
  Statements reductions;
  for (const Statements& statements : kernels_) {
    Job job;
    for (const Element& each : statements) {
      (formula_of(each).kind == Kind::reduction ? reductions : job.statements).push_back(each);
    }
    if (job.statements.empty() && !statements.empty()) continue;
    job.size = size_of(job.statements, "the kernel");
    if (job.size > 0) jobs.push_back(std::move(job));
  }
  if (!jobs.empty()) record_jobs(jobs);
  if (!reductions.empty()) record_reductions(reductions);
  if ((*queue_)() == nullptr) return;                               // an offline device
  for (const heddle::Program& program : programs_) program.run(0);  // builds it
}

heddle::Options Launch::options(bool for_work_items) const {
  const unsigned int asked = configuration_.vectorWidth;
  // Text may call get_global_id, which knows nothing of lanes.
  if (for_work_items && survey_.has(Kind::text)) return {.vector_width = 1};
  if (asked == 4 || asked == 8 || asked == 16)
    return {static_cast<int>(asked), configuration_.unaligned};
  // On a GPU, ACL's configurations all mean the same, so none of them should be the slow one.
  if (setting_.device.info().kind != heddle::DeviceKind::cpu) return {};
  if (asked == 1) return {.vector_width = 1};
  if (!for_work_items) return {.unaligned = configuration_.unaligned};
  const bool has_wide = std::ranges::any_of(
      survey_.memories(), [](const Formula* each) { return bytes_of(each->type) == 8; });
  return {has_wide ? 8 : 16, configuration_.unaligned};
}

void Launch::record_jobs(const std::vector<Job>& jobs) {
  std::vector<std::string> extensions = configuration_.extensions;
  std::erase(extensions, "cl_khr_fp64");  // Heddle enables it where it is needed

  std::optional<std::int64_t> groups;
  if (configuration_.local) {
    if (groups_ == 0) fail("a local kernel needs setGroupsNumber() before setup()");
    groups = groups_;
  } else if (survey_.has(Kind::local_array) || survey_.has(Kind::group_copy)) {
    if (jobs.size() > 1)
      fail("a kernel with a LocalArray or a syncCopy cannot be merged with others");
    groups = 1;
  }

  if (jobs.size() == 1 && !groups && extensions.empty()) {
    bool is_recorded = false;
    heddle::Program program([&] { is_recorded = record_whole_fields(setting_, jobs[0]); },
                            options(false));
    if (is_recorded) return programs_.push_back(std::move(program));
  }
  programs_.emplace_back([&] { record_work_items(setting_, jobs, groups, extensions); },
                         options(true));
}

void Launch::record_reductions(const Statements& reductions) {
  const auto record = [&](const Formula& reduction) {
    const Storage& result = *reduction.storage;
    const core::ReductionKind kind = reduction_called(reduction.text);
    const std::int64_t size = size_of(reduction.operands, "a reduction");
    if (size > 0 && record_reduction(setting_, reduction.operand(0), size, kind, result)) return;
    // Work-items first leave their values in an array.
    const core::ViewRef values =
        core::make_workspace(setting_.device, cell_of(result.type), {&size, 1});
    const Element array = std::make_shared<MemBlock>(shared_formula(result.type, values));
    const Job job{{elementOperators::operatorAssignment(array, reduction.operands[0])}, size};
    if (size > 0) record_work_items(setting_, {&job, 1}, {}, {});
    const core::Assignment assignment{result.view, core::make_read(values), kind};
    core::assign({&assignment, 1}, {});
  };
  programs_.emplace_back([&] {
    for (const Element& reduction : reductions) record(formula_of(reduction));
  });
}

void Launch::start() {
  const std::scoped_lock lock(mutex_);
  arguments_.refresh();
  for (const heddle::Program& program : programs_) program.run();
}

void Launch::run() {
  start();
  setting_.device.wait();
}

bool Launch::is_for(const Statements& statements, unsigned int groups) const {
  return statements == kernels_.front() && (groups == groups_ || !configuration_.local);
}

std::string Launch::source() const {
  std::string text;
  for (const heddle::Program& program : programs_) text += program.source();
  return text;
}

}  // namespace acl::detail
