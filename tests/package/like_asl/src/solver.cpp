#include "acl/acl.h"

void square(const acl::Element& a) { acl::initData(a, acl::elementOperators::operator*(a, a)); }
