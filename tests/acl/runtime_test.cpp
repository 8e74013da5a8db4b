// Arrays, kernels, reductions and devices.
#include <acl/DataTypes/aclSubvector.h>
#include <acl/DataTypes/aclVariable.h>
#include <acl/DataTypes/aclVariableReference.h>
#include <acl/DataTypes/aclVariableSP.h>
#include <acl/Kernels/aclKernelMerger.h>
#include <acl/aclMath/aclReductionAlgGenerator.h>
#include <acl/aclTypesList.h>
#include <utilities/aslTimer.h>

#include <numeric>

#include "acl/evaluate.hpp"

namespace acl_test {
namespace {

using namespace acl;
using namespace acl::elementOperators;

static_assert(BOOST_PP_SEQ_SIZE(BOOST_TT_acl_types) == 5);
static_assert(std::is_convertible_v<ElementArrayLong, ElementData>);
static_assert(std::is_base_of_v<ElementBase, MemBlock>);
static_assert(std::is_constructible_v<SPVectorOfElements::element_type,
                                      SPVectorOfElementsData::element_type>);

TEST(Arrays, CopyMapAndSwap) {
  const ElementArrayFloat a = array_of<float>({1, 2, 3, 4}), b = std::make_shared<Array<float>>(4);
  Floats values{5, 6, 7, 8};
  acl::copy(values, Element(b));
  swapBuffers(*a, *b);
  EXPECT_EQ(read<float>(a), values);
  acl::map<float>(a).get()[1] = -6;
  acl::copy(Element(a), values.data());
  EXPECT_EQ(values, (Floats{5, -6, 7, 8}));
  acl::copy(values.data(), Element(b));
  EXPECT_EQ(static_cast<float*>(b->map().get())[3], 8);
  EXPECT_EQ(read<float>(std::make_shared<Subvector<float>>(b, 2, 0)), (Floats{5, -6}));
  EXPECT_EQ(generateElementArray(TYPE_LONG, 3)->getTypeID(), TYPE_LONG);
  EXPECT_EQ(generateElementArray(TYPE_UINT, 3, a->getQueue())->getSize(), 3U);
}

TEST(Arrays, ReachAKernelOfOnesOwn) {
  const ElementArrayInt a = array_of<int>({1, 2, 3});
  cl::Program program(getContext(a->getQueue()),
                      "__kernel void add(__global int* a, int b) { a[get_global_id(0)] += b; }",
                      true);
  cl::Kernel kernel(program, "add");
  a->setAsArgument(kernel, 0);
  Variable<int>(10).setAsArgument(kernel, 1);
  a->getQueue()->enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(3));
  int last = 0;
  a->getQueue()->enqueueReadBuffer(a->getBuffer(), CL_TRUE, 2 * sizeof last, sizeof last, &last);
  EXPECT_EQ(last, 13);
  EXPECT_EQ(read<int>(a), (Ints{11, 12, 13}));
}

TEST(Kernels, SeeChangedVariablesAndSwappedBuffers) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const ElementArrayDouble in = array_of<double>({1, 2}), out = array_of<double>({0, 0});
  const auto own = std::make_shared<Variable<double>>(2);
  const auto shared = std::make_shared<cl_long>(0);
  float borrowed = 0;
  Kernel kernel;
  kernel.addExpression(operatorAssignment(
      out, Element(in) * own + std::make_shared<VariableReference<float>>(borrowed) +
               std::make_shared<VariableSP<cl_long>>(shared)));
  kernel.setup();
  kernel.compute();
  EXPECT_EQ(read<double>(out), (Doubles{2, 4}));
  swapBuffers(*in, *out);
  own->setValue(own->getValue() + 1);
  borrowed = 0.5F;
  *shared = 100;
  kernel.compute();
  EXPECT_EQ(read<double>(out), (Doubles{106.5, 112.5}));
}

TEST(Kernels, SeeAVectorThatIsAssignedAsAWhole) {
  asl::AVec<float> force = asl::makeAVec(1.F, 2.F);
  const VectorOfElements out = vector_of({array_of<float>({0}), array_of<float>({0})});
  Kernel kernel;
  kernel << (out = generateVEVariableR(force));
  kernel.setup();
  force = asl::makeAVec(3.F, 4.F);
  kernel.compute();
  EXPECT_EQ(read<float>(out[0]), Floats{3});
  EXPECT_EQ(read<float>(out[1]), Floats{4});
}

TEST(Kernels, GrowAndClear) {
  const Element a = array_of<int>({1, 2, 3}), b = array_of<int>({1});
  ExpressionContainer more;
  more.addExpression(a *= number(2));
  EXPECT_EQ(more.getSize(), 3U);
  EXPECT_EQ(more.getQueue(), a->getQueue());
  Kernel kernel;
  kernel << more;
  kernel.setup();
  kernel << more;
  kernel.compute();
  EXPECT_EQ(read<int>(a), (Ints{4, 8, 12}));
  EXPECT_NE(kernel.getKernelSource().find("__kernel void"), std::string::npos);
  EXPECT_NE(kernel.getKernelID(), Kernel().getKernelID());
  kernel.clear();
  kernel.addExpression(b += b);
  kernel.setup();
  kernel.compute();
  EXPECT_EQ(read<int>(b), Ints{2});
}

TEST(Kernels, AreBuiltOnFirstUse) {
  const Element a = array_of<int>({1, 2, 3});
  Kernel kernel;
  kernel.addExpression(a *= number(2));
  kernel.compute();
  kernel.compute();
  EXPECT_EQ(read<int>(a), (Ints{4, 8, 12}));
}

TEST(Kernels, RunAsVectors) {
  for (const KernelConfiguration& configuration : {KERNEL_SIMD, KERNEL_SIMDUA}) {
    const Element a = array_of(Floats(19, 3));
    run({operatorAssignmentSafe(a, a * a)}, configuration);
    EXPECT_EQ(read<float>(a), Floats(19, 9));
  }
  EXPECT_TRUE(KERNEL_SIMDUA == KernelConfiguration(true, true, false));
  EXPECT_FALSE(KERNEL_SIMD == KERNEL_BASIC);
}

TEST(Kernels, Merge) {
  std::vector<SPKernel> kernels;
  createKernels(kernels, 3);
  EXPECT_TRUE(kernels[2]->getConfiguration() == KERNEL_BASIC);
  const Statements arrays{array_of(Ints(2, 10)), array_of(Ints(1, 20)), array_of(Ints(3, 30))};
  const SPKernelMerger merger = std::make_shared<KernelMerger>();
  KernelMerger rest;
  for (std::size_t i = 0; i < 3; ++i) {
    kernels[i]->addExpression(arrays[i] += generateVEIndex()[0] + number(1));
    (i == 0 ? *merger : rest).addKernel(kernels[i]);
  }
  merger->addKernel(rest);
  merger->setup();
  merger->compute();
  EXPECT_EQ(merger->getSize(), 6U);
  EXPECT_EQ(read<int>(arrays[0]), (Ints{11, 12}));
  EXPECT_EQ(read<int>(arrays[1]), Ints{21});
  EXPECT_EQ(read<int>(arrays[2]), (Ints{31, 32, 33}));
  const std::string source = merger->getKernelSource();
  EXPECT_EQ(source.find("__kernel"), source.rfind("__kernel"));
  merger->clear();
  EXPECT_ANY_THROW(merger->setup());
}

TEST(Kernels, ReportTheirMemory) {
  const VectorOfElements tile = generateVELocalArray(4, TYPE_FLOAT, 1),
                         out = generateVEData<float>(8);
  Kernel kernel(KernelConfiguration(false, false, true));
  kernel.setGroupsNumber(2);
  kernel << (tile = generateVEGroupID() * 10 + generateVEIndex(4)) << Statements{barrier()}
         << (excerpt(out, generateVEGroupID() * 4 + generateVEIndex(4)) =
                 excerpt(tile, 3 - generateVEIndex(4)));
  kernel.setup();
  kernel.compute();
  EXPECT_EQ(kernel.getGroupsNumber(), 2U);
  EXPECT_EQ(read<float>(out[0]), (Floats{3, 2, 1, 0, 13, 12, 11, 10}));
  EXPECT_EQ(kernel.getKernel().getInfo<CL_KERNEL_NUM_ARGS>(), 1U);
  EXPECT_GE(getKernelLocalMemSize(kernel), 4 * sizeof(float));
  EXPECT_LT(getKernelPrivateMemSize(kernel), 1U << 20);
}

template <class Reduction>
double result_of(const Reduction& reduction) {
  reduction->generateAlg();
  reduction->compute();
  return reduction->res.v()[0];
}

TEST(Reductions, OfEachKind) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  Doubles values(1001);
  std::iota(values.begin(), values.end(), 1);
  const VectorOfElements a = vector_of({array_of(values)});
  EXPECT_EQ(result_of(generateMinAlg<double>(fabs(a - 400.5))), 0.5);
  EXPECT_EQ(result_of(generateMaxAlg<double>(-a)), -1);
  EXPECT_NEAR(result_of(generateProductAlg<double>((a + 1) / a)), 1002, 1e-9);

  Kernel kernel(KernelConfiguration(false, false, true));
  kernel.setGroupsNumber(4);
  ReductionAlgGenerator<double, ROT_SUM> sums(cat(a, a * a));
  sums.generateAlg(kernel);
  kernel.compute();
  sums.compute();
  EXPECT_EQ(sums.res.v()[0], 501501);
  EXPECT_EQ(sums.res.v()[1], 334835501);
  EXPECT_EQ(result_of(generateSumAlg<float>(vector_of({array_of(Floats(1001, 2))}))), 2002);
}

TEST(Devices, AnswerAsOpenClDoes) {
  const CommandQueue queue = hardware.defaultQueue;
  const cl::Device device = getDevice(queue);
  const auto text = [](const std::string& padded) { return padded.substr(0, padded.find('\0')); };
  EXPECT_EQ(std::count(hardware.queues.begin(), hardware.queues.end(), queue), 1);
  EXPECT_EQ(getContext(queue).getInfo<CL_CONTEXT_DEVICES>()[0](), device());
  EXPECT_EQ(getDeviceName(queue), device.getInfo<CL_DEVICE_NAME>());
  EXPECT_EQ(getDeviceVersion(queue).find("OpenCL "), 0U);
  EXPECT_EQ(getDriverVersion(queue), device.getInfo<CL_DRIVER_VERSION>());
  EXPECT_EQ(getDeviceType(queue), device.getInfo<CL_DEVICE_TYPE>());
  EXPECT_EQ(getNComputeUnits(queue), device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
  EXPECT_EQ(getLocalMemoryType(queue), device.getInfo<CL_DEVICE_LOCAL_MEM_TYPE>());
  EXPECT_EQ(getLocalMemorySize(queue), device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
  EXPECT_EQ(getMaxItemSize(queue), device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>()[0]);
  EXPECT_EQ(getVectorWidth(queue, TYPE_DOUBLE),
            device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE>());
  EXPECT_EQ(extensionAvailable(queue, CL_KHR_FP64), doublePrecisionSupport(queue) != 0);
  for (const auto& [extension, name] :
       {std::pair(CL_KHR_INT64_BASE_ATOMICS, "int64_base_atomics"),
        std::pair(CL_KHR_INT64_EXTENDED_ATOMICS, "int64_extended_atomics")}) {
    EXPECT_EQ(extensionAvailable(queue, extension),
              device.getInfo<CL_DEVICE_EXTENSIONS>().find(name) != std::string::npos);
  }
  EXPECT_EQ((12 + paddingBytes(3, 4, queue)) % getAlignment(queue), 0U);
  EXPECT_LT(paddingBytes(3, 4, queue), getAlignment(queue));
  EXPECT_EQ(Hardware().queues.size(), hardware.queues.size());
  EXPECT_EQ(hardware.queues.front(), hardware.queues[0]);
  hardware.setDefaultQueue(getPlatformVendor(queue), getDeviceName(queue));
  EXPECT_EQ(getDeviceName(hardware.defaultQueue), getDeviceName(queue));
  EXPECT_NE(hardware.getDevicesInfo().find(text(getDeviceName(queue))), std::string::npos);
  EXPECT_NE(hardware.getDefaultDeviceInfo().find(text(getPlatformVendor(queue))),
            std::string::npos);
}

TEST(Devices, Utilities) {
  const Element a = array_of<int>({1, 2}), b = array_of<int>({1}), c = number(1);
  const CommandQueue queue = a->getQueue();
  EXPECT_TRUE(compatible(a, c) && compatible(2, queue, a) && compatible(2, queue, 0, nullptr));
  EXPECT_FALSE(compatible(a, b) || compatibleSizes(a, b) || compatibleSizes(3, a) ||
               compatibleSizes(1, 2));
  EXPECT_TRUE(onSameDevice(a, b) && onSameDevice(queue, c) && onSameDevice(queue, queue));
  KernelConfiguration wide;
  wide.vectorWidth = 4;
  EXPECT_EQ(paddingElements(10, wide), 2U);
  EXPECT_EQ(paddingElements(12, wide), 0U);
  EXPECT_EQ(typeToStr<cl_uint>() + typeToStr<float>(4) + TYPE[TYPE_LONG], "uintfloat4long");
  EXPECT_EQ(TYPE_SIZE[typeToTypeID<double>()], 8);
  EXPECT_EQ(TYPE_SELECT[TYPE_DOUBLE], TYPE_LONG);
  EXPECT_EQ(asl::numToStr(1.5) + asl::numToStr(7, 3), "1.5007");
  EXPECT_ANY_THROW(asl::errorMessage("a message"));
  EXPECT_ANY_THROW(asl::errorMessage(CL_INVALID_VALUE, "a call"));
  EXPECT_NO_THROW(asl::errorMessage(CL_SUCCESS, "a call"));

  asl::Timer timer;
  timer.start();
  initData(a, c);
  timer.stop();
  EXPECT_EQ(read<int>(a), (Ints{1, 1}));
  EXPECT_GT(timer.realTime(), 0);
  EXPECT_DOUBLE_EQ(timer.estimatedRemainder(0.25), 3 * timer.realTime());
  EXPECT_DOUBLE_EQ(timer.estimatedDuration(0.5), 2 * timer.realTime());
  EXPECT_DOUBLE_EQ(timer.processorLoad(), timer.processorTime() / timer.realTime());
  timer.reset();
  EXPECT_EQ(timer.processorTime(), 0);
}

}  // namespace
}  // namespace acl_test
