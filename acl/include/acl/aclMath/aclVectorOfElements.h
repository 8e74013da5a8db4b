#pragma once
#include <acl/aclMath/aclVectorOfElementsOperations.h>
