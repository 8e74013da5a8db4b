#pragma once

#include <heddle/elements/expr.hpp>
#include <string>
#include <vector>

namespace heddle::detail {

/// `value`, whose use in a kernel fails unless the condition `holds`. The next wait then throws the
/// message, even without guards. Each `{}` in it stands for one of up to four `figures`, which are
/// floating or i64.
NodeRef failing_unless(const NodeRef& value, const NodeRef& holds, std::string message,
                       const std::vector<NodeRef>& figures);

/// The same as a statement on scalars.
void fail_if(const Expr<bool>& failed, std::string message, const std::vector<NodeRef>& figures,
             Where where);

}  // namespace heddle::detail
