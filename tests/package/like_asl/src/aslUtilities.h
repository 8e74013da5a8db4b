#pragma once

#include "acl/aclStdIncludes.h"
#include "acl/cl.hpp"

namespace asl {}
