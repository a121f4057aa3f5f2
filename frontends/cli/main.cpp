// The command line: options in, a driver::Request out.
#include <CLI/CLI.hpp>
#include <iostream>

#include "frontends/cli/batch.hpp"
#include "frontends/cli/compiler.hpp"
#include "frontends/cli/data_options.hpp"
#include "frontends/cli/op_listing.hpp"
#include "frontends/cli/options.hpp"
#include "frontends/driver/case_file.hpp"
#include "frontends/driver/driver.hpp"
#include "frontends/driver/files.hpp"
#include "frontends/driver/golden/harness.hpp"

namespace ptosim::cli {
namespace {

using driver::Command;

constexpr int kUsageStatus = 2;

struct Options {
  driver::Request request;
  std::vector<std::string> paths;
  bool json = false;
};

void add_source_options(CLI::App& command, Options& options) {
  driver::Request& request = options.request;
  command.add_option("PATH", options.paths, "A .pto or .cpp file, a case, or a directory of them")->required();
  command.add_flag("--json", options.json, "Print the result as JSON, and nothing else");
  add_build_options(command, request);
  command
      .add_option("--entry", request.entries, "The function to launch, such as 'kernel<float,64>'; twice for a pair")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command.add_option("--block-dim", request.block_dim, "The number of blocks; default 1")
      ->check(CLI::Range(1, driver::kMaxBlocks));
  command.add_option("--ranks", request.ranks, "The number of devices, of which each runs every block; default 1")
      ->check(CLI::Range(1, driver::kMaxRanks));
  add_assignments(
      command, "--arg", "NAME=VALUE",
      "NAME is v1, v2, ... or the source's name. VALUE is a number, @FILE (.bin or .npy), LOW..HIGH, "
      "normal:MEAN,DEVIATION, permutation:N, descending:N, block_idx, block_num, subblock_idx, rank, "
      "rank_num or comm_context",
      [&](const std::string& name, const std::string& value) { request.arguments.emplace_back(name, value); });
  add_assignments(command, "--count", "NAME=N", "The elements of a buffer; default: up to the last one touched",
                  [&](const std::string& name, const std::string& count) {
                    request.counts.emplace_back(name, whole_number("--count", count, 0, sim::Buffer::kMaxBytes));
                  });
}

void add_launch_options(CLI::App& command, driver::Request& request) {
  add_check_options(command, request);
  add_choice(command, "--sync", {"as-written", "auto"}, "auto orders each core's pipes by their data dependencies",
             [&](const std::string& name) { request.sync = driver::parse_sync_mode(name); });
}

void add_run_options(CLI::App& command, driver::Request& request) {
  CLI::Option* no_data = command.add_flag("--no-data", request.no_data, "Timing and findings without the arithmetic");
  command
      .add_option_function<std::string>(
          "--out", [&](const std::string& folder) { request.out_dir = folder; },
          "Write every buffer that the kernel wrote, as DIR/NAME.bin")
      ->type_name("DIR")
      ->excludes(no_data);
  const auto add_traces = [&](const std::vector<std::string>& files) {
    for (const std::string& file : files) {
      if (driver::extension_of(file) != ".json")
        throw CLI::ValidationError("--trace", "expected a .json file, found " + file);
      request.traces.emplace_back(file);
    }
  };
  command.add_option_function<std::vector<std::string>>("--trace", add_traces, "Write a timeline for ui.perfetto.dev")
      ->type_name("FILE.json")
      ->allow_extra_args(false);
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
  compare->add_flag("--json", options.json, "Print the result as JSON, and nothing else");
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

  if (compiler->parsed()) return run_compiler(options.request, compiler->remaining());
  if (ops->parsed()) {
    list_ops(std::cout, options.json ? Listing::Json : *as_manual ? Listing::Markdown : Listing::Text);
    return 0;
  }
  if (compare->parsed()) return run_comparison(comparison, options.json);
  if (const std::optional<std::filesystem::path>& harness = options.request.harness) {
    if (options.paths.empty()) options.paths = {driver::harness_kernel(*harness)};
    if (!options.request.out_dir) options.request.out_dir = harness;
  }
  for (const auto& [subcommand, command] :
       {std::pair{check, Command::Check}, {verify, Command::Verify}, {golden, Command::Golden}}) {
    if (subcommand->parsed()) options.request.command = command;
  }
  return run_batch(options.paths, options.request, options.json);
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
