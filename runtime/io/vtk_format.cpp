#include "runtime/io/vtk_format.hpp"

#include <fmt/format.h>

#include "elements/types.hpp"
#include "runtime/io/xml.hpp"

namespace heddle::detail {
namespace {

/// VTK has neither bool nor half, and takes only three components for a vector.
struct VtkCell {
  explicit VtkCell(const CellForm& form)
      : type(form.types[0] == Type::boolean ? Type::u8 : loaded_type(form.types[0])),
        components(form.types.size() == 2 && !form.is_complex ? 3 : std::ssize(form.types)) {}

  std::string type_name() const {
    const char* kind = is_signed(type) ? "Int" : "UInt";
    return fmt::format("{}{}", is_floating(type) ? "Float" : kind, 8 * size_of(type));
  }
  std::int64_t bytes() const { return components * size_of(type); }

  Type type;
  std::int64_t components;
};

std::string extent_text(const Box& box) {
  return fmt::format("{} {} {} {} {} {}", box[0].begin, box[0].end - 1, box[1].begin,
                     box[1].end - 1, box[2].begin, box[2].end - 1);
}

const char* dataset_of(const VtkPoints& points) {
  return points.is_listed() ? "RectilinearGrid" : "ImageData";
}

std::string placement_text(const Box& box, const VtkPoints& points) {
  std::string extent = fmt::format(R"(WholeExtent="{}")", extent_text(box));
  if (points.is_listed()) return extent;
  return fmt::format(R"({} Origin="{}" Spacing="{}")", extent,
                     fmt::join(points.geometry.origin, " "),
                     fmt::join(points.geometry.spacing, " "));
}

std::string coordinates_text(const Box& box, const VtkPoints& points) {
  if (!points.is_listed()) return "";
  std::string arrays;
  for (int axis = 0; axis < 3; ++axis) {
    const auto own = std::span(points.coordinates[axis]).subspan(box[axis].begin, box[axis].size());
    arrays += fmt::format(
        "        <DataArray type=\"Float64\" Name=\"{}\" format=\"ascii\">{}</DataArray>\n",
        "xyz"[axis], fmt::join(own, " "));
  }
  return fmt::format("      <Coordinates>\n{}      </Coordinates>\n", arrays);
}

/// The attributes that name what a viewer shows first.
std::string first_arrays(const std::string& path, const FieldList& fields) {
  std::string scalars, vectors;
  for (const Named& field : fields) {
    const std::int64_t components = VtkCell(field.form).components;
    const std::string name = xml_attribute(field.name, path);
    if (components == 1 && scalars.empty()) scalars = fmt::format(" Scalars=\"{}\"", name);
    if (components == 3 && vectors.empty()) vectors = fmt::format(" Vectors=\"{}\"", name);
  }
  return scalars + vectors;
}

std::string array_attributes(const std::string& path, const Named& field) {
  const VtkCell cell(field.form);
  return fmt::format(R"(type="{}" Name="{}" NumberOfComponents="{}")", cell.type_name(),
                     xml_attribute(field.name, path), cell.components);
}

std::string vtk_numbers(const CellForm& form, std::string_view packed) {
  std::string numbers(packed);
  if (form.types[0] == Type::f16) {
    std::string singles(2 * numbers.size(), '\0');
    for (std::size_t at = 0; at < numbers.size(); at += sizeof(half)) {
      const float value = value_at<half>(&numbers[at]);
      std::memcpy(&singles[2 * at], &value, sizeof value);
    }
    numbers = std::move(singles);
  }
  const std::size_t cells = packed.size() / cell_bytes(form), bytes = numbers.size() / cells;
  const std::size_t padded_bytes = VtkCell(form).bytes();
  if (bytes == padded_bytes) return numbers;
  std::string padded(cells * padded_bytes, '\0');
  for (std::size_t cell = 0; cell < cells; ++cell) {
    std::memcpy(&padded[cell * padded_bytes], &numbers[cell * bytes], bytes);
  }
  return padded;
}

}  // namespace

std::string image_header(const std::string& path, const FieldList& fields, const VtkPoints& points,
                         const Box& box) {
  std::string arrays;
  std::int64_t offset = 0;
  for (const Named& field : fields) {
    arrays += fmt::format("        <DataArray {} format=\"appended\" offset=\"{}\"/>\n",
                          array_attributes(path, field), offset);
    offset += std::int64_t{sizeof(std::uint64_t)} +
              shape_of(box, max_rank).cells() * VtkCell(field.form).bytes();
  }
  return fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="{0}" version="1.0" byte_order="LittleEndian" header_type="UInt64">
  <{0} {1}>
    <Piece Extent="{2}">
      <PointData{3}>
{4}      </PointData>
{5}    </Piece>
  </{0}>
  <AppendedData encoding="raw">
_)",
                     dataset_of(points), placement_text(box, points), extent_text(box),
                     first_arrays(path, fields), arrays, coordinates_text(box, points));
}

void begin_array(OutputFile& file, const CellForm& form, std::int64_t cells) {
  const std::int64_t size = cells * VtkCell(form).bytes();
  file.write({reinterpret_cast<const char*>(&size), sizeof size});
}

void write_numbers(OutputFile& file, Snapshot& snapshot) {
  snapshot.stream([&](std::string_view cells) { file.write(vtk_numbers(snapshot.form, cells)); });
}

void end_image(OutputFile& file) {
  file.write("\n  </AppendedData>\n</VTKFile>\n");
  file.commit();
}

void write_image(const std::string& path, std::string_view header, std::vector<Snapshot>& fields) {
  OutputFile file(path);
  file.write(header);
  for (Snapshot& field : fields) {
    begin_array(file, field.form, count_of(field.extents));
    write_numbers(file, field);
  }
  end_image(file);
}

std::string index_of_pieces(const std::string& path, const FieldList& fields,
                            const VtkPoints& points,
                            std::span<const std::pair<std::string, Box>> pieces) {
  std::string arrays, sources;
  for (const Named& field : fields) {
    arrays += fmt::format("      <PDataArray {}/>\n", array_attributes(path, field));
  }
  if (points.is_listed()) {
    sources = fmt::format("    <PCoordinates>\n{0}{0}{0}    </PCoordinates>\n",
                          "      <PDataArray type=\"Float64\"/>\n");
  }
  for (const auto& [name, box] : pieces) {
    sources += fmt::format("    <Piece Extent=\"{}\" Source=\"{}\"/>\n", extent_text(box),
                           xml_attribute(name, path));
  }
  return fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="P{0}" version="1.0" byte_order="LittleEndian" header_type="UInt64">
  <P{0} {1} GhostLevel="0">
    <PPointData{2}>
{3}    </PPointData>
{4}  </P{0}>
</VTKFile>
)",
                     dataset_of(points), placement_text(box_of(fields[0].leaves[0]->shape), points),
                     first_arrays(path, fields), arrays, sources);
}

}  // namespace heddle::detail
