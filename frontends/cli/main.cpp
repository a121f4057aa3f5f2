// The command line: options in, a driver::Request out.
#include <CLI/CLI.hpp>
#include <iostream>

#include "frontends/cli/batch.hpp"
#include "frontends/cli/calibration.hpp"
#include "frontends/cli/compiler.hpp"
#include "frontends/cli/data_options.hpp"
#include "frontends/cli/kernel_options.hpp"
#include "frontends/cli/op_listing.hpp"
#include "frontends/cli/options.hpp"
#include "frontends/cli/pool.hpp"
#include "frontends/cli/timing_commands.hpp"
#include "frontends/cpp/source/leftover.hpp"
#include "frontends/driver/driver.hpp"
#include "frontends/driver/golden/harness.hpp"
#include "frontends/driver/timing/results.hpp"
#include "isa/simd/paths.hpp"

namespace ptosim::cli {
namespace {

using driver::Command;

constexpr int kUsageStatus = 2;
constexpr int kMaxJobs = 1024;

struct Options {
  driver::Request request;
  std::vector<std::string> paths;
  bool json = false;
  int jobs = available_cores();
};

void add_source_options(CLI::App& command, Options& options) {
  command.add_option("PATH", options.paths, "A .pto or .cpp file, a case, or a directory of them")->required();
  command.add_flag("--json", options.json, "Print the result as JSON, and nothing else");
  command.add_option("-j,--jobs", options.jobs, "Kernels to work on at once; default: one for each core")
      ->type_name("N")
      ->check(CLI::Range(1, kMaxJobs));
  add_kernel_options(command, options.request);
}

void add_run_options(CLI::App& command, driver::Request& request) {
  CLI::Option* no_data = command.add_flag("--no-data", request.no_data, "Timing and findings without the arithmetic");
  command
      .add_option_function<std::string>(
          "--out", [&](const std::string& folder) { request.out_dir = folder; },
          "Write every buffer that the kernel wrote, as DIR/NAME.bin")
      ->type_name("DIR")
      ->excludes(no_data);
  add_memory_options(command, request);
  add_timing_options(command, request);
}

void refuse_kernel_options(const CLI::App& diff) {
  for (const CLI::Option* option : diff.parse_order()) {
    if (option->nonpositional() && option->get_name() != "--json")
      throw std::invalid_argument(option->get_name() + " says how to run a kernel, but both sides are saved results");
  }
}

int run(int argc, char** argv) {
  CLI::App app("Simulates PTO kernels: outputs, timing, races and deadlocks.", "ptosim");
  app.set_version_flag("--version", "ptosim " PTOSIM_VERSION);
  app.footer("Exit status: 0 clean, 1 a finding or a mismatch, 2 bad input or usage.\n");
  app.require_subcommand(1);
  Options options;
  CLI::App* run = app.add_subcommand("run", "Execute, check and time kernels, and compare with a case's goldens");
  CLI::App* check = app.add_subcommand("check", "Report races, deadlocks and bad accesses, as fast as possible");
  CLI::App* verify = app.add_subcommand("verify", "Parse and verify kernels without running them");
  CLI::App* golden = app.add_subcommand("golden", "Write inputs, expected outputs and tolerances for a board test");
  CLI::App* compare = app.add_subcommand("compare", "Compare results with goldens, and name the stores of wrong ones");
  CLI::App* ops = app.add_subcommand("ops", "List every op with its pipes, architectures and types");
  CLI::App* diff = app.add_subcommand("diff", "Explain why one kernel, or saved result, takes longer than another");
  CLI::App* chips = app.add_subcommand("chips", "List the chips, or print one's description to edit");
  CLI::App* calibrate = app.add_subcommand("calibrate", "Fit the chips' costs to measurements, and print the errors");
  CLI::App* compiler = app.add_subcommand("c++", "Build a host program whose launches run on ptosim");
  compiler->allow_extras()->footer(
      "Any other argument is a C++ compiler's: sources, objects, -c, -o FILE, -l LIBRARY, -O2 and so on.\n");
  add_build_options(*compiler, options.request);
  for (CLI::App* command : {run, check, verify, golden}) add_source_options(*command, options);
  for (CLI::App* command : {run, check, golden}) add_launch_options(*command, options.request);
  for (CLI::App* command : {run, check})
    command->add_flag("--redundant", options.request.redundant,
                      "List the flags and barriers that order nothing in this run");
  add_run_options(*run, options.request);
  add_inspection_options(*run, options.request);
  // Goldens come from a kernel without races, whose results no schedule changes.
  golden->remove_option(golden->get_option("--schedule"));
  golden->get_option("PATH")->required(false);
  add_golden_options(*golden, options.request);
  driver::CompareRequest comparison;
  add_compare_options(*compare, comparison);
  std::array<std::string, 2> sides;
  diff->add_option("BEFORE", sides[0], "A kernel, or a saved result of run --json")->required();
  diff->add_option("AFTER", sides[1], "Another")->required();
  add_options_for_cycles(*diff, options.request);
  chips->add_option("CHIP", options.request.chip, "A name, or a file to check and to print with its base filled in");
  CalibrationRequest calibration;
  add_calibration_options(*calibrate, calibration);
  for (CLI::App* command : {compare, diff, chips, calibrate})
    command->add_flag("--json", options.json, "Print the result as JSON, and nothing else");
  check
      ->add_option_function<std::string>(
          "--fix", [&](const std::string& file) { options.request.fix = file; },
          "Write the kernel with the flags and barriers that it lacks, and check that instead")
      ->type_name("OUT.pto");
  CLI::Option* as_json = ops->add_flag("--json", options.json, "Print the list as JSON");
  const CLI::Option* as_manual =
      ops->add_flag("--markdown")->description("Print the op reference of the manual")->excludes(as_json);
  try {
    app.parse(argc, argv);
    if (golden->parsed() && !options.request.harness && (options.paths.empty() || !options.request.out_dir))
      throw CLI::RequiredError(options.paths.empty() ? "PATH" : "--out");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageStatus;
  }

  // A bad PTOSIM_SIMD is refused before any work.
  isa::simd::chosen_path();
  cpp::Leftover::clear_on_interrupt();
  if (compiler->parsed()) return run_compiler(options.request, compiler->remaining());
  if (ops->parsed()) {
    list_ops(std::cout, options.json ? Listing::Json : *as_manual ? Listing::Markdown : Listing::Text);
    return 0;
  }
  if (diff->parsed()) {
    if (std::ranges::all_of(sides, driver::is_saved_result)) refuse_kernel_options(*diff);
    return run_diff(sides[0], sides[1], options.request, options.json);
  }
  if (chips->parsed()) return run_chips(options.request.chip, options.json);
  if (calibrate->parsed()) return run_calibration(calibration, options.json);
  if (compare->parsed()) return run_comparison(comparison, options.json);
  if (const std::optional<std::filesystem::path>& harness = options.request.harness) {
    if (options.paths.empty()) options.paths = {driver::harness_kernel(*harness)};
    if (!options.request.out_dir) options.request.out_dir = harness;
  }
  for (const auto& [subcommand, command] :
       {std::pair{check, Command::Check}, {verify, Command::Verify}, {golden, Command::Golden}}) {
    if (subcommand->parsed()) options.request.command = command;
  }
  return run_batch(options.paths, options.request, options.json, options.jobs);
}

}  // namespace
}  // namespace ptosim::cli

int main(int argc, char** argv) {
  try {
    const int status = ptosim::cli::run(argc, argv);
    if (std::cout.flush()) return status;
    std::cerr << "ptosim: error: cannot write to standard output\n";
  } catch (const ptosim::sim::Error& error) {
    ptosim::traces::write_finding(std::cerr, error.finding());
  } catch (const std::exception& error) {
    std::cerr << "ptosim: error: " << error.what() << '\n';
  }
  return ptosim::cli::kUsageStatus;
}
