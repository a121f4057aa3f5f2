#include "frontends/cli/kernel_options.hpp"

#include <fmt/ranges.h>

#include "frontends/cli/options.hpp"
#include "frontends/driver/io/case_file.hpp"
#include "frontends/driver/io/files.hpp"
#include "sim/api/buffer.hpp"

namespace ptosim::cli {
namespace {

void add_timeline_files(CLI::App& command, driver::Request& request, const std::string& option,
                        const std::vector<std::string>& extensions, const std::string& help) {
  const auto add = [&request, option, extensions](const std::vector<std::string>& files) {
    for (const std::string& file : files) {
      if (std::ranges::count(extensions, driver::extension_of(file)) == 0)
        throw CLI::ValidationError(option,
                                   fmt::format("expected a {} file, found {}", fmt::join(extensions, " or "), file));
      request.run.traces.emplace_back(file);
    }
  };
  command.add_option_function<std::vector<std::string>>(option, add, help)->type_name("FILE")->allow_extra_args(false);
}

}  // namespace

void add_kernel_options(CLI::App& command, driver::Request& request) {
  add_build_options(command, request);
  add_chip_option(command, request.launch);
  command
      .add_option("--entry", request.kernel.entries,
                  "The function to launch, such as 'kernel<float,64>'; twice for a pair")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command
      .add_option("--part", request.kernel.part,
                  "Of a file of several IR dumps or splits, the one to take, counted from 1")
      ->type_name("N")
      ->check(CLI::Range(1, INT32_MAX).description(""));
  command.add_option("--block-dim", request.launch.block_dim, "The number of blocks; default 1")
      ->type_name("N")
      ->check(CLI::Range(1, driver::kMaxBlocks).description(""));
  command
      .add_option("--ranks", request.launch.ranks, "The number of devices, of which each runs every block; default 1")
      ->type_name("N")
      ->check(CLI::Range(1, driver::kMaxRanks).description(""));
  add_assignments(
      command, "--arg", "NAME=VALUE",
      "NAME is v1, v2, ... or the source's name. VALUE is a number, @FILE (.bin or .npy), LOW..HIGH, "
      "normal:MEAN,DEVIATION, permutation:N, ascending:N, descending:N, null, block_idx, block_num, subblock_idx, "
      "rank, "
      "rank_num or comm_context",
      [&](const std::string& name, const std::string& value) { request.arguments.values.emplace_back(name, value); });
  add_assignments(command, "--count", "NAME=N", "The elements of a buffer; default: up to the last one touched",
                  [&](const std::string& name, const std::string& count) {
                    request.arguments.counts.emplace_back(name,
                                                          whole_number("--count", count, 0, sim::Buffer::kMaxBytes));
                  });
  using sim::Limits;
  add_limits(command, request.launch.limits,
             {&Limits::file_bytes, &Limits::nesting, &Limits::ops, &Limits::buffer_bytes, &Limits::blocks});
}

void add_memory_options(CLI::App& command, driver::Request& request) {
  add_l2_option(command, request.launch);
  command
      .add_option("--l2-bypass", request.run.l2_bypass,
                  "A buffer whose loads and stores go straight to HBM; repeatable")
      ->type_name("NAME")
      ->allow_extra_args(false);
}

void add_options_for_cycles(CLI::App& command, driver::Request& request) {
  add_kernel_options(command, request);
  add_check_options(command, request.launch);
  add_memory_options(command, request);
  for (const char* name : {"--schedule", "--werror"}) command.remove_option(command.get_option(name));
}

CLI::Option* add_baseline_option(CLI::App& command, std::optional<std::string>& file, const std::string& help) {
  return add_path(command, "--baseline", file, help)->type_name("FILE");
}

void add_timing_options(CLI::App& command, driver::Request& request, std::optional<std::string>& baseline_file) {
  add_timeline_files(command, request, "--trace", {".json", ".vcd"},
                     "Write a timeline: .json for ui.perfetto.dev, or .vcd for a waveform viewer; repeatable");
  add_timeline_files(command, request, "--report", {".html"},
                     "Write one .html page with the timeline, the verdict and the findings");
  add_max_cycles_option(command, request.run);
  CLI::Option* baseline =
      add_baseline_option(command, baseline_file,
                          "Accept the findings of this saved JSON result, and fail a kernel that takes more cycles");
  const auto set_slowdown = [&](double percent) {
    request.run.max_slowdown_percent = percentage("--max-slowdown", percent);
  };
  command
      .add_option_function<double>("--max-slowdown", set_slowdown,
                                   "How much slower than the baseline may pass; default 0")
      ->type_name("PERCENT")
      ->needs(baseline);
}

}  // namespace ptosim::cli
