#include "acl/DataTypes/aclArray.h"

void square(const acl::Element& a);

int main() {
  const int seven = 7;
  const acl::ElementData a = std::make_shared<acl::Array<int>>(1, &seven);
  square(a);
  std::cout << *acl::map<int>(a) << '\n';
}
