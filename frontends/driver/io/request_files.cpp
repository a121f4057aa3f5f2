#include "frontends/driver/io/request_files.hpp"

#include "frontends/driver/io/case_file.hpp"
#include "frontends/driver/io/file_guard.hpp"
#include "frontends/driver/io/file_set.hpp"
#include "frontends/driver/io/ranks.hpp"
#include "frontends/driver/io/results.hpp"

namespace ptosim::driver {

namespace fs = std::filesystem;

void add_inputs_of_options(const LaunchOptions& options) {
  if (options.baseline) FileGuard::add_input(options.baseline->path);
  if (options.chip && is_there(*options.chip)) FileGuard::add_input(*options.chip);
}

void add_inputs_of_options(const Request& request) {
  add_inputs_of_options(request.launch);
  for (const auto& [name, value] : request.arguments.values) {
    if (!value.starts_with('@')) continue;
    for (const fs::path& file : paths_for_ranks(value.substr(1))) FileGuard::add_input(file);
  }
}

void add_inputs_of_kernel(const std::string& path, const std::optional<std::string>& text) {
  if (!text) FileGuard::add_input(path == kStandardInput ? "/dev/stdin" : path);
  if (!text && extension_of(path) != ".json") return;
  for (const fs::path& file : files_named_by(path, text)) {
    // A missing file is no input: it may be the golden that this command is to make.
    if (is_there(file)) FileGuard::add_input(file);
  }
}

void add_included_file(const std::string& path) {
  // The preprocessor also gives names such as <built-in>.
  if (is_there(path)) FileGuard::add_input(path);
}

void add_outputs_of_options(const Request& request) {
  for (const fs::path& trace : request.run.traces) FileGuard::add_output(trace, OutputKind::Report);
  if (request.check.fix) FileGuard::add_output(*request.check.fix, OutputKind::Repair);
}

void add_files_of(const Request& request) {
  add_inputs_of_options(request);
  add_inputs_of_kernel(request.path, request.text);
  add_outputs_of_options(request);
  if (request.output.folder || !request.run.dumps.empty()) require_writable_folder(request.output.folder.value_or("."));
}

}  // namespace ptosim::driver
