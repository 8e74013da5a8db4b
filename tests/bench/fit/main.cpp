#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <fstream>

#include "fit.hpp"
#include "steps.hpp"
#include "survey.hpp"

int main(int argc, char** argv) try {
  CLI::App app("Times a GPU's tiles, and fits the rates of their model.", "heddle-fit");
  app.require_subcommand(1);
  const std::vector<std::string> names = bench::fit::step_names();
  bench::fit::Survey request{names};
  CLI::App& survey = *app.add_subcommand("survey", "Print timings, as CSV");
  survey.add_option("steps", request.steps, "What to time (default: all)")
      ->check(CLI::IsMember(names));
  survey.add_option("--tiles", request.tiles_a_step, "For each step");
  survey.add_option("--seed", request.seed, "Of the draw");
  survey.add_option("--seconds", request.seconds, "After which no more tiles are built");
  std::string path;
  survey.add_option("--again", path, "Time the tiles of these timings, in place of a draw")
      ->check(CLI::ExistingFile);
  app.add_subcommand("rates", "Print the rates that suit the timings")
      ->add_option("timings", path, "What a survey has printed")
      ->required()
      ->check(CLI::ExistingFile);
  CLI11_PARSE(app, argc, argv);
  std::ifstream file(path);
  if (survey.parsed()) {
    if (!path.empty()) request.again = bench::fit::read_timings(file);
    bench::fit::survey(request);
  } else {
    bench::fit::fit(bench::fit::read_timings(file));
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "heddle-fit: {}\n", error.what());
  return 1;
}
