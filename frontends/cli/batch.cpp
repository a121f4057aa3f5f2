#include "frontends/cli/batch.hpp"

#include <algorithm>
#include <iostream>
#include <set>

#include "frontends/cli/corpus.hpp"
#include "frontends/cli/options.hpp"
#include "frontends/driver/driver.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/merge.hpp"
#include "frontends/driver/io/request_files.hpp"
#include "frontends/driver/io/results.hpp"
#include "traces/findings/text_report.hpp"
#include "traces/json.hpp"
#include "traces/report.hpp"

namespace ptosim::cli {
namespace {

constexpr int kMaxJobs = 1024;

traces::Shard parse_shard(const std::string& text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) throw CLI::ValidationError("--shard", "expected I/N, such as 1/4; found " + text);
  const int64_t count = whole_number("--shard's N", text.substr(slash + 1), 1, traces::Shard::kMaxCount);
  return {whole_number("--shard's I", text.substr(0, slash), 1, count), count};
}

void refuse_options_for_one_kernel(const driver::Request& request, std::size_t kernels) {
  const bool is_page = !request.run.traces.empty() && driver::extension_of(request.run.traces.front()) == ".html";
  for (const auto& [option, is_given] : {std::pair{"--fix", request.check.fix.has_value()},
                                         {is_page ? "--report" : "--trace", !request.run.traces.empty()},
                                         {"--dump", !request.run.dumps.empty()},
                                         {"--harness", request.golden.harness.has_value()}}) {
    if (is_given && kernels > 1)
      throw std::invalid_argument(fmt::format("{} takes one kernel, but the paths name {}", option, kernels));
  }
}

/// Copies the architecture, chip and compiler flags of a source's cases into the request for its other kernels. An
/// option on the command line overrides them, as it overrides a case.
void take_settings_of_cases(const driver::Request& settings, driver::Request& request) {
  if (!request.kernel.arch && !request.launch.chip)
    std::tie(request.kernel.arch, request.launch.chip) = std::tie(settings.kernel.arch, settings.launch.chip);
  request.kernel.skipped_entries = settings.kernel.skipped_entries;
  request.kernel.compiler_flags.insert(request.kernel.compiler_flags.begin(), settings.kernel.compiler_flags.begin(),
                                       settings.kernel.compiler_flags.end());
}

std::vector<std::string> paths_of(const std::vector<BatchItem>& items) {
  std::vector<std::string> paths(items.size());
  std::ranges::transform(items, paths.begin(), &BatchItem::path);
  return paths;
}

/// Prints the kernels for --list. It writes no report, so that it can be given the options of the real run.
int list(const std::vector<BatchItem>& items, bool as_json) {
  for (const BatchItem& item : items) {
    if (!item.problem.empty()) throw bad_input({item.path}, "{}", item.problem);
    if (item.path != driver::kStandardInput) driver::size_of_file(item.path, {item.path});
  }
  if (as_json) {
    std::cout << traces::to_text({{"schema", 1}, {"files", paths_of(items)}}, 2) << '\n';
  } else {
    for (const BatchItem& item : items) std::cout << item.path << '\n';
  }
  return 0;
}

/// Tells the FileGuard of every file that the corpus is known to read, so that no kernel's output replaces another
/// kernel's input.
void add_files_of_corpus(const std::vector<BatchItem>& corpus, const driver::Request& request) {
  add_inputs_of_options(request);
  for (const BatchItem& item : corpus) {
    driver::add_inputs_of_kernel(item.path);
    if (request.output.folder && corpus.size() > 1 && item.problem.empty())
      driver::FileGuard::reserve_folder(*request.output.folder / item.out_folder, item.path);
  }
}

/// Replaces each directory among the paths with the JSON files under it. A directory without any stays in the list.
std::vector<std::string> results_under(const std::vector<std::string>& paths) {
  std::vector<std::string> results;
  for (const std::string& path : paths) {
    if (std::error_code error; !std::filesystem::is_directory(path, error)) {
      results.push_back(path);
      continue;
    }
    std::set<std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
      if (!entry.is_directory() && driver::extension_of(entry) == ".json") files.insert(entry.path());
    }
    if (files.empty()) files.insert(path);
    results.insert(results.end(), files.begin(), files.end());
  }
  return results;
}

Renderer renderer_of(const Output& output) {
  return [&output](const traces::Report& report) { return output.render(report); };
}

}  // namespace

void add_batch_options(CLI::App& command, BatchOptions& options) {
  command
      .add_option("PATH", options.paths, "A .pto or .cpp file, a case, a directory of them, or - for standard input")
      ->required();
  add_output_options(command, options.output);
  const OptionGroup group(command, "Batches");
  command.add_option("-j,--jobs", options.pool.jobs, "Kernels to work on at once; default: one for each core")
      ->type_name("N")
      ->check(CLI::Range(1, kMaxJobs).description(""));
  command
      .add_option_function<std::string>(
          "--shard",
          [&](const std::string& text) {
            options.shard = parse_shard(text);
            options.output.is_shard = true;
          },
          "Take only every N-th kernel, from the I-th; ptosim merge joins the JSON results")
      ->type_name("I/N");
  command.add_flag("--list", options.only_lists, "Only print the kernels that would be taken, and write no file");
}

int run_batch(const BatchOptions& options, driver::Request request) {
  require_one_standard_input(options.paths);
  const std::vector<BatchItem> corpus = find_items(options.paths, request);
  refuse_options_for_one_kernel(request, corpus.size());
  std::optional<traces::Shard> shard = options.shard;
  const std::vector<BatchItem> items = shard ? items_of_shard(corpus, request, *shard) : corpus;
  if (options.only_lists) return list(items, options.output.json);

  const driver::FileGuard guard;
  add_files_of_corpus(corpus, request);
  if (options.baseline) driver::FileGuard::add_input(*options.baseline);
  Output output(options.output, guard, options.paths.front(), request);
  if (options.baseline) request.launch.baseline = driver::load_baseline(*options.baseline);
  std::string standard_input;
  if (std::ranges::count(items, driver::kStandardInput, &BatchItem::path) > 0)
    standard_input = read_standard_input(request.launch.limits.file_bytes);
  const auto task_for = [&](std::size_t i) -> Task {
    const BatchItem& item = items[i];
    if (!item.problem.empty())
      return {item.path, false, [&item] { return std::vector{driver::failure(item.path, item.problem)}; }};
    const auto own = std::make_shared<driver::Request>(request);
    own->path = item.path;
    if (item.beside_cases) take_settings_of_cases(*item.beside_cases, *own);
    if (item.path == driver::kStandardInput) own->text = std::move(standard_input);
    if (own->output.folder && corpus.size() > 1) *own->output.folder /= item.out_folder;
    return {item.path, is_native(*own), [own] { return driver::process_each(*own); }};
  };
  const auto take = [&](Result result) { output.take(std::move(result)); };
  run_on_workers({paths_of(items), task_for, renderer_of(output), take}, options.pool);
  return output.finish(shard);
}

int run_comparison(const BatchOptions& options, const driver::CompareRequest& request) {
  const std::optional<std::filesystem::path> case_file = case_of(request);
  const driver::FileGuard guard;
  for (const std::filesystem::path& path : {request.golden, request.actual}) driver::FileGuard::add_input(path);
  if (case_file) driver::add_inputs_of_kernel(*case_file);
  Output output(options.output, guard, request.actual);
  const Task task{request.actual, case_file && driver::is_native({.path = *case_file}),
                  [&] { return std::vector{compare_files(request)}; }};
  output.take(run_alone(task, renderer_of(output), options.pool));
  return output.finish();
}

int run_merge(const BatchOptions& options) {
  require_one_standard_input(options.paths);
  // The merged result goes to standard output unless --json-file names a file for it.
  ReportOptions forms = options.output;
  forms.json = forms.json || !forms.json_file;
  for (const std::string& folder : options.paths) {
    const std::filesystem::path inside =
        forms.json_file ? std::filesystem::relative(std::filesystem::absolute(*forms.json_file), folder) : "";
    if (std::filesystem::is_directory(folder) && !inside.empty() && *inside.begin() != "..")
      throw bad_input({folder},
                      "the merged result would lie here, and count again in the next merge; choose another place");
  }
  const std::vector<std::string> paths = results_under(options.paths);
  const driver::FileGuard guard;
  for (const std::string& path : paths)
    driver::FileGuard::add_input(path == driver::kStandardInput ? "/dev/stdin" : path);
  Output output(forms, guard, options.paths.front());
  std::vector<driver::ResultText> results;
  results.reserve(paths.size());
  for (const std::string& path : paths) {
    if (path != driver::kStandardInput && std::filesystem::is_directory(path))
      throw bad_input({path}, "the directory holds no .json file");
    results.push_back(path == driver::kStandardInput
                          ? driver::ResultText{std::string(driver::kStandardInputName), read_whole_standard_input()}
                          : driver::ResultText{path, driver::text_of_result(path)});
  }
  std::vector<traces::Status> statuses;
  for (driver::MergedKernel& kernel : merge_results(results)) {
    statuses.push_back(kernel.status);
    output.take({.status = kernel.status, .json = std::move(kernel.json)});
  }
  const int status = output.finish();
  if (forms.json && !options.output.json) write_summary(std::cerr, statuses);
  return status;
}

}  // namespace ptosim::cli
