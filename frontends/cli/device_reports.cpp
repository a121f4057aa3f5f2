#include "frontends/cli/device_reports.hpp"

#include <iostream>

#include "frontends/cpp/source/pto_isa.hpp"
#include "frontends/driver/io/file_set.hpp"
#include "frontends/driver/io/request_files.hpp"
#include "frontends/driver/io/results.hpp"
#include "frontends/driver/timing/chips.hpp"

namespace ptosim::cli {

driver::Session open_session(DeviceOptions& options) {
  driver::LaunchOptions& launch = options.request.launch;
  if (options.baseline) launch.baseline = driver::load_baseline(*options.baseline);
  for (const std::string& flag : options.request.kernel.compiler_flags) {
    if (flag.starts_with(cpp::kPtoIsaFlag))
      options.pto_isa = cpp::include_folder_of_pto_isa(flag.substr(cpp::kPtoIsaFlag.size()), "ptosim");
  }
  std::optional<models::Chip> chip;
  if (launch.chip) chip = driver::load_chip(*launch.chip, {"--chip"}).chip();
  for (const auto& folder : {options.trace_dir, options.report_dir, options.request.output.folder}) {
    if (folder) driver::require_writable_folder(*folder);
  }
  return {launch, chip};
}

void withdraw_reports(const DeviceOptions& options, const std::string& program) {
  const driver::FileGuard guard;
  driver::add_inputs_of_options(options.request.launch);
  const Output without_result(options.reports, guard, program);
}

void write_reports(const DeviceOptions& options, const std::string& program, const driver::LaunchTally& tally) {
  if (!options.request.run.dumps.empty() && !tally.has_dumps())
    std::cerr << "ptosim: warning: --dump gave nothing, as no launch ran an op on a tile at that place\n";
  const driver::FileGuard guard;
  driver::add_inputs_of_options(options.request.launch);
  Output(options.reports, guard, program).finish_with(tally.kernels());
}

}  // namespace ptosim::cli
