// Four workloads in ACL. The same source is linked with Heddle and with ASL's own library.
#include <acl/DataTypes/aclArray.h>
#include <acl/Kernels/aclKernel.h>
#include <acl/Kernels/aclKernelConfigurationTemplates.h>
#include <acl/acl.h>
#include <acl/aclGenerators.h>
#include <acl/aclHardware.h>
#include <acl/aclMath/aclReductionAlgGenerator.h>
#include <acl/aclMath/aclVectorOfElements.h>

#include <stdexcept>

#include "contender.hpp"

namespace bench {
namespace {

using acl::VectorOfElements;

// Small integers, so that every result is exact and no sum outgrows a float's digits.
float first(unsigned int i) { return static_cast<float>(i % 7) - 3; }
float second(unsigned int i) { return static_cast<float>(i % 5) - 2; }

// The same on the device, for a period of 7 or 5.
VectorOfElements filled(unsigned int size, int period) {
  const VectorOfElements array = acl::generateVEData<float>(size, 1);
  const VectorOfElements phase = acl::convert(acl::TYPE_INT, acl::generateVEIndex() % period);
  acl::initData(array, phase - period / 2, acl::KERNEL_BASIC);
  return array;
}

template <class Right>
bool holds(const VectorOfElements& array, unsigned int begin, unsigned int end, Right right) {
  std::vector<float> values;
  acl::copy(array[0], values);
  for (unsigned int i = begin; i < end; ++i) {
    if (values[i] != right(i)) return false;
  }
  return true;
}

acl::SPKernel kernel_of(const VectorOfElements& statements,
                        const acl::KernelConfiguration& configuration) {
  auto kernel = std::make_shared<acl::Kernel>(configuration);
  *kernel << statements;
  kernel->setup();
  return kernel;
}

// The factor changes before each step.
AclContender triad(unsigned int size, bool simd) {
  const VectorOfElements a = acl::generateVEData<float>(size, 1), b = filled(size, 7),
                         c = filled(size, 5);
  const auto factor = std::make_shared<float>(0);
  const auto kernel = kernel_of(a = b + acl::generateVEVariableSP(factor) * c,
                                simd ? acl::KERNEL_SIMD : acl::KERNEL_BASIC);
  const auto step = [=] {
    *factor += 1;
    kernel->compute();
  };
  return {step, [=] {
            return holds(a, 0, size,
                         [&](unsigned int i) { return first(i) + *factor * second(i); });
          }};
}

AclContender dot(unsigned int size) {
  const auto sum = acl::generateSumAlg<float>(filled(size, 7) * filled(size, 5));
  sum->generateAlg();
  const auto is_right = [=] {
    double right = 0;
    for (unsigned int i = 0; i < size; ++i) right += first(i) * second(i);
    return sum->res.v()[0] == right;
  };
  return {[=] { sum->compute(); }, is_right};
}

// Five points on rows that lie end to end, as ASL's solvers store them.
AclContender stencil(unsigned int size, bool simd) {
  constexpr int row = 4096;
  const VectorOfElements u = filled(size, 7), next = acl::generateVEData<float>(size, 1);
  const auto at = [&](const VectorOfElements& field, int offset) {
    return acl::generateVESubElements(field, size - 2 * row, row + offset);
  };
  const VectorOfElements rate = acl::generateVEVariableSP(std::make_shared<float>(0.25F));
  const VectorOfElements around = at(u, -1) + at(u, 1) + at(u, -row) + at(u, row);
  const auto kernel =
      kernel_of(acl::assignmentSafe(at(next, 0), at(u, 0) + rate * (around - 4 * at(u, 0))),
                simd ? acl::KERNEL_SIMDUA : acl::KERNEL_BASIC);
  const auto mean = [](unsigned int i) {
    return (first(i - 1) + first(i + 1) + first(i - row) + first(i + row)) / 4;
  };
  return {[=] { kernel->compute(); }, [=] { return holds(next, row, size - row, mean); }};
}

void choose_device(const std::string& name) {
  for (const acl::CommandQueue& queue : acl::hardware.queues) {
    if (acl::getDeviceName(queue).find(name) == std::string::npos) continue;
    acl::hardware.defaultQueue = queue;
    return;
  }
  throw std::runtime_error("ACL has no device called " + name);
}

}  // namespace

void prepare_acl_contender(const AclRequest& request, AclContender& contender) {
  choose_device(request.device);
  contender = request.workload == "dot"       ? dot(request.size)
              : request.workload == "stencil" ? stencil(request.size, request.simd)
                                              : triad(request.size, request.simd);
}

}  // namespace bench
