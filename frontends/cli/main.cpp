// The command line: its commands, and what each does.
#include <CLI/CLI.hpp>
#include <iostream>

#include "frontends/cli/batch.hpp"
#include "frontends/cli/calibration.hpp"
#include "frontends/cli/compiler.hpp"
#include "frontends/cli/data_options.hpp"
#include "frontends/cli/device_options.hpp"
#include "frontends/cli/exec.hpp"
#include "frontends/cli/help.hpp"
#include "frontends/cli/kernel_options.hpp"
#include "frontends/cli/listing/op_listing.hpp"
#include "frontends/cli/options.hpp"
#include "frontends/cli/timing_commands.hpp"
#include "frontends/driver/driver.hpp"
#include "frontends/driver/golden/harness.hpp"
#include "frontends/support/cleanup_on_signal.hpp"
#include "frontends/toolkit/folder.hpp"
#include "isa/simd/paths.hpp"
#include "traces/findings/text_report.hpp"

namespace ptosim::cli {
namespace {

using driver::Command;

constexpr int kUsageStatus = 2;

void add_run_options(CLI::App& command, driver::Request& request, std::optional<std::string>& baseline) {
  CLI::Option* no_data =
      command.add_flag("--no-data", request.run.no_data, "Timing and findings without the arithmetic");
  add_path(command, "--out", request.output.folder, "Write every buffer that the kernel wrote, as DIR/NAME.bin")
      ->type_name("DIR")
      ->excludes(no_data);
  add_memory_options(command, request);
  add_timing_options(command, request, baseline);
}

std::optional<std::string> first_kernel_option(const CLI::App& diff) {
  for (const CLI::Option* option : diff.parse_order()) {
    if (option->nonpositional() && option->get_name() != "--json") return option->get_name();
  }
  return std::nullopt;
}

/// The whole command line: the commands, and the values that their options have set.
class Program {
 public:
  Program() {
    app_.set_version_flag("--version", "ptosim " PTOSIM_VERSION);
    app_.require_subcommand(1);
    add_kernel_commands();
    add_exec_command();
    add_result_commands();
    add_timing_commands();
    add_other_commands();
    add_examples(app_);
  }

  int run(int argc, char** argv) {
    try {
      words_.assign(argv + 1, argv + argc);
      const bool is_compiler = toolkit::is_vendors_compiler(std::filesystem::path(argv[0]).filename().string());
      if (!is_compiler) app_.parse(1 + static_cast<int>(own_words()), argv);
      // A bad PTOSIM_SIMD is refused before any work.
      isa::simd::chosen_path();
      CleanupOnSignal::clear_on_interrupt();
      // With this signal ignored, a write past the limit on a file's size fails like a write to a full disk.
      std::signal(SIGXFSZ, SIG_IGN);
      return is_compiler ? run_compiler({}, words_) : actions_.at(app_.get_subcommands().front())();
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kUsageStatus;
    }
  }

 private:
  /// Returns how many words CLI11 is to read. It would read on after a --, in the words of the command for exec.
  std::size_t own_words() const {
    const bool is_exec = !words_.empty() && words_.front() == "exec";
    return is_exec ? std::ranges::find(words_, "--") - words_.begin() : words_.size();
  }

  CLI::App& add(const std::string& name, const std::string& summary, std::function<int()> action) {
    CLI::App* command = app_.add_subcommand(name, summary);
    actions_[command] = std::move(action);
    return *command;
  }

  CLI::App& add_for_kernels(Command which, const std::string& summary) {
    CLI::App& command = add(std::string(isa::name_of(which)), summary, [this, which] { return run_kernels(which); });
    add_kernel_options(command, request_);
    if (which != Command::Verify) add_check_options(command, request_.launch);
    add_pool_limits(command, batch_.pool);
    add_batch_options(command, batch_);
    return command;
  }

  int run_kernels(Command command) {
    request_.command = command;
    if (const std::optional<std::filesystem::path>& harness = request_.golden.harness) {
      if (batch_.paths.empty()) batch_.paths = {driver::harness_kernel(*harness)};
      if (!request_.output.folder) request_.output.folder = harness;
    }
    if (batch_.paths.empty()) throw CLI::RequiredError("PATH");
    if (command == Command::Golden && !request_.output.folder) throw CLI::RequiredError("--out");
    return run_batch(batch_, request_);
  }

  void add_kernel_commands() {
    CLI::App& run = add_for_kernels(Command::Run, "Execute, check and time kernels, and compare with a case's goldens");
    CLI::App& check = add_for_kernels(Command::Check, "Report races, deadlocks and bad accesses, as fast as possible");
    add_for_kernels(Command::Verify, "Parse and verify kernels without running them");
    CLI::App& golden =
        add_for_kernels(Command::Golden, "Write inputs, expected outputs and tolerances for a board test");
    for (CLI::App* command : {&run, &check})
      command->add_flag("--redundant", request_.launch.redundant,
                        "List the flags and barriers that order nothing in this run");
    add_run_options(run, request_, batch_.baseline);
    add_inspection_options(run, request_);
    add_baseline_option(check, batch_.baseline, "Accept the findings of this saved JSON result");
    check
        .add_option("--threads", request_.check.threads,
                    "Check the barriers of an NVVM kernel, in a block of N threads")
        ->type_name("N")
        ->check(CLI::Range(1, driver::kMaxThreads).description(""));
    add_path(check, "--fix", request_.check.fix,
             "Write the kernel with the flags and barriers that it lacks, and check that instead")
        ->type_name("OUT.pto");
    check
        .add_flag("--overwrite", request_.output.overwrites,
                  "Let --fix replace a file that is no earlier repair of the kernel")
        ->needs("--fix");
    // Goldens come from a kernel without races, whose results no schedule changes.
    golden.remove_option(golden.get_option("--schedule"));
    golden.get_option("PATH")->required(false);
    add_golden_options(golden, request_);
  }

  void add_result_commands() {
    CLI::App& compare = add("compare", "Compare results with goldens, and name the stores of wrong ones",
                            [this] { return run_comparison(batch_, comparison_); });
    add_compare_options(compare, comparison_);
    add_output_options(compare, batch_.output);
    add_pool_limits(compare, batch_.pool);
    CLI::App& merge =
        add("merge", "Join the JSON results of shards, and print the whole", [this] { return run_merge(batch_); });
    merge.add_option("RESULT", batch_.paths, "A JSON result, a directory of them, or - for standard input")->required();
    add_output_options(merge, batch_.output);
    merge.remove_option(merge.get_option("--color"));
    merge.get_option("--json")->description("Print the JSON, and no summary");
  }

  void add_timing_commands() {
    CLI::App& diff = add("diff", "Explain why one kernel, or saved result, takes longer than another", [this] {
      return run_diff(sides_, request_, first_kernel_option(*app_.get_subcommand("diff")), batch_);
    });
    diff.add_option("BEFORE", sides_[0], "A kernel, a saved result of run --json, or - for standard input")->required();
    diff.add_option("AFTER", sides_[1], "Another")->required();
    add_options_for_cycles(diff, request_);
    add_pool_limits(diff, batch_.pool);
    CLI::App& chips = add("chips", "List the chips, or print one's description to edit",
                          [this] { return run_chips(request_.launch.chip, batch_.output.json); });
    chips.add_option("CHIP", request_.launch.chip, "A name, or a file to check and to print with its base filled in");
    CLI::App& calibrate = add("calibrate", "Fit the chips' costs to measurements, and print the errors",
                              [this] { return run_calibration(calibration_, batch_.output.json); });
    add_calibration_options(calibrate, calibration_);
    for (CLI::App* command : {&diff, &chips, &calibrate}) add_json_option(*command, batch_.output);
  }

  void add_other_commands() {
    CLI::App& ops = add("ops", "List every op with its pipes, architectures and types", [this] {
      list_ops(std::cout, batch_.output.json ? Listing::Json : lists_as_manual_ ? Listing::Markdown : Listing::Text);
      return 0;
    });
    ops.add_flag("--markdown", lists_as_manual_, "Print the op reference of the manual")
        ->excludes(add_json_option(ops, batch_.output));
    CLI::App& compiler = add("c++", "Build a host program whose launches run on ptosim",
                             [this] { return run_compiler(request_.kernel, app_.get_subcommand("c++")->remaining()); });
    compiler.allow_extras()->footer(
        "Any other argument is a C++ compiler's: sources, objects, -c, -o FILE, -l LIBRARY, -O2 and so on.\n");
    add_build_options(compiler, request_);
  }

  void add_exec_command() {
    CLI::App& exec = add("exec", "Run a command, such as pytest, as if the toolkit and a device were there", [this] {
      const std::size_t options = own_words() - app_.get_subcommand("exec")->remaining().size();
      const bool has_separator = options < words_.size() && words_[options] == "--";
      const auto end = words_.begin() + static_cast<std::ptrdiff_t>(options);
      return run_exec({words_.begin() + 1, end}, {has_separator ? end + 1 : end, words_.end()});
    });
    exec.prefix_command()->footer(
        "The command follows the options, which apply to each of its launches. ptosim returns its exit status.\n");
    add_device_options(exec, device_);
  }

  CLI::App app_{"Simulates PTO kernels: outputs, timing, races and deadlocks.", "ptosim"};
  std::map<const CLI::App*, std::function<int()>> actions_;
  std::vector<std::string> words_;
  driver::Request request_;
  DeviceOptions device_;
  BatchOptions batch_;
  driver::CompareRequest comparison_;
  std::array<std::string, 2> sides_;
  CalibrationRequest calibration_;
  bool lists_as_manual_ = false;
};

}  // namespace
}  // namespace ptosim::cli

int main(int argc, char** argv) {
  try {
    const int status = ptosim::cli::Program().run(argc, argv);
    if (std::cout.flush()) return status;
    std::cerr << "ptosim: error: cannot write to standard output\n";
  } catch (const ptosim::sim::Error& error) {
    ptosim::traces::write_finding(std::cerr, error.finding());
  } catch (const std::exception& error) {
    std::cerr << "ptosim: error: " << error.what() << '\n';
  }
  return ptosim::cli::kUsageStatus;
}
