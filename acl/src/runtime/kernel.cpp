#include <acl/Kernels/aclKernel.h>
#include <acl/Kernels/aclKernelMerger.h>
#include <acl/acl.h>
#include <acl/aclHardware.h>
#include <acl/aclMath/aclMatrixOfElements.h>
#include <acl/aclMath/aclVectorOfElements.h>

#include <atomic>

#include "runtime/launch.hpp"

namespace acl {
namespace {

using detail::fail;
using detail::for_kernel_at;
using detail::Launch;
using detail::Site;

std::atomic<unsigned int> kernels_made = 0;

void run_once(const std::vector<Element>& statements, const KernelConfiguration& configuration,
              Site site) {
  for_kernel_at(site, [&] { Launch({statements}, configuration, 0).run(); });
}

}  // namespace

void ExpressionContainer::addExpression(Element statement) {
  detail::Extent all{size > 0 ? std::optional(size) : std::nullopt, queue};
  all.merge(detail::formula_of(statement).extent, "a kernel's statements");
  expression.push_back(std::move(statement));
  size = all.size.value_or(0);
  queue = all.queue;
}

ExpressionContainer& operator<<(ExpressionContainer& list, const std::vector<Element>& more) {
  // A copy, since `more` may be the list's own.
  for (const Element& statement : std::vector(more)) list.addExpression(statement);
  return list;
}

ExpressionContainer& operator<<(ExpressionContainer& list, const MatrixOfElements& more) {
  return list << more.getInternalVector();
}

ExpressionContainer& operator<<(ExpressionContainer& list, const ExpressionContainer& more) {
  return list << more.expression;
}

Kernel::Kernel(const KernelConfiguration& configuration, Site site)
    : configuration_(configuration), site_(site), id_(kernels_made++) {}

Kernel::~Kernel() = default;

void Kernel::setup() {
  for_kernel_at(site_, [&] {
    launch_ = std::make_shared<Launch>(std::vector<Launch::Statements>{expression}, configuration_,
                                       groups_);
  });
  for_queries_ = cl::Kernel();
}

void Kernel::compute() {
  if (!launch_ || !launch_->is_for(expression, groups_)) setup();
  for_kernel_at(site_, [&] { launch_->run(); });
}

void Kernel::clear() {
  expression.clear();
  size = 0;
  queue = nullptr;
}

std::string Kernel::getKernelSource() const { return launch_ ? launch_->source() : ""; }

const cl::Kernel& Kernel::getKernel() const {
  if (!launch_) fail("getKernel() was called before setup()");
  if (for_queries_() != nullptr) return for_queries_;
  std::vector<cl::Kernel> kernels;
  cl::Program program(getContext(launch_->queue()), launch_->source());
  if (program.build("-w") != CL_SUCCESS || program.createKernels(&kernels) != CL_SUCCESS ||
      kernels.empty()) {
    fail("kernel {} is not one OpenCL program: it is empty, or has a reduction added", id_);
  }
  return for_queries_ = kernels.back();
}

void createKernels(std::vector<SPKernel>& kernels, unsigned int count,
                   const KernelConfiguration& configuration, Site site) {
  kernels.resize(count);
  for (SPKernel& kernel : kernels) kernel = std::make_shared<Kernel>(configuration, site);
}

void KernelMerger::addKernel(SPKernel kernel) {
  if (!kernel) fail("a kernel to merge is null");
  kernels_.push_back(std::move(kernel));
}

void KernelMerger::addKernel(const KernelMerger& other) {
  const std::vector<SPKernel> more = other.kernels_;
  kernels_.insert(kernels_.end(), more.begin(), more.end());
}

void KernelMerger::setup() {
  if (kernels_.empty()) fail("a KernelMerger needs addKernel() before setup()");
  std::vector<Launch::Statements> statements;
  for (const SPKernel& kernel : kernels_) {
    if (kernel->getConfiguration().local && kernels_.size() > 1)
      fail("a local kernel cannot be merged with others");
    statements.push_back(kernel->expression);
  }
  const Kernel& first = *kernels_.front();
  for_kernel_at(site_, [&] {
    launch_ = std::make_shared<Launch>(std::move(statements), first.getConfiguration(),
                                       first.getGroupsNumber());
  });
}

void KernelMerger::compute() {
  if (!launch_) setup();
  for_kernel_at(site_, [&] { launch_->run(); });
}

void KernelMerger::clear() {
  kernels_.clear();
  launch_.reset();
}

unsigned int KernelMerger::getSize() const {
  unsigned int total = 0;
  for (const SPKernel& kernel : kernels_) total += kernel->getSize();
  return total;
}

std::string KernelMerger::getKernelSource() const { return launch_ ? launch_->source() : ""; }

void initData(Element target, Element value, const KernelConfiguration& configuration, Site site) {
  run_once({elementOperators::operatorAssignment(target, value)}, configuration, site);
}

void initData(VectorOfElements target, VectorOfElements value,
              const KernelConfiguration& configuration, Site site) {
  run_once(target = value, configuration, site);
}

void initData(VectorOfElements target, VectorOfElements value, Site site) {
  initData(target, value, KERNEL_SIMD, site);
}

}  // namespace acl
