#pragma once

#include <heddle/elements/expr.hpp>
#include <string>
#include <vector>

namespace heddle::detail {

/// A statement on scalars. If `failed` holds, the next wait throws the message, even without
/// guards. Each `{}` in it stands for one of up to four floating `figures`.
void fail_if(const Expr<bool>& failed, std::string message, const std::vector<NodeRef>& figures,
             Where where);

}  // namespace heddle::detail
