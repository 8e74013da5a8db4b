// VTK's ImageData and RectilinearGrid, for ParaView and VisIt.
#pragma once

#include <heddle/io/named.hpp>
#include <optional>

namespace heddle {
namespace detail {
/// With a time, `path` is that of the series.
PendingFileRef pending_vtk(const Path& path, std::optional<double> time, const FieldList& fields,
                           const Geometry& geometry, Where where);
PendingFileRef pending_vtr(const Path& path, const FieldList& fields, Where where);
}  // namespace detail

/// The fields have names, and one shape of up to three axes. Those of a Domain need no geometry.
inline void save_vti(const detail::Path& path, const FieldList& fields,
                     const Geometry& geometry = {},
                     detail::Where where = detail::Where::current()) {
  detail::write_now(detail::pending_vtk(path, {}, fields, geometry, where));
}

/// The same for fields at one place of a Domain, whose cells need not be equal.
inline void save_vtr(const detail::Path& path, const FieldList& fields,
                     detail::Where where = detail::Where::current()) {
  detail::write_now(detail::pending_vtr(path, fields, where));
}

/// Adds a frame, as a .vti or .vtr file beside it, to the time series at `path`. A restarted run
/// goes on from where it restarted, and the frames that it replaces move to a folder beside it.
inline void append_pvd(const detail::Path& path, double time, const FieldList& fields,
                       const Geometry& geometry = {},
                       detail::Where where = detail::Where::current()) {
  detail::write_now(detail::pending_vtk(path, time, fields, geometry, where));
}

}  // namespace heddle
