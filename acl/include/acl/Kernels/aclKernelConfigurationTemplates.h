#pragma once
#include <acl/Kernels/aclKernelConfiguration.h>
