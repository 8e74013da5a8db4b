// A vector of numbers. ASL's own header takes its place if it is on the include path.
#pragma once
#pragma GCC system_header

#if __has_include_next(<math/aslVectors.h>)
#include <acl/detail/precedence.h>
#include_next <math/aslVectors.h>
#else

#include <math/aslVectorsDynamicLength.h>

#endif
