// Some of ASL's headers name those of its ACL by relative paths, which no order of the include path
// can turn to these. So where ASL's ACL is on that path too, these four are read first, and their
// include guards, which are ASL's, keep its own out.
#pragma once

#if defined(__cplusplus) && __has_include(<num/../acl/cl.hpp>)

#include <acl/aclTypes.h>
#ifndef HEDDLE_ACL
#error "ASL's own ACL is ahead of heddle-acl on the include path: name ASL's folder with -idirafter"
#endif

#include <acl/aclHardware.h>
#include <acl/aclMath/aclVectorOfElementsDef.h>

#include <acl/cl.hpp>

#endif
