// The state of a run, in HDF5. Both functions throw in a build without that library.
#pragma once

#include <heddle/io/named.hpp>

namespace heddle {
namespace detail {
PendingFileRef pending_checkpoint(const Path& path, std::int64_t step, const FieldList& state,
                                  Where where);
}

/// Whatever happens meanwhile, `path` holds either its old contents or the whole new checkpoint.
inline void save_checkpoint(const detail::Path& path, std::int64_t step, const FieldList& state,
                            detail::Where where = detail::Where::current()) {
  detail::write_now(detail::pending_checkpoint(path, step, state, where));
}

/// Fills each field and scalar, and sets each Program's count of steps, from the entry of its name,
/// and returns the step. If the file is damaged, or lacks an entry of that name, type and shape, it
/// throws and changes nothing.
std::int64_t load_checkpoint(const detail::Path& path, const FieldList& state,
                             detail::Where where = detail::Where::current());

}  // namespace heddle
