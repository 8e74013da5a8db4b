// Flow around an obstacle with D2Q9 or D3Q19; lattice/tunnel.hpp has the physics. The defaults are
// case 2D-2 of Schäfer and Turek (1996): a cylinder in a channel at a Reynolds number of 100.
#include <cctype>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <heddle/heddle.hpp>

#include "lattice/forces.hpp"
#include "lattice/obstacle.hpp"
#include "lattice/tunnel.hpp"
#include "support/run.hpp"

namespace hd = heddle;

namespace {

struct Settings {
  int size = 128, steps = 0, save_every = 0;
  double reynolds = 100, speed = 0.05, span = 0.1 / 0.41, length = 2.2 / 0.41;
  bool three_d = false, half = false;
  std::string obstacle, restart;

  double span_in_cells() const { return span * (size - 2); }
  // The steps that the flow takes to pass the obstacle.
  double pass() const { return span_in_cells() / speed; }
};

hd::Field<bool, 3> make_obstacle(const hd::Device& device, const Settings& s) {
  std::string name = s.obstacle;
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const bool is_mesh = name.ends_with(".stl");
  if (s.three_d && !is_mesh && !name.empty())
    throw std::runtime_error("--3d needs an STL obstacle");
  const int length = 16 * static_cast<int>(std::ceil(s.length * (s.size - 2) / 16));
  const example::Placement at{{length, s.size, s.three_d || is_mesh ? s.size : 1},
                              s.span_in_cells()};
  if (name.empty()) return example::ball(device, at);
  return (is_mesh ? example::from_stl : example::from_png)(device, at, s.obstacle);
}

// The cells that the obstacle covers as the flow sees it.
double frontal_area(const hd::Field<bool, 3>& obstacle) {
  hd::Field<bool, 2> shadow(obstacle.device(), {obstacle.shape()[1], obstacle.shape()[2]});
  hd::max_along(shadow, obstacle, 0);
  const std::int64_t area = hd::count(shadow).get();
  if (area == 0) throw std::runtime_error("the obstacle fills no cell: raise --size or --span");
  return static_cast<double>(area);
}

// What a run leaves on disk, in units of the obstacle's span and the mean inflow.
template <class Stored>
class Records {
 public:
  Records(example::App& app, const Settings& s, const example::Tunnel<Stored>& tunnel)
      : app_(app), s_(s), tunnel_(tunnel) {
    state_.insert(state_.end(), {tunnel.obstacle(), {"settings", settings_}});
    if (s.restart.empty()) {
      std::remove(app.output("flow.pvd").c_str());
    } else {
      restart();
    }
    force_unit_ = 0.5 * s.speed * s.speed * frontal_area(tunnel.obstacle());
  }

  int first_step() const { return first_step_; }

  void measure_forces(int step) {
    const auto force = tunnel_.force() / force_unit_;
    const auto [drag, lift] = hd::reduce(hd::sum_of(force[0]), hd::sum_of(force[1]));
    add_forces(step, drag.get(), lift.get());
  }

  void save(int step) {
    velocity_ = tunnel_.velocity() / s_.speed;
    pressure_ = tunnel_.pressure() / (s_.speed * s_.speed);
    const double h = 1 / s_.span_in_cells();
    example::write_csv(app_.output("forces.csv"), example::forces_header, forces_);
    writer_.append_pvd(app_.output("flow.pvd"), step / s_.pass(),
                       {{"velocity", velocity_}, {"pressure", pressure_}, tunnel_.obstacle()},
                       {.origin = {-h / 2, -h / 2, -h / 2}, .spacing = {h, h, h}});
    if (example::has_checkpoints) save_checkpoint(step);
  }

  void finish(int step) {
    save(step);
    example::print_forces(forces_);
    hd::Field<float, 3> vorticity(app_.device(), velocity_.shape());
    vorticity = hd::select(tunnel_.solid(), NAN, s_.span_in_cells() * hd::curl(velocity_)[2]);
    app_.draw(vorticity.slice(2, vorticity.shape()[2] / 2), "vorticity",
              {.colours = hd::Colours::diverging, .high = 6});
    writer_.wait();
  }

 private:
  void add_forces(int step, double drag, double lift) {
    forces_.push_back({1.0 * step, step / s_.pass(), drag, lift});
  }

  // It holds the forces so far, so that a restart goes on with them in any folder.
  void save_checkpoint(int step) {
    std::vector<int> steps;
    std::vector<float> forces;
    for (const example::Row& row : forces_) {
      steps.push_back(static_cast<int>(row[0]));
      forces.insert(forces.end(), {float(row[2]), float(row[3])});
    }
    const hd::Device& device = app_.device();
    hd::FieldList all = state_;
    all.insert(all.end(), {{"force_count", hd::Scalar<int>(device, static_cast<int>(steps.size()))},
                           {"force_steps", hd::Array<int>(device, steps)},
                           {"forces", hd::Array<float>(device, forces)}});
    writer_.save_checkpoint(app_.output("checkpoint.h5"), step, all);
  }

  void load_forces() {
    const hd::Scalar<int> count(app_.device());
    try {
      hd::load_checkpoint(s_.restart, {{"force_count", count}});
    } catch (const hd::Error&) {
      return read_forces();
    }
    const hd::Array<int> saved_steps(app_.device(), count.get());
    const hd::Array<float> saved_forces(app_.device(), 2 * saved_steps.size());
    hd::load_checkpoint(s_.restart, {{"force_steps", saved_steps}, {"forces", saved_forces}});
    const std::vector<int> steps = saved_steps.read();
    const std::vector<float> forces = saved_forces.read();
    for (std::size_t k = 0; k < steps.size(); ++k)
      add_forces(steps[k], forces[2 * k], forces[2 * k + 1]);
  }

  // Version 0.1 kept them only in the table.
  void read_forces() {
    std::filesystem::path table = std::filesystem::path(s_.restart).replace_filename("forces.csv");
    if (!std::filesystem::exists(table)) table = app_.output("forces.csv");
    forces_ = example::read_csv(table, example::forces_header);
    std::erase_if(forces_, [&](const example::Row& row) { return row[0] > first_step_; });
  }

  void restart() {
    const std::vector<float> given = settings_.read();
    first_step_ = static_cast<int>(hd::load_checkpoint(s_.restart, state_));
    if (const std::vector<float> saved = settings_.read(); saved != given) {
      throw std::runtime_error(fmt::format("{} was made with --re {} --speed {} --span {}",
                                           s_.restart, saved[0], saved[1], saved[2]));
    }
    load_forces();
  }

  example::App& app_;
  const Settings& s_;
  const example::Tunnel<Stored>& tunnel_;
  hd::Array<float> settings_{app_.device(),
                             std::vector{float(s_.reynolds), float(s_.speed), float(s_.span)}};
  hd::FieldList state_{tunnel_.populations().begin(), tunnel_.populations().end()};
  hd::Field<float, 3> pressure_{app_.device(), tunnel_.obstacle().shape()};
  hd::Field<hd::Vec<float, 3>, 3> velocity_{app_.device(), pressure_.shape(),
                                            hd::Boundary::nearest()};
  int first_step_ = 0;
  double force_unit_ = 0;
  example::Rows forces_;
  hd::Writer writer_;
};

template <class Stored>
void simulate(example::App& app, const Settings& s) {
  const double viscosity = s.speed * s.span_in_cells() / s.reynolds;
  example::Tunnel<Stored> tunnel(make_obstacle(app.device(), s), s.speed, viscosity);
  hd::Program step([&] { tunnel.step(); });

  Records records(app, s, tunnel);
  const int first = records.first_step();
  const int last = s.steps > 0 ? s.steps : static_cast<int>(std::min(100 * s.pass(), 1e9));
  if (last < first) {
    throw std::runtime_error(fmt::format("{} is at step {}: raise --steps", s.restart, first));
  }
  const int measure_every = 2 * static_cast<int>(std::ceil(s.pass() / 16));
  const int save_every = s.save_every > 0 ? s.save_every : last;

  const auto subsonic = [&] { return hd::norm(tunnel.velocity()) < 0.57; };
  example::Run run(app, step, subsonic, last, first);
  const auto steps_to_next = [&](int every) { return every - run.step() % every; };
  while (!run.finished()) {
    run.advance(std::min(steps_to_next(measure_every), steps_to_next(save_every)));
    if (run.step() % measure_every == 0) records.measure_forces(run.step());
    if (run.step() % save_every == 0 && !run.finished()) records.save(run.step());
  }
  run.report(tunnel.obstacle().size());
  records.finish(last);
}

}  // namespace

int main(int argc, char** argv) {
  Settings s;
  example::App app("wind_tunnel", "Measures the drag and lift on an obstacle in a duct.");
  app.option("--size", s.size, 8, 1 << 14, "Cells across the duct, with its two walls");
  app.steps_option(s.steps, "The step to stop at (default: 100 passes over the obstacle)");
  app.option("--obstacle", s.obstacle, "A dark shape in a PNG, or an STL solid (default: a ball)");
  app.option("--3d", s.three_d, "Three dimensions, as with any STL obstacle");
  app.option("--half", s.half, "Store the populations in 16 bits");
  app.option("--re", s.reynolds, 0.01, 1e9, "Reynolds number, of the span and the mean inflow");
  app.option("--speed", s.speed, 1e-4, 0.3, "Mean inflow, in cells a step");
  app.option("--span", s.span, 0.001, 0.9, "The obstacle's longest side, in duct heights");
  app.option("--length", s.length, 1.5, 1000, "The duct's length, in its heights");
  app.option("--save-every", s.save_every, 1, 1 << 30, "Steps between frames and checkpoints");
  app.option("--restart", s.restart, "A checkpoint to go on from; repeat the run's other options");
  return app.main(argc, argv,
                  [&] { s.half ? simulate<hd::half>(app, s) : simulate<float>(app, s); });
}
