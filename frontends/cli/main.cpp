// The command line: options in, a driver::Request out.
#include <CLI/CLI.hpp>
#include <iostream>

#include "frontends/cli/batch.hpp"
#include "frontends/cli/op_listing.hpp"
#include "frontends/driver/case_file.hpp"
#include "frontends/driver/driver.hpp"
#include "frontends/driver/files.hpp"

namespace ptosim::cli {
namespace {

using driver::Command;
using driver::KernelKind;

constexpr int kUsageStatus = 2;

struct Options {
  driver::Request request;
  std::vector<std::string> paths;
  bool json = false;
};

void add_choice(CLI::App& command, const std::string& name, const std::vector<std::string>& choices,
                const std::string& help, const std::function<void(const std::string&)>& choose) {
  command.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(choices));
}

void add_source_options(CLI::App& command, Options& options) {
  driver::Request& request = options.request;
  command.add_option("PATH", options.paths, "A .pto file, a case, or a directory of them")->required();
  command.add_flag("--json", options.json, "Print the result as JSON, and nothing else");
  add_choice(command, "--arch", {"a3", "a5", "a2", "a2a3"}, "Default: the module's pto.target_arch, else a3",
             [&](const std::string& name) { request.arch = isa::parse_arch(name); });
  command.add_option("--entry", request.entries, "The function to launch; twice for a mixed kernel")
      ->type_name("NAME")
      ->allow_extra_args(false);
  add_choice(
      command, "--kind", {"vector", "cube", "mixed"}, "The kind of kernel, where the source does not say",
      [&](const std::string& name) {
        request.kind = name == "mixed" ? KernelKind::Mixed : name == "cube" ? KernelKind::Cube : KernelKind::Vector;
      });
  command.add_option("--block-dim", request.block_dim, "The number of blocks; default 1")
      ->check(CLI::Range(1, driver::kMaxBlocks));
  command.add_option("--ranks", request.ranks, "The number of devices, of which each runs every block; default 1")
      ->check(CLI::Range(1, driver::kMaxRanks));
  const auto add_arguments = [&](const std::vector<std::string>& assignments) {
    for (const std::string& text : assignments) {
      const std::size_t equals = text.find('=');
      if (equals == std::string::npos) throw CLI::ValidationError("--arg", "expected NAME=VALUE, found " + text);
      request.arguments.emplace_back(text.substr(0, equals), text.substr(equals + 1));
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--arg", add_arguments,
          "NAME is v1, v2, ... or the source's name. VALUE is a number, @FILE (.bin or .npy), block_idx, block_num, "
          "subblock_idx, rank, rank_num or comm_context")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void add_launch_options(CLI::App& command, driver::Request& request) {
  command.add_option("--seed", request.seed, "For the buffers that are not given, and the random schedule; default 0")
      ->check(CLI::NonNegativeNumber);
  add_choice(command, "--sync", {"as-written", "auto"}, "auto orders each core's pipes by their data dependencies",
             [&](const std::string& name) { request.sync = driver::parse_sync_mode(name); });
  add_choice(command, "--schedule", {"eager", "lazy", "random"},
             "Which legal order of the pipes computes the data; the last two can show what a race does to it",
             [&](const std::string& name) {
               request.schedule = isa::from_name<sim::Schedule>(name).value_or(request.schedule);
             });
  command.add_flag("--strict", request.strict, "Also report the hazards that are in doubt");
  command.add_flag("--redundant", request.redundant, "List the flags and barriers that order nothing in this run");
  command.add_flag("--werror", request.warnings_fail, "Exit with status 1 for a warning too");
  command.add_option("--max-instructions", request.max_instructions, "Stop a launch that runs more than this")
      ->capture_default_str()
      ->check(CLI::Range(int64_t{1}, int64_t{std::numeric_limits<uint32_t>::max()}));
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
  CLI::App* ops = app.add_subcommand("ops", "List every op with its pipes, architectures and types");
  for (CLI::App* command : {run, check, verify}) add_source_options(*command, options);
  for (CLI::App* command : {run, check}) add_launch_options(*command, options.request);
  add_run_options(*run, options.request);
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
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageStatus;
  }

  if (ops->parsed()) {
    list_ops(std::cout, options.json ? Listing::Json : *as_manual ? Listing::Markdown : Listing::Text);
    return 0;
  }
  options.request.command = run->parsed() ? Command::Run : check->parsed() ? Command::Check : Command::Verify;
  return run_batch(options.paths, options.request, options.json);
}

}  // namespace
}  // namespace ptosim::cli

int main(int argc, char** argv) {
  try {
    const int status = ptosim::cli::run(argc, argv);
    if (std::cout.flush()) return status;
    std::cerr << "ptosim: error: cannot write to standard output\n";
  } catch (const std::exception& error) {
    std::cerr << "ptosim: error: " << error.what() << '\n';
  }
  return ptosim::cli::kUsageStatus;
}
