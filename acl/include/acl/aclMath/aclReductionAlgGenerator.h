#pragma once

#include <acl/aclMath/aclVectorOfElementsDef.h>
#include <math/aslVectors.h>
#include <utilities/aslUValue.h>

namespace acl {

class Kernel;

enum ReductionOperatorType { ROT_SUM, ROT_PRODUCT, ROT_MINIMUM, ROT_MAXIMUM };

namespace detail {

class Launch;

class Reduction {
 public:
  Reduction(const VectorOfElements& operands, TypeID type, ReductionOperatorType operation,
            Site site);
  Reduction(const Reduction&) = default;
  void build();
  void add_to(Kernel& kernel);
  /// Stores `count` values, one for each operand.
  void compute(void* results, std::size_t count);

 private:
  Site site_;
  std::vector<Element> statements_;
  std::shared_ptr<Launch> launch_;
  bool is_in_kernel_ = false;
};

}  // namespace detail

/// Reduces each component over all indices, in `ResType`; or in double, if it is one.
template <typename ResType, ReductionOperatorType Operation>
class ReductionAlgGenerator {
 public:
  ReductionAlgGenerator(VectorOfElements operands, detail::Site site = detail::Site())
      : res(asl::AVec<ResType>(static_cast<unsigned int>(operands.size()))),
        reduction_(operands, typeToTypeID<ResType>(), Operation, site) {}

  /// Builds a kernel of its own, which `compute()` runs.
  void generateAlg() { reduction_.build(); }
  /// Instead, makes `kernel` reduce after its other statements, and sets it up. `compute()` then
  /// only fetches what that kernel's last run found.
  void generateAlg(Kernel& kernel) { reduction_.add_to(kernel); }
  /// Updates `res`. It calls `generateAlg()` if nothing has.
  void compute() { reduction_.compute(&res.v()[0], res.v().getSize()); }

  asl::UValue<asl::AVec<ResType>> res;

 private:
  detail::Reduction reduction_;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDDLE_ACL_REDUCTION(name, operation)                                           \
  template <typename ResType>                                                           \
  std::shared_ptr<ReductionAlgGenerator<ResType, operation>> name(                      \
      VectorOfElements operands, detail::Site site = detail::Site()) {                  \
    return std::make_shared<ReductionAlgGenerator<ResType, operation>>(operands, site); \
  }
HEDDLE_ACL_REDUCTION(generateSumAlg, ROT_SUM)
HEDDLE_ACL_REDUCTION(generateProductAlg, ROT_PRODUCT)
HEDDLE_ACL_REDUCTION(generateMinAlg, ROT_MINIMUM)
HEDDLE_ACL_REDUCTION(generateMaxAlg, ROT_MAXIMUM)
#undef HEDDLE_ACL_REDUCTION
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace acl
