#include "frontends/driver/io/results.hpp"

#include <sstream>

#include "frontends/driver/io/json_fields.hpp"
#include "traces/json.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;
using traces::Summary;

constexpr int64_t kMaxCount = int64_t{1} << 62;

sim::Location location_of(const JsonFields& location) {
  return {location.text("file"), static_cast<int>(location.integer("line", 0, INT32_MAX)),
          static_cast<int>(location.integer("column", 0, INT32_MAX))};
}

Summary::Figure line_of(const JsonFields& place, std::string name, int64_t cycles) {
  return {std::move(name), cycles, location_of(place.object("location")), place.prose("text")};
}

template <typename Enum>
Enum named(const JsonFields& fields, const std::string& key) {
  const std::optional<Enum> value = isa::from_name<Enum>(fields.text(key));
  if (!value) throw fields.wrong(key, fmt::format("one of {}", fmt::join(isa::kNames<Enum>, ", ")));
  return *value;
}

void add_location(Summary::Problem& problem, const JsonFields& location) {
  problem.locations.push_back(location_of(location));
  if (location.has("code_point_column")) {
    problem.code_point_columns[problem.locations.back()] =
        static_cast<int>(location.integer("code_point_column", 0, INT32_MAX));
  }
}

/// Reads a group of findings that the result lists only by key. Each key is a fingerprint and its finding's lines.
void read_omitted(const JsonFields& group, Summary& summary) {
  Summary::Problem common{group.text("kind"), named<sim::Severity>(group, "severity")};
  if (group.has("by")) common.acceptance = {named<traces::Acceptance::By>(group, "by")};
  for (const std::string& key : group.texts("keys")) {
    Summary::Problem& problem = summary.omitted.emplace_back(common);
    std::istringstream words(key);
    words >> problem.fingerprint;
    for (int line = 0; words >> line;) problem.locations.push_back({.line = line});
    if (problem.locations.empty()) throw group.wrong("keys", "a fingerprint and line numbers in each");
  }
}

Summary::Problem read_finding(const JsonFields& finding, const std::string& file) {
  Summary::Problem problem{finding.text("kind"), named<sim::Severity>(finding, "severity"), finding.prose("message")};
  for (const JsonFields& location : finding.objects("locations")) add_location(problem, location);
  if (problem.locations.empty()) problem.locations.push_back({file});
  for (const JsonFields& note : finding.objects("notes"))
    problem.notes.push_back({location_of(note.object("location")), note.prose("message")});
  if (finding.has("count")) problem.count = finding.integer("count", 0, kMaxCount);
  if (finding.has("fingerprint")) problem.fingerprint = finding.text("fingerprint");
  if (finding.has("by")) problem.acceptance = {named<traces::Acceptance::By>(finding, "by"), finding.prose("reason")};
  return problem;
}

void read_comparison(const JsonFields& comparison, Summary& summary) {
  const int64_t mismatches = comparison.integer("mismatches", 0, kMaxCount);
  const bool has_wrong_shape = comparison.has("shape_mismatch");
  if (mismatches == 0 && !comparison.has("size_mismatch") && !has_wrong_shape) return;
  Summary::Problem& problem = summary.problems.emplace_back(Summary::Problem{std::string(traces::kMismatchKind)});
  problem.message = fmt::format(
      "{} differs from {} in {}", comparison.text("name"), comparison.text("file"),
      has_wrong_shape   ? "shape"
      : mismatches == 0 ? "size"
                        : fmt::format("{} of {} elements", mismatches, comparison.integer("count", 0, kMaxCount)));
  if (comparison.has("worst")) {
    const JsonFields worst = comparison.object("worst");
    problem.message += fmt::format("; the worst, at index {}, is {} instead of {}",
                                   worst.integer("index", 0, kMaxCount), worst.text("actual"), worst.text("expected"));
  }
  for (const JsonFields& store : comparison.objects("stores")) {
    if (store.at("location").is_null()) continue;
    add_location(problem, store.object("location"));
    problem.notes.push_back(
        {problem.locations.back(), fmt::format("{} writes {} of them: {}", store.text("op"),
                                               store.integer("elements", 0, kMaxCount), store.text("pattern"))});
  }
  if (problem.locations.empty()) problem.locations.push_back({summary.file});
}

traces::Shard read_shard(const JsonFields& shard) {
  const int64_t count = shard.integer("count", 1, traces::Shard::kMaxCount);
  return {shard.integer("index", 1, count), count, shard.integer("kernels", 0, kMaxCount), shard.text("corpus")};
}

int number_of_part(const Summary& kernel) { return kernel.part ? kernel.part->number : 1; }

traces::Part read_part_of_file(const JsonFields& part) {
  return {static_cast<int>(part.integer("number", 1, INT32_MAX)), static_cast<int>(part.integer("line", 1, INT32_MAX)),
          part.prose("name")};
}

/// Returns the kind of a core from its name, such as "aiv" for rank1_aiv7.
std::string kind_of(std::string core) {
  core.erase(0, core.find('_') + 1);
  return core.substr(0, core.find_first_of("0123456789"));
}

void read_verdict(const JsonFields& kernel, Summary& summary) {
  summary.bound = kernel.object("bound").text("message");
  const JsonFields path = kernel.object("critical_path");
  for (const JsonFields& part : path.objects("parts"))
    summary.parts.push_back({part.text("name"), part.integer("cycles", 0, kMaxCount)});
  for (const JsonFields& line : path.objects("lines")) {
    summary.lines.push_back(line_of(line, fmt::format("{} on {}", line.text("op"), line.text("pipe")),
                                    line.integer("cycles", 0, kMaxCount)));
  }
  for (const JsonFields& stall : kernel.objects("stalls")) {
    // The scalar unit runs ahead of its pipes, so its own waits say little.
    if (stall.text("pipe") == "S") continue;
    const std::string awaited = stall.at("waited_for").is_null() ? "" : " for " + stall.object("waited_for").text("op");
    summary.stalls.push_back(line_of(
        stall.object("wait"), fmt::format("{} at {}{}", stall.text("pipe"), stall.object("wait").text("op"), awaited),
        stall.integer("cycles", 0, kMaxCount)));
  }
  for (const JsonFields& rate : kernel.objects("rates"))
    summary.work.push_back(
        {fmt::format("{} {}s", rate.text("name"), rate.text("unit")), rate.integer("amount", 0, kMaxCount)});
}

Summary read_kernel(const JsonFields& kernel) {
  Summary summary{.file = kernel.text("file"),
                  .continues_file = kernel.has("continues_file") && kernel.at("continues_file") == true,
                  .entry = kernel.texts("entry"),
                  .status = named<traces::Status>(kernel, "status")};
  if (kernel.has("part")) summary.part = read_part_of_file(kernel.object("part"));
  if (kernel.has("arch") && !kernel.at("arch").is_null()) summary.arch = kernel.text("arch");
  for (const char* key : {"findings", "accepted"}) {
    for (const JsonFields& finding : kernel.objects(key))
      summary.problems.push_back(read_finding(finding, summary.file));
  }
  for (const JsonFields& group : kernel.objects("omitted")) read_omitted(group, summary);
  if (kernel.has("severity_rules"))
    summary.severity_rules = static_cast<int>(kernel.integer("severity_rules", 1, INT32_MAX));
  for (const JsonFields& comparison : kernel.objects("comparisons")) read_comparison(comparison, summary);
  if (!kernel.has("cycles")) return summary;
  summary.cycles = kernel.integer("cycles", 0, kMaxCount);
  summary.time_us = kernel.amount("time_us");
  if (kernel.has("chip")) summary.chip = kernel.text("chip");
  if (kernel.has("timing_model")) summary.timing_model = static_cast<int>(kernel.integer("timing_model", 1, INT32_MAX));
  for (const auto& [key, name] : {std::pair{"instructions", "instructions"}, {"block_dim", "blocks"}}) {
    if (kernel.has(key)) summary.work.push_back({name, kernel.integer(key, 0, kMaxCount)});
  }
  std::map<std::string, int64_t> busiest;
  for (const JsonFields& pipe : kernel.objects("pipes")) {
    int64_t& most = busiest[fmt::format("{} of {}", pipe.text("pipe"), kind_of(pipe.text("core")))];
    most = std::max(most, pipe.integer("busy", 0, kMaxCount));
  }
  for (const auto& [name, cycles] : busiest) summary.busy.push_back({name, cycles});
  if (kernel.has("bound")) read_verdict(kernel, summary);
  return summary;
}

/// Returns the kernel's path, normalised, and as it reads after a round trip through JSON.
fs::path plain_path(const Summary& kernel) {
  return fs::path(traces::Json::parse(traces::to_text(kernel.file)).get<std::string>()).lexically_normal();
}

SavedResult::Key path_key(const Summary& kernel) { return {plain_path(kernel), kernel.entry}; }

/// Returns a key of the folder's name and the file's. Cases are all called case.json, so the file's name is not enough.
SavedResult::Key folder_key(const Summary& kernel) {
  const fs::path file = plain_path(kernel);
  return {file.parent_path().filename() / file.filename(), kernel.entry};
}

}  // namespace

const Summary* SavedResult::counterpart_of(const Summary& kernel) const {
  const auto best_of = [&](const std::vector<std::size_t>& positions) {
    const auto likeness = [&](std::size_t i) {
      return std::tuple(number_of_part(kernels[i]) == number_of_part(kernel), kernels[i].arch == kernel.arch,
                        kernels[i].chip == kernel.chip);
    };
    return &kernels[std::ranges::max(positions, {}, likeness)];
  };
  if (const auto same = by_path.find(path_key(kernel)); same != by_path.end()) return best_of(same->second);
  if (const auto alike = by_folder_and_name.find(folder_key(kernel)); alike != by_folder_and_name.end()) {
    const bool is_one_path = by_path.at(path_key(kernels[alike->second.front()])).size() == alike->second.size();
    return is_one_path ? best_of(alike->second) : nullptr;
  }
  const bool is_namesake = kernels.size() == 1 && kernels.front().entry == kernel.entry &&
                           plain_path(kernels.front()).filename() == plain_path(kernel).filename();
  return is_namesake ? &kernels.front() : nullptr;
}

bool is_saved_result(const std::string& text) {
  return nlohmann::json::parse(text, nullptr, false, true).contains("kernels");
}

// There is no limit on the size, since the result of a large corpus may be very long.
std::string text_of_result(const std::string& path) { return read_part(path, 0, size_of_file(path, {path}), {path}); }

SavedResult read_result(std::string text, const std::string& path) {
  const LocatedJson document(std::move(text), path);
  const JsonFields root(document, LocatedJson::Pointer());
  if (!root.has("kernels"))
    throw bad_input(root.location(), "this has no \"kernels\", so it is no result of ptosim --json");
  root.require_schema(1);
  SavedResult result{path};
  if (root.has("shard")) result.shard = read_shard(root.object("shard"));
  for (const JsonFields& kernel : root.objects("kernels")) {
    const Summary& summary = result.kernels.emplace_back(read_kernel(kernel));
    result.by_path[path_key(summary)].push_back(result.kernels.size() - 1);
    result.by_folder_and_name[folder_key(summary)].push_back(result.kernels.size() - 1);
  }
  return result;
}

std::shared_ptr<const SavedResult> load_baseline(const std::string& path) {
  return std::make_shared<SavedResult>(read_result(text_of_result(path), path));
}

Summary summary_of(const std::string& json) {
  const LocatedJson document(json, "");
  return read_kernel(JsonFields(document, LocatedJson::Pointer()));
}

}  // namespace ptosim::driver
