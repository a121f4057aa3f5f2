#include "frontends/cli/calibration.hpp"

#include <fmt/ranges.h>

#include <iostream>

#include "frontends/cli/kernel_options.hpp"
#include "frontends/cli/progress_bar.hpp"
#include "frontends/cpp/source/pto_isa.hpp"
#include "frontends/driver/io/case_file.hpp"
#include "frontends/driver/io/file_guard.hpp"
#include "frontends/driver/io/file_set.hpp"
#include "frontends/driver/timing/measurements.hpp"
#include "traces/findings/text_report.hpp"
#include "traces/timing/calibration_report.hpp"

namespace ptosim::cli {
namespace {

namespace fs = std::filesystem;

void tell(const std::string& step) { std::cerr << "ptosim: " << step << '\n'; }

template <typename Read>
auto read_row(const driver::Measurement& measurement, Read read) {
  try {
    return read(measurement.row);
  } catch (const std::invalid_argument& error) {
    throw bad_input(measurement.location, "{}", error.what());
  }
}

std::vector<models::OpPoint> load_op_points(const fs::path& path, const models::Catalogue& catalogue) {
  std::vector<models::OpPoint> points;
  for (const driver::Measurement& measurement : driver::load_measurements(path)) {
    read_row(measurement, [&](const models::Row& row) {
      for (const models::OpPoint& point : models::points_of(row)) {
        if (!std::isfinite(point.predicted(catalogue.chip(point.chip))))
          throw std::invalid_argument(fmt::format("the description of {} has no cost for this", point.chip));
        points.push_back(point);
      }
    });
  }
  return points;
}

driver::Request request_for(const driver::LaunchRule& rule, const models::Row& row) {
  driver::Request request{.run = {.no_data = true}};
  CLI::App command;
  command.add_option("KERNEL", request.path)->required();
  add_options_for_cycles(command, request);
  std::vector<std::string> arguments = rule.arguments_for(row);
  std::ranges::reverse(arguments);
  try {
    command.parse(arguments);
  } catch (const CLI::ParseError& error) {
    throw bad_input(rule.location, "{}", error.what());
  }
  const auto anchor = [&](std::string& text, std::string_view prefix) {
    if (text.starts_with(prefix))
      text = fmt::format("{}{}", prefix, (rule.folder / text.substr(prefix.size())).string());
  };
  anchor(request.path, "");
  for (std::string& flag : request.kernel.compiler_flags) {
    anchor(flag, "-I");
    anchor(flag, cpp::kPtoIsaFlag);
  }
  for (auto& argument : request.arguments.values) anchor(argument.second, "@");
  if (!request.launch.chip && driver::extension_of(request.path) == ".json")
    request.launch.chip = driver::load_case(request.path).chip;
  if (request.launch.chip && !models::built_in(*request.launch.chip))
    throw bad_input(rule.location, "the chip {} is not built in, so it cannot be fitted", *request.launch.chip);
  return request;
}

/// Runs the kernel of each measured row once, and keeps its recording. The fit only replays the recordings.
class Recorder {
 public:
  void add(const driver::Measurement& measurement, const driver::LaunchRule& rule) {
    const auto point_of = [](const models::Row& row) {
      return models::KernelPoint{models::text_in(row, "set"), models::text_in(row, "config"),
                                 models::number_in(row, "time_us")};
    };
    models::KernelPoint point = read_row(measurement, point_of);
    if (points.empty() || points.back().family != point.family) tell("running the kernels of " + point.family);
    // A kernel that races on a board was still timed there, so only a kernel that cannot reach its end is refused.
    const traces::Report report = process_showing_progress(request_for(rule, measurement.row));
    if (report.timing() == nullptr) {
      write_text(std::cerr, report);
      throw bad_input(measurement.location, "the launch for this row, from {}, does not run to its end",
                      rule.location.to_string());
    }
    sites_.push_back(report.sites);
    point.replay = *report.replay;
    points.push_back(std::move(point));
  }

  std::vector<models::KernelPoint> points;

 private:
  std::vector<std::shared_ptr<const void>> sites_;
};

}  // namespace

void add_calibration_options(CLI::App& command, CalibrationRequest& request) {
  command.add_option("FOLDER", request.folder, "The measurements: op_cycles.csv, and kernel_times.csv")->required();
  command.add_option("--launches", request.launches, "How to run the kernels of kernel_times.csv; repeatable")
      ->type_name("FILE.json")
      ->allow_extra_args(false);
  CLI::Option* no_fit = command.add_flag("--no-fit", request.keeps_numbers, "Only judge the numbers as they are");
  command.add_option("--out", request.out_dir, "Write the fitted descriptions there")
      ->type_name("DIR")
      ->excludes(no_fit);
  command.add_flag("--rows", request.lists_rows, "Also list each kernel's time");
}

int run_calibration(const CalibrationRequest& request, bool as_json) {
  models::Catalogue catalogue;
  const driver::FileGuard guard;
  const auto path_of = [&](const models::Description& description) {
    return fs::path(request.out_dir.value_or("")) / (description.name + ".json");
  };
  for (const models::Description& description : catalogue.descriptions()) {
    if (request.out_dir) driver::FileGuard::add_output(path_of(description), driver::OutputKind::Product);
  }
  traces::Calibration result{catalogue, load_op_points(fs::path(request.folder) / "op_cycles.csv", catalogue)};
  std::vector<driver::LaunchRule> rules;
  for (const std::string& file : request.launches)
    std::ranges::copy(driver::load_launch_rules(file), std::back_inserter(rules));
  Recorder recorder;
  const fs::path kernel_times = fs::path(request.folder) / "kernel_times.csv";
  if (!rules.empty() || driver::is_there(kernel_times)) {
    for (const driver::Measurement& measurement : driver::load_measurements(kernel_times)) {
      const auto rule = std::ranges::find_if(rules, [&](const auto& each) { return each.covers(measurement.row); });
      if (rule != rules.end()) {
        recorder.add(measurement, *rule);
      } else {
        ++result.not_run[read_row(measurement, [](const models::Row& row) { return models::text_in(row, "set"); })];
      }
    }
  }
  result.kernels = std::move(recorder.points);

  if (request.keeps_numbers) {
    predict(catalogue, result.kernels);
  } else {
    result.numbers_fitted_to_ops = fit_to_ops(catalogue, result.ops);
    fit_to_kernels(catalogue, result.kernels, tell);
  }
  if (request.out_dir) {
    driver::FileSet files;
    for (const models::Description& description : catalogue.descriptions())
      files.add(path_of(description), [&](std::ostream& out) { out << description.text(false); });
    files.commit();
  }
  if (as_json) {
    write_calibration_json(std::cout, result);
  } else {
    write_calibration(std::cout, result, request.lists_rows);
  }
  return 0;
}

}  // namespace ptosim::cli
