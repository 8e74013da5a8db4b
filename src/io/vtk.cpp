// ImageData with point data, whose raw bytes follow the XML.
#include <heddle/io/vtk.hpp>

#include "elements/types.hpp"
#include "io/cells.hpp"
#include "io/file.hpp"
#include "io/pvd.hpp"
#include "io/xml.hpp"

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

void check_fields(const std::string& path, const FieldList& fields, const Geometry& geometry) {
  if (fields.empty()) cannot_write(path, "the list of fields is empty");
  for (const std::string& fault : {fault_in_names(fields), fault_in_geometry(geometry)}) {
    if (!fault.empty()) cannot_write(path, "{}", fault);
  }
  const Dimensions first = extents_of(fields[0]);
  for (const Named& field : fields) {
    const Dimensions extents = extents_of(field);
    if (field.form.is_struct) cannot_write(path, "list the members of {}", label_of(field));
    if (extents.empty() || extents.size() > 3 || count_of(extents) == 0) {
      cannot_write(path, "{} has the extents {}, and an image needs cells along 1 to 3 axes",
                   label_of(field), tuple_text(extents));
    }
    if (extents != first) {
      cannot_write(path, "{} has the extents {}, but {} has {}", label_of(field),
                   tuple_text(extents), label_of(fields[0]), tuple_text(first));
    }
  }
}

std::string header_of(const std::string& path, const FieldList& fields, const Geometry& geometry) {
  Dimensions extents = extents_of(fields[0]);
  extents.resize(3, 1);
  std::string arrays, scalars, vectors;
  std::int64_t offset = 0;
  for (const Named& field : fields) {
    const VtkCell cell(field.form);
    const std::string name = xml_attribute(field.name, path);
    if (cell.components == 1 && scalars.empty()) scalars = fmt::format(" Scalars=\"{}\"", name);
    if (cell.components == 3 && vectors.empty()) vectors = fmt::format(" Vectors=\"{}\"", name);
    arrays += fmt::format(
        "        <DataArray type=\"{}\" Name=\"{}\" NumberOfComponents=\"{}\" format=\"appended\" "
        "offset=\"{}\"/>\n",
        cell.type_name(), name, cell.components, offset);
    offset += std::int64_t{sizeof(std::uint64_t)} + count_of(extents) * cell.bytes();
  }
  const auto triple = [](const auto& v) { return fmt::format("{} {} {}", v[0], v[1], v[2]); };
  return fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
  <ImageData WholeExtent="{0}" Origin="{1}" Spacing="{2}">
    <Piece Extent="{0}">
      <PointData{3}{4}>
{5}      </PointData>
    </Piece>
  </ImageData>
  <AppendedData encoding="raw">
_)",
                     fmt::format("0 {} 0 {} 0 {}", extents[0] - 1, extents[1] - 1, extents[2] - 1),
                     triple(geometry.origin), triple(geometry.spacing), scalars, vectors, arrays);
}

std::string vtk_numbers(Snapshot& snapshot) {
  std::string numbers = snapshot.take();
  if (snapshot.form.types[0] == Type::f16) {
    std::string singles(2 * numbers.size(), '\0');
    for (std::size_t at = 0; at < numbers.size(); at += sizeof(half)) {
      const float value = value_at<half>(&numbers[at]);
      std::memcpy(&singles[2 * at], &value, sizeof value);
    }
    numbers = std::move(singles);
  }
  const std::size_t cells = count_of(snapshot.extents), bytes = numbers.size() / cells;
  const std::size_t padded_bytes = VtkCell(snapshot.form).bytes();
  if (bytes == padded_bytes) return numbers;
  std::string padded(cells * padded_bytes, '\0');
  for (std::size_t cell = 0; cell < cells; ++cell) {
    std::memcpy(&padded[cell * padded_bytes], &numbers[cell * bytes], bytes);
  }
  return padded;
}

void write_image(const std::string& path, std::string_view header, std::vector<Snapshot>& fields) {
  OutputFile file(path);
  file.write(header);
  for (Snapshot& field : fields) {
    const std::string numbers = vtk_numbers(field);
    const std::uint64_t size = numbers.size();
    file.write({reinterpret_cast<const char*>(&size), sizeof size});
    file.write(numbers);
  }
  file.write("\n  </AppendedData>\n</VTKFile>\n");
  file.commit();
}

}  // namespace

PendingFileRef pending_vtk(const Path& path, std::optional<double> time, const FieldList& fields,
                           const Geometry& geometry, Where where) {
  check_fields(path.text, fields, geometry);
  const std::string header = header_of(path.text, fields, geometry);
  return pending([=, snapshots = snapshots_of(fields, where)]() mutable {
    const auto write = [&](const std::string& image) { write_image(image, header, snapshots); };
    time ? add_frame(path.text, *time, write) : write(path.text);
  });
}

}  // namespace heddle::detail
