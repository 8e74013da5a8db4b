// The tests in this folder use only what ASL's own library does too, and build against either.
#pragma once

#include <acl/DataTypes/aclArray.h>
#include <acl/DataTypes/aclConstant.h>
#include <acl/Kernels/aclKernel.h>
#include <acl/Kernels/aclKernelConfigurationTemplates.h>
#include <acl/acl.h>
#include <acl/aclGenerators.h>
#include <acl/aclHardware.h>
#include <acl/aclMath/aclVectorOfElements.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#define SKIP_IF_ACL_LACKS_DOUBLE()                                  \
  if (acl::doublePrecisionSupport(acl::hardware.defaultQueue) == 0) \
  GTEST_SKIP() << "the device has no double"

namespace acl_test {

using acl::Element;
using acl::VectorOfElements;
using Doubles = std::vector<double>;
using Floats = std::vector<float>;
using Ints = std::vector<int>;
using Statements = std::vector<Element>;

template <class T>
Element number(T value) {
  return std::make_shared<acl::Constant<T>>(value);
}

template <class T>
std::shared_ptr<acl::Array<T>> array_of(std::vector<T> values) {
  auto array = std::make_shared<acl::Array<T>>(static_cast<unsigned int>(values.size()));
  acl::copy(values.data(), Element(array));
  return array;
}

template <class T>
std::vector<T> read(const Element& array) {
  std::vector<T> values;
  acl::copy(array, values);
  return values;
}

inline VectorOfElements vector_of(const Statements& components) {
  VectorOfElements result;
  acl::copy(components, result);
  return result;
}

/// A vector whose values the kernel's compiler cannot see.
template <class T = double>
VectorOfElements hidden(const std::vector<T>& values) {
  VectorOfElements result;
  for (const T value : values) result.push_back(array_of<T>({value}));
  return result;
}

inline std::string run(const Statements& statements,
                       const acl::KernelConfiguration& configuration = acl::KERNEL_BASIC,
                       unsigned int groups = 0) {
  acl::Kernel kernel(configuration);
  kernel.setGroupsNumber(groups);
  kernel << statements;
  kernel.setup();
  kernel.compute();
  return kernel.getKernelSource();
}

/// Formulas with their right values, all computed by one kernel of one work-item.
class Table {
 public:
  void first(const Statements& statements) { acl::operator<<(statements_, statements); }

  void expect(const std::string& label, const VectorOfElements& formula, const Doubles& right) {
    ASSERT_EQ(formula.size(), right.size()) << label;
    for (std::size_t i = 0; i < right.size(); ++i) {
      const Element place =
          acl::elementOperators::excerpt(results_, number(static_cast<int>(right_.size())));
      statements_.push_back(acl::elementOperators::operatorAssignment(place, formula[i]));
      labels_.push_back(label + ", component " + std::to_string(i));
      right_.push_back(right[i]);
    }
  }
  void expect(const std::string& label, const Element& formula, double right) {
    expect(label, vector_of({formula}), {right});
  }
  void expect(const std::string& label, const acl::MatrixOfElements& formula,
              const Doubles& right) {
    expect(label, formula.getInternalVector(), right);
  }

  void check(double tolerance = 1e-12) {
    ASSERT_LE(right_.size(), results_->getSize());
    first({acl::elementOperators::operatorAssignment(array_of<int>({0}),
                                                     number(1))});  // gives the size
    run(statements_);
    const Doubles found = read<double>(results_);
    for (std::size_t i = 0; i < right_.size(); ++i) {
      if (found[i] == right_[i] || (std::isnan(found[i]) && std::isnan(right_[i]))) continue;
      EXPECT_NEAR(found[i], right_[i], tolerance) << labels_[i];
    }
  }

 private:
  Element results_ = array_of(Doubles(256, -12345.0));
  Statements statements_;
  std::vector<std::string> labels_;
  Doubles right_;
};

}  // namespace acl_test

/// For a `Table` called `table`.
#define ROW(formula, ...) table.expect(#formula, formula, __VA_ARGS__)
