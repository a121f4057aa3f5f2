#include "frontends/cli/timing_commands.hpp"

#include <fmt/format.h>

#include <iostream>
#include <set>

#include "frontends/cli/progress_bar.hpp"
#include "frontends/cli/worker.hpp"
#include "frontends/driver/files.hpp"
#include "frontends/driver/timing/chips.hpp"
#include "frontends/driver/timing/results.hpp"
#include "traces/json.hpp"

namespace ptosim::cli {
namespace {

using traces::Summary;

driver::SavedResult side_of(const std::string& path, driver::Request request) {
  if (driver::is_saved_result(path)) return driver::load_result(path);
  request.path = path;
  request.no_data = true;
  const auto work = [&] {
    traces::Report report = process_showing_progress(request);
    for (const sim::Finding& finding : report.findings) traces::write_finding(std::cerr, finding);
    return report;
  };
  return {path, {driver::summary_of(work_on(path, is_native(request), work, true).text)}};
}

}  // namespace

int run_diff(const std::string& before, const std::string& after, const driver::Request& request, bool as_json) {
  const driver::SavedResult old_side = side_of(before, request);
  const driver::SavedResult new_side = side_of(after, request);
  const bool is_one_pair = old_side.kernels.size() == 1 && new_side.kernels.size() == 1;
  for (const driver::SavedResult* side : {&old_side, &new_side}) {
    if (std::ranges::none_of(side->kernels, [](const Summary& kernel) { return kernel.cycles.has_value(); }))
      throw driver::bad_input({side->path},
                              "this has no cycles to compare, as only a run that reaches its end has any");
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
  if (pairs.empty()) throw driver::bad_input({after}, "no kernel here has the file and the entry of one in {}", before);
  if (as_json) {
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
