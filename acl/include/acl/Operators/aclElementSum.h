#pragma once
#include <acl/detail/operations.h>
