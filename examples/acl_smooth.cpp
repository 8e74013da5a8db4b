// In ACL, the kernel language of ASL: each group loads its part of a signal into a LocalArray, and
// smooths it there.
#include <acl/DataTypes/aclArray.h>
#include <acl/DataTypes/aclLocalArray.h>
#include <acl/Kernels/aclKernel.h>
#include <acl/acl.h>
#include <acl/aclGenerators.h>
#include <acl/aclMath/aclVectorOfElements.h>

#include <cmath>
#include <iostream>

using acl::VectorOfElements;

int main() try {
  const unsigned int group_size = 64, groups = 16, size = group_size * groups, steps = 50;
  const double wavenumber = 2 * std::acos(-1.0) * 20 / size;

  std::vector<float> values(size);
  for (unsigned int i = 0; i < size; ++i) values[i] = static_cast<float>(std::cos(wavenumber * i));
  const acl::VectorOfElementsData signal = acl::generateVEData<float>(size),
                                  next = acl::clone(signal);
  acl::copy(values, signal[0]);

  // A group's cells, and one more on each side.
  VectorOfElements tile(1);
  tile[0] = std::make_shared<acl::LocalArray<float>>(group_size + 2);
  const VectorOfElements item = acl::generateVEIndex(group_size);
  const VectorOfElements cell = acl::generateVEGroupID() * group_size + item;
  const auto load = [&](const VectorOfElements& offset) {
    return excerpt(tile, item + offset) = excerpt(signal, (cell + offset + size - 1) % size);
  };
  const auto near = [&](int offset) { return excerpt(tile, item + 1 + offset); };

  acl::KernelConfiguration configuration(acl::KERNEL_SIMDUA);
  configuration.local = true;
  acl::Kernel kernel(configuration);
  kernel.setGroupsNumber(groups);
  kernel << load(acl::generateVEConstant(0));
  kernel.addExpression(
      acl::elementOperators::ifElse((item < 2)[0], load(acl::generateVEConstant(group_size)), {}));
  kernel.addExpression(acl::elementOperators::barrier());
  kernel << assignmentSafe(excerpt(next, cell), (near(-1) + 2 * near(0) + near(1)) / 4);
  kernel.setup();

  for (unsigned int step = 0; step < steps; ++step) {
    kernel.compute();
    swapBuffers(signal, next);
  }

  // Each step scales a wave by the same factor.
  const double amplitude = std::pow((1 + std::cos(wavenumber)) / 2, steps);
  acl::copy(signal[0], values);
  double error = 0;
  for (unsigned int i = 0; i < size; ++i)
    error += std::abs(values[i] - amplitude * std::cos(wavenumber * i)) / size;
  std::cout << kernel.getKernelSource() << "\namplitude " << values[0] << ", exactly " << amplitude
            << "; mean error " << error << '\n';
  return error < 1e-5 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "acl_smooth: " << error.what() << '\n';
  return 1;
}
