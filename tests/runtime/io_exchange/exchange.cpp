// Reads each file named on the command line with Heddle, and writes what it read beside it:
//   TYPE-*.npy, of three axes, as NPY, VTI, a series and a checkpoint
//   nodes-*.npy, of 3 x 4 x 5, on a stretched grid as VTR, in pieces and as a series
//   picture-*.npy, of two axes, as PNG
//   *.npz or *.npz/NAME, with floats along three axes, as *.npz.npy
//   *.png and *.stl, as masks in NPY
//   *.h5, whose 'u' has 3 floats, as NPY
#include <filesystem>
#include <heddle/heddle.hpp>
#include <iostream>
#include <map>

namespace hd = heddle;

namespace {

template <class T>
void copy_field(const hd::Device& device, const std::string& path) {
  auto u = hd::load_npy<T, 3>(device, path);
  u.set_name("u");
  const hd::Geometry geometry{.origin = {0.1, -2, 3e-7}, .spacing = {0.5, 1.0 / 3, 4}};
  hd::Writer writer;
  writer.save_npy(path + ".npy", u);
  writer.save_vti(path + ".vti", {u, {"<ρ> & \"ü's\"\t/><AppendedData", u}}, geometry);
  for (const double time : {0.0, 0.1}) writer.append_pvd(path + "&.pvd", time, {u}, geometry);
#ifdef HEDDLE_HAS_HDF5
  writer.save_checkpoint(path + ".h5", 42, {u, {"Δt", hd::Scalar<float>(device, 0.5)}});
#endif
}

void place_on_nodes(const hd::Device& device, const std::string& path) {
  const hd::Domain box(hd::Axis::stretched({-1, 0.1, 1.0 / 3, 2, 7}), hd::Axis(4, 0, 2).periodic(),
                       hd::Axis::stretched({0, 3e-7, 1}));
  hd::Field<float, 3> u(device, box.nodes());
  hd::Field<hd::Vec<float, 2>, 3> centred(device, box.cells());
  hd::load_npy(path, u);
  u.set_name("u");
  centred = {hd::position(centred, 0), hd::average(u, box.cells())};
  hd::save_vtr(path + ".cells.vtr", {{"centred", centred}});
  hd::save_vtr(path + ".slice.vtr", {u.slice(1, 2).view({1, 0}, {5, 3}, {2, 1})});
  hd::Writer writer;
  for (const char* extension : {".vtr", ".pvtr"}) writer.save_vtr(path + extension, {u});
  writer.append_pvd(path + "&.pvd", 0, {u});
}

void draw(const hd::Device& device, const std::string& path) {
  const auto u = hd::load_npy<float, 2>(device, path);
  hd::save_png(path + ".bare.png", u, {.zoom = 2, .colour_bar = false});
  hd::save_png(path + ".png", {"u", u}, {.colours = hd::Colours::diverging});
}

const std::map<std::string, void (*)(const hd::Device&, const std::string&)> by_prefix{
    {"bool", copy_field<bool>},
    {"int8", copy_field<std::int8_t>},
    {"uint8", copy_field<std::uint8_t>},
    {"int16", copy_field<std::int16_t>},
    {"uint16", copy_field<std::uint16_t>},
    {"int32", copy_field<std::int32_t>},
    {"uint32", copy_field<std::uint32_t>},
    {"int64", copy_field<std::int64_t>},
    {"uint64", copy_field<std::uint64_t>},
    {"float16", copy_field<hd::half>},
    {"float32", copy_field<float>},
    {"float64", copy_field<double>},
    {"complex64", copy_field<hd::Complex<float>>},
    {"complex128", copy_field<hd::Complex<double>>},
    {"vec2", copy_field<hd::Vec<hd::half, 2>>},
    {"vec3", copy_field<hd::Vec<float, 3>>},
    {"mat", copy_field<hd::Mat<int, 2, 3>>},
    {"nodes", place_on_nodes},
    {"picture", draw}};

void convert(const hd::Device& device, const std::filesystem::path& path) {
  const std::string name = path.filename(), result = path.string() + ".npy";
  if (const std::size_t end = path.string().find(".npz"); end != std::string::npos) {
    hd::save_npy(path.string().substr(0, end) + ".npz.npy", hd::load_npy<float, 3>(device, path));
  } else if (path.extension() == ".png") {
    hd::save_npy(result, hd::load_png_mask(device, path));
  } else if (path.extension() == ".stl") {
    hd::Field<bool, 3> mask(device, {24, 20, 16});
    hd::voxelise(mask, hd::load_stl(path));
    hd::save_npy(result, mask);
  } else if (path.extension() == ".h5") {
    const hd::Array<float> u(device, 3);
    hd::load_checkpoint(path, {{"u", u}});
    hd::save_npy(result, u);
  } else {
    by_prefix.at(name.substr(0, name.find('-')))(device, path);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const hd::Device device = hd::Device::best();
  for (int k = 1; k < argc; ++k) convert(device, argv[k]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
