#include "catalogue.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "schemes/schemes.hpp"

namespace bench::solvers {
namespace {

constexpr Extents square(std::int64_t n) { return {n, n, 1}; }
constexpr Extents cube(std::int64_t n) { return {n, n, n}; }

constexpr Extents small2d = {131, 45, 1}, small3d = {37, 26, 23};
constexpr Role variant = Role::variant, held_back = Role::held_back;

// clang-format off
constexpr auto entries = std::to_array<Entry>({
    {"euler3d",              euler3d,              {cube(256), 6},          {cube(96), 2},          {16, 12, 10}, 4},
    {"euler2d",              euler2d,              {square(4096), 12},      {square(1024), 2},      {32, 24, 1}, 4},
    {"muscl_hllc",           muscl_hllc,           {{4099, 3001, 1}, 24},   {{1025, 751, 1}, 4},    small2d, 12},
    {"shallow_water",        shallow_water,        {{4095, 4097, 1}, 48},   {{2047, 1025, 1}, 12},  small2d},
    {"lattice_boltzmann",    lattice_boltzmann,    {cube(256), 48},         {cube(128), 4},         {32, 24, 20}},
    {"diffusion",            diffusion,            {cube(512), 48},         {cube(256), 12},        small3d},
    {"heat_energy",          heat_energy,          {cube(512), 120},        {cube(256), 24},        {32, 24, 20}},
    {"heat_bare",            heat_bare,            {cube(512), 120},        {cube(256), 24},        {32, 24, 20}, 24, variant},
    {"heat_points",          heat_points,          {cube(512), 120},        {cube(256), 24},        {32, 24, 20}, 24, variant},
    {"stencil27",            stencil27,            {{501, 499, 503}, 48},   {{251, 249, 253}, 12},  small3d},
    {"cahn_hilliard",        cahn_hilliard,        {square(8192), 24},      {square(2048), 6},      {64, 48, 1}, 12},
    {"cahn_hilliard_fields", cahn_hilliard_fields, {square(8192), 24},      {square(2048), 6},      {64, 48, 1}, 12, variant},
    {"cahn_hilliard_calls",  cahn_hilliard_calls,  {square(8192), 24},      {square(2048), 6},      {64, 48, 1}, 12, variant},
    {"fdtd_bare",            fdtd_bare,            {square(8192), 240},     {square(4096), 48},     {64, 48, 1}},
    {"fdtd_probes",          fdtd_probes,          {square(8192), 240},     {square(4096), 48},     {64, 48, 1}},
    {"fdtd_loop",            fdtd_loop,            {square(8192), 240},     {square(4096), 48},     {64, 48, 1}},
    {"fdtd_small",           fdtd_small,           {square(256), 1920},     {square(256), 480},     small2d},
    {"maxwell3d",            maxwell3d,            {{321, 319, 317}, 24},   {{161, 159, 157}, 6},   small3d},
    {"acoustic",             acoustic,             {{451, 449, 401}, 48},   {{225, 223, 201}, 12},  small3d},
    {"acoustic_bare",        acoustic_bare,        {{451, 449, 401}, 48},   {{225, 223, 201}, 12},  small3d, 24, variant},
    {"elastic",              elastic,              {cube(384), 24},         {cube(160), 12},        small3d},
    {"multigrid",            multigrid,            {cube(512), 12},         {cube(256), 2},         cube(16), 2},
    {"pcg",                  pcg,                  {cube(301), 48},         {cube(151), 8},         small3d, 12},
    {"gray_scott",           gray_scott,           {{7001, 5003, 1}, 120},  {{3501, 2503, 1}, 24},  small2d, 24, held_back},
    {"fdtd_fourier",         fdtd_fourier,         {{6001, 4003, 1}, 120},  {{3001, 2003, 1}, 24},  small2d, 24, held_back},
    {"burgers",              burgers,              {{6000, 5000, 1}, 48},   {{2000, 1500, 1}, 12},  small2d, 12, held_back},
});
// clang-format on

}  // namespace

std::span<const Entry> catalogue() { return entries; }

const Entry& entry_named(std::string_view name) {
  const auto* found = std::ranges::find(entries, name, &Entry::name);
  if (found == entries.end())
    throw std::invalid_argument("no solver is called " + std::string(name));
  return *found;
}

}  // namespace bench::solvers
