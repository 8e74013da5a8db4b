// What the benchmark sees of the ACL program, which is built once for each library.
#pragma once

#include <functional>
#include <string>

namespace bench {

struct AclRequest {
  std::string workload;
  std::string device;
  unsigned int size;
  bool simd;
};

struct AclContender {
  // Does the work once, and waits for it.
  std::function<void()> step;
  std::function<bool()> is_right;
};

extern "C" void prepare_acl_contender(const AclRequest& request, AclContender& contender);

}  // namespace bench
