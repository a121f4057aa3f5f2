#include "frontends/cli/data_options.hpp"

#include <cmath>

namespace ptosim::cli {
namespace {

void add_bound(CLI::App& command, const std::string& name, std::optional<double>& bound, const std::string& help) {
  const auto set = [name, &bound](double value) {
    if (!std::isfinite(value) || value < 0) throw CLI::ValidationError(name, "expected a number, zero or more");
    bound = value;
  };
  command.add_option_function<double>(name, set, help);
}

}  // namespace

void add_inspection_options(CLI::App& run, driver::Request& request) {
  const auto add_dumps = [&](const std::vector<std::string>& points) {
    std::ranges::transform(points, std::back_inserter(request.run.dumps), dump_point);
  };
  run.add_option_function<std::vector<std::string>>(
         "--dump", add_dumps, "Write the tile of the op at that line as .npy, into --out or else here")
      ->type_name("LINE[:VISIT]")
      ->allow_extra_args(false)
      ->excludes("--no-data");
  run.add_flag("--trap-nan", request.run.traps_nan, "Stop at the op that first makes a NaN")->excludes("--no-data");
  add_fill_option(run, request.launch);
  run.add_flag("--force,--overwrite", request.output.overwrites, "Let --dump replace files")->needs("--dump");
}

void add_golden_options(CLI::App& golden, driver::Request& request) {
  add_path(golden, "--out", request.output.folder, "The folder to write; in a batch, each kernel gets one in it")
      ->type_name("DIR");
  add_enum(golden, "--layout", request.golden.layout, "Whose file names to use; default ptoas");
  add_assignments(golden, "--name", "NAME=FILE", "Another name for the file of v2, golden_v1 or output_v1",
                  [&](const std::string& name, const std::string& file) {
                    if (file.empty() || file.find('/') != std::string::npos || !file.ends_with(".bin"))
                      throw CLI::ValidationError("--name",
                                                 "expected the name of a .bin file, with no '/'; found " + file);
                    request.golden.file_names.emplace_back(name, file);
                  });
  add_path(golden, "--harness", request.golden.harness,
           "A folder from PTOAS's generate_testcase.py: its sizes and scalars, and the default PATH and --out")
      ->type_name("DIR")
      ->excludes("--layout", "--name", "--count", "--ranks");
  golden.add_flag("--overwrite", request.output.overwrites, "Replace the files of an earlier run");
  golden.add_flag_callback(
      "--force", [&] { request.output.overwrites = request.golden.ignores_findings = true; },
      "The same, and write goldens in spite of a race, a deadlock or another finding");
}

void add_compare_options(CLI::App& compare, driver::CompareRequest& request) {
  add_path(compare, "GOLDEN", request.golden, "A .bin or .npy file, a folder of goldens, or a case")->required();
  add_path(compare, "ACTUAL", request.actual, "A file, or a folder of results")->required();
  add_path(compare, "--case", request.case_file,
           "For types, tolerances and the stores; default: the case.json with the golden")
      ->type_name("FILE");
  add_enum(compare, "--dtype", request.dtype, "The type of the elements");
  add_bound(compare, "--rtol", request.rtol, "A float passes if |actual - golden| <= atol + rtol * |golden|");
  add_bound(compare, "--atol", request.atol, "Default: the case's, or else 0");
  compare
      .add_option_function<std::string>(
          "--ulp", [&](const std::string& text) { request.ulp = whole_number("--ulp", text, 0, INT64_MAX); },
          "Any element also passes if it is at most this many steps away")
      ->type_name("N");
  const auto set_shape = [&](const std::string& text) {
    for (const std::string& extent : CLI::detail::split(CLI::detail::find_and_replace(text, ",", "x"), 'x'))
      request.shape.push_back(whole_number("--shape", extent, 1, sim::Buffer::kMaxBytes));
  };
  compare.add_option_function<std::string>("--shape", set_shape, "For coordinates, such as 16x8192")
      ->type_name("SHAPE");
}

}  // namespace ptosim::cli
