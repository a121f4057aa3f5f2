#include "frontends/cli/batch.hpp"

#include <algorithm>
#include <iostream>
#include <set>

#include "frontends/cli/pool.hpp"
#include "frontends/cli/progress_bar.hpp"
#include "frontends/driver/files.hpp"

namespace ptosim::cli {
namespace {

namespace fs = std::filesystem;

struct Item {
  std::string path;
  fs::path out_folder;  // Inside --out, if the batch has several kernels.
  std::string problem;  // Why a directory gave no kernel.
};

/// Named after the kernel's place under the path that found it; a case.json is named by its folder.
fs::path out_folder_of(const fs::path& kernel, const fs::path& root) {
  const fs::path place = kernel == root ? kernel.filename() : kernel.lexically_relative(root);
  if (place.filename() != "case.json") return fs::path(place).replace_extension();
  return place.has_parent_path() ? place.parent_path()
                                 : fs::weakly_canonical(fs::absolute(kernel).parent_path()).filename();
}

std::vector<Item> expand(const std::vector<std::string>& paths) {
  std::vector<Item> items;
  std::set<fs::path> folders;
  for (const std::string& path : paths) {
    try {
      const std::vector<std::string> kernels = driver::find_kernels(path);
      if (kernels.empty())
        items.push_back({.path = path, .problem = "the directory holds no case, no .pto file and no C++ kernel"});
      for (const std::string& kernel : kernels) {
        const fs::path plain = out_folder_of(kernel, path);
        fs::path folder = plain;
        for (int n = 2; !folders.insert(folder).second; ++n) folder = fmt::format("{}-{}", plain.string(), n);
        items.push_back({kernel, folder});
      }
    } catch (const fs::filesystem_error& error) {
      items.push_back({.path = path, .problem = "cannot search the directory: " + error.code().message()});
    }
  }
  return items;
}

void print(const Result& result) {
  (result.status == traces::Status::Error ? std::cerr : std::cout) << result.text << std::flush;
}

}  // namespace

int run_batch(const std::vector<std::string>& paths, const driver::Request& request, bool as_json, int jobs) {
  const std::vector<Item> items = expand(paths);
  const bool is_page = !request.traces.empty() && driver::extension_of(request.traces.front()) == ".html";
  for (const auto& [option, is_given] : {std::pair{"--fix", request.fix.has_value()},
                                         {is_page ? "--report" : "--trace", !request.traces.empty()},
                                         {"--dump", !request.dumps.empty()},
                                         {"--harness", request.harness.has_value()}}) {
    if (is_given && items.size() > 1)
      throw std::invalid_argument(fmt::format("{} takes one kernel, but the paths name {}", option, items.size()));
  }
  std::vector<traces::Status> statuses;
  std::vector<std::string> kernels;
  int status = 0;
  const auto refuse = [&](std::size_t i, const std::string& cause) {
    return render({.file = items[i].path, .findings = {driver::bad_input({items[i].path}, "{}", cause).finding()}},
                  as_json);
  };
  const auto run = [&](std::size_t i) {
    if (!items[i].problem.empty()) return refuse(i, items[i].problem);
    driver::Request own = request;
    own.path = items[i].path;
    if (own.out_dir && items.size() > 1) *own.out_dir /= items[i].out_folder;
    const auto process = [&] { return items.size() == 1 ? process_showing_progress(own) : driver::process(own); };
    return work_on(own.path, is_native(own), process, as_json);
  };
  const auto on_crash = [&](std::size_t i, const std::string& cause) {
    return refuse(i, "the process that ran the kernel ended: " + cause);
  };
  const auto take = [&](Result result) {
    statuses.push_back(result.status);
    status = std::max(status, exit_status(result.status));
    if (as_json) return kernels.push_back(std::move(result.text));
    print(result);
  };
  if (items.size() == 1) {
    take(run(0));
  } else {
    run_on_workers({items.size(), run, on_crash, take}, jobs);
  }
  if (as_json) {
    traces::write_json(std::cout, kernels);
  } else if (statuses.size() > 1) {
    write_summary(std::cout, statuses);
  }
  return status;
}

int run_comparison(const driver::CompareRequest& request, bool as_json) {
  const std::optional<fs::path> case_file = case_of(request);
  const auto compare = [&] {
    const KernelProgress progress;
    return compare_files(request);
  };
  const Result result = work_on(request.actual, case_file && driver::is_native({.path = *case_file}), compare, as_json);
  if (as_json) {
    traces::write_json(std::cout, std::span(&result.text, 1));
  } else {
    print(result);
  }
  return exit_status(result.status);
}

}  // namespace ptosim::cli
