#pragma once

#include <acl/cl.hpp>
#include <boost/preprocessor/seq.hpp>

#define BOOST_TT_acl_types (cl_int)(cl_uint)(cl_float)(cl_double)(cl_long)
