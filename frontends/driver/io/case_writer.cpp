// Writes the case.json that case_file.cpp reads.
#include <fmt/ranges.h>

#include "frontends/cpp/source/pto_isa.hpp"
#include "frontends/driver/io/case_file.hpp"
#include "frontends/driver/io/files.hpp"
#include "models/description.hpp"
#include "traces/json.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;
using traces::Json;

/// Returns the path relative to the folder, so that a tree that holds both can move. It stays absolute if the two share
/// only the root.
std::string path_from(const fs::path& folder, const fs::path& path) {
  const fs::path from = fs::weakly_canonical(fs::absolute(folder));
  const fs::path to = fs::weakly_canonical(fs::absolute(path).parent_path()) / path.filename();
  const auto top_of = [](const fs::path& full) { return *std::next(full.begin()); };
  return from.has_relative_path() && top_of(from) != top_of(to) ? to : to.lexically_relative(from);
}

/// Returns the text as a JSON number if it is one. A word such as block_idx or inf stays a string.
Json number_or_word(const std::string& text) {
  const Json number = Json::parse(text, nullptr, false);
  return number.is_number() ? number : Json(text);
}

Json json_of(const GivenArgument& argument, const fs::path& folder) {
  Json result{{"name", argument.name}};
  if (argument.dtype) result["dtype"] = name_of(*argument.dtype);
  if (argument.count) result["count"] = *argument.count;
  if (argument.file) result["file"] = argument.file->lexically_relative(folder).string();
  if (argument.fill) result["fill"] = number_or_word(*argument.fill);
  if (argument.value) result["value"] = number_or_word(*argument.value);
  return result;
}

Json json_of(const Expectation& expected, const fs::path& folder) {
  Json result{{"name", expected.name},
              {"file", expected.file.lexically_relative(folder).string()},
              {"rtol", expected.tolerance.rtol},
              {"atol", expected.tolerance.atol}};
  if (expected.tolerance.ulp > 0) result["ulp"] = expected.tolerance.ulp;
  if (expected.dont_care) result["dont_care"] = expected.dont_care->lexically_relative(folder).string();
  if (expected.actual) result["actual"] = *expected.actual;
  if (!expected.shape.empty()) result["shape"] = expected.shape;
  return result;
}

Json launch_fields_of(const Case& launch, const fs::path& folder) {
  Json head{{"schema", kCaseSchema},
            {"kernel", path_from(folder, launch.kernel)},
            {"entry", launch.entries.size() == 1 ? Json(launch.entries.front()) : Json(launch.entries)}};
  if (launch.arch) head["arch"] = name_of(*launch.arch);
  if (launch.chip) head["chip"] = models::built_in(*launch.chip) ? *launch.chip : path_from(folder, *launch.chip);
  if (launch.kind) head["kind"] = isa::name_of(*launch.kind);
  if (launch.block_dim) head["block_dim"] = *launch.block_dim;
  if (launch.part) head["part"] = *launch.part;
  if (launch.ranks) head["ranks"] = *launch.ranks;
  if (launch.sync) head["sync"] = isa::name_of(*launch.sync);
  for (const std::string& flag : launch.compiler_flags) {
    if (flag.starts_with("-I")) head["include_dirs"].push_back(path_from(folder, flag.substr(2)));
    if (flag.starts_with("-D")) head["defines"].push_back(flag.substr(2));
    if (flag.starts_with(cpp::kPtoIsaFlag)) head["pto_isa"] = path_from(folder, flag.substr(cpp::kPtoIsaFlag.size()));
    if (flag.starts_with("-std=")) head["std"] = flag.substr(flag.find('=') + 1);
  }
  return head;
}

}  // namespace

std::string case_text(const Case& launch, const fs::path& folder, const std::vector<std::string>& notes) {
  Json document = launch_fields_of(launch, folder);
  auto note = notes.begin();
  const auto add = [&](const char* key, const auto& items) {
    document[key] = Json::array();
    for (const auto& item : items) {
      document[key].push_back(json_of(item, folder));
      if (!note->empty()) document[key].back()["note"] = *note;
      ++note;
    }
  };
  add("args", launch.arguments);
  add("expect", launch.expectations);
  try {
    return document.dump(2) + '\n';
  } catch (const Json::type_error&) {
    throw bad_input({launch.kernel}, "a case is JSON, and so cannot hold a path or a name that is not UTF-8");
  }
}

}  // namespace ptosim::driver
