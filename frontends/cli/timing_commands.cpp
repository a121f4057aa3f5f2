#include "frontends/cli/timing_commands.hpp"

#include <fmt/format.h>

#include <iostream>
#include <set>
#include <sstream>

#include "frontends/driver/driver.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/results.hpp"
#include "frontends/driver/timing/chips.hpp"
#include "traces/findings/json_report.hpp"
#include "traces/findings/text_report.hpp"
#include "traces/json.hpp"
#include "traces/report.hpp"
#include "traces/timing/diff.hpp"

namespace ptosim::cli {
namespace {

using traces::Summary;

/// One of the two things that `ptosim diff` compares.
struct Side {
  std::string path;
  std::optional<std::string> text;  // The contents, if the side is standard input or a JSON file.
  bool is_saved = false;
};

Side read_side(const std::string& path) {
  Side side{path};
  if (path == driver::kStandardInput) {
    side.text = read_whole_standard_input();
  } else if (driver::extension_of(path) == ".json") {
    side.text = driver::text_of_result(path);
  }
  side.is_saved = side.text && driver::is_saved_result(*side.text);
  return side;
}

driver::SavedResult result_of(const Side& side, driver::Request request, const PoolOptions& options) {
  if (side.is_saved) return driver::read_result(side.text.value_or(""), side.path);
  request.path = side.path;
  if (side.path == driver::kStandardInput) request.text = side.text;
  request.run.no_data = true;
  const auto render = [](const traces::Report& report) {
    std::ostringstream findings;
    write_findings(findings, report);
    return Result{report.status(), std::move(findings).str(), json_of(report)};
  };
  const Result result = run_alone(
      {side.path, is_native(request), [&] { return std::vector{driver::process(request)}; }}, render, options);
  std::cerr << result.text;
  std::ostringstream whole;
  traces::write_json(whole, std::span(&result.json, 1));
  return driver::read_result(std::move(whole).str(), side.path);
}

}  // namespace

int run_diff(const std::array<std::string, 2>& sides, const driver::Request& request,
             const std::optional<std::string>& kernel_option, const BatchOptions& options) {
  require_one_standard_input(sides);
  const Side before = read_side(sides[0]);
  const Side after = read_side(sides[1]);
  if (before.is_saved && after.is_saved && kernel_option)
    throw std::invalid_argument(*kernel_option + " says how to run a kernel, but both sides are saved results");
  const driver::SavedResult old_side = result_of(before, request, options.pool);
  const driver::SavedResult new_side = result_of(after, request, options.pool);
  const bool is_one_pair = old_side.kernels.size() == 1 && new_side.kernels.size() == 1;
  for (const driver::SavedResult* side : {&old_side, &new_side}) {
    if (std::ranges::none_of(side->kernels, [](const Summary& kernel) { return kernel.cycles.has_value(); }))
      throw bad_input({side->path}, "this has no cycles to compare, as only a run that reaches its end has any");
  }
  std::vector<traces::Pair> pairs;
  std::vector<std::string> unmatched;
  std::set<const Summary*> matched;
  for (const Summary& kernel : new_side.kernels) {
    const Summary* earlier = is_one_pair ? &old_side.kernels.front() : old_side.counterpart_of(kernel);
    matched.insert(earlier);
    if (earlier != nullptr && earlier->cycles && kernel.cycles) {
      pairs.push_back({*earlier, kernel});
    } else {
      unmatched.push_back(kernel.file);
    }
  }
  for (const Summary& kernel : old_side.kernels) {
    if (!matched.contains(&kernel)) unmatched.push_back(kernel.file);
  }
  if (pairs.empty())
    throw bad_input({after.path}, "no kernel here has the file and the entry of one in {}", before.path);
  if (options.output.json) {
    write_diff_json(std::cout, pairs, unmatched);
    return 0;
  }
  for (const traces::Pair& pair : pairs) write_diff(std::cout, pair);
  for (const std::string& file : unmatched) std::cout << file << ": only one side has cycles for it\n";
  return 0;
}

int run_chips(const std::optional<std::string>& chip, bool as_json) {
  if (chip) {
    std::cout << driver::load_chip(*chip, {"ptosim"}).text(true);
    return 0;
  }
  traces::Json list = traces::Json::array();
  std::string table =
      fmt::format("{:<12}{:<6}{:<14}{:<6}{:<8}{}\n", "chip", "arch", "cube+vector", "MHz", "L2 MiB", "HBM TB/s");
  for (const std::string_view name : models::built_in_names()) {
    const models::Chip each = models::built_in(name).value().chip();
    const sim::Hardware hardware = each.hardware();
    list.push_back({{"name", name},
                    {"arch", name_of(each.arch)},
                    {"cube_cores", hardware.cube_cores},
                    {"vector_cores", hardware.vector_cores},
                    {"clock_mhz", each.clock_mhz}});
    table += fmt::format("{:<12}{:<6}{:<14}{:<6g}{:<8g}{:g}{}\n", name, name_of(each.arch),
                         fmt::format("{}+{}", hardware.cube_cores, hardware.vector_cores), each.clock_mhz,
                         each.memory.l2_mib, each.memory.hbm_read_tb_per_s,
                         name == models::default_chip(each.arch).name ? "  (default)" : "");
  }
  std::cout << (as_json ? traces::to_text({{"schema", 1}, {"chips", list}}, 2) + "\n" : table);
  return 0;
}

}  // namespace ptosim::cli
