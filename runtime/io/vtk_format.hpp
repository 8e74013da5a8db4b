// VTK's ImageData and RectilinearGrid with point data, whose raw bytes follow the XML; and their
// indices of pieces.
#pragma once

#include "runtime/distributed/boxes.hpp"
#include "runtime/io/cells.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/vtk_points.hpp"

namespace heddle::detail {

/// What a file of the fields' cells in `box` starts with.
std::string image_header(const std::string& path, const FieldList& fields, const VtkPoints& points,
                         const Box& box);
/// Each field's numbers follow one of these.
void begin_array(OutputFile& file, const CellForm& form, std::int64_t cells);
void write_numbers(OutputFile& file, Snapshot& snapshot);
void end_image(OutputFile& file);
void write_image(const std::string& path, std::string_view header, std::vector<Snapshot>& fields);

/// The text of a .pvti or .pvtr file. Each piece has its file's name and its box.
std::string index_of_pieces(const std::string& path, const FieldList& fields,
                            const VtkPoints& points,
                            std::span<const std::pair<std::string, Box>> pieces);

}  // namespace heddle::detail
