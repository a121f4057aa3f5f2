#include "frontends/driver/io/case_file.hpp"

#include <fmt/ranges.h>

#include <fstream>
#include <set>

#include "frontends/cpp/source/pto_isa.hpp"
#include "frontends/driver/io/json_fields.hpp"
#include "frontends/driver/io/ranks.hpp"
#include "frontends/support/process.hpp"
#include "models/description.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

GivenArgument read_argument(const JsonFields& fields, const fs::path& folder) {
  fields.allow_only({"name", "dtype", "count", "file", "fill", "value"});
  GivenArgument argument{.location = fields.location(), .fill = fields.number("fill"), .value = fields.number("value")};
  if (fields.has("name")) argument.name = fields.text("name");
  if (argument.name.find('/') != std::string::npos)
    throw fields.wrong("name", "a name that can be a file's, with no '/'");
  argument.dtype = fields.choice("dtype", isa::from_name<isa::DType>,
                                 fmt::format("one of {}", fmt::join(isa::kNames<isa::DType>, ", ")));
  if (fields.has("count")) argument.count = fields.integer("count", 0, sim::Buffer::kMaxBytes);
  if (fields.has("file")) {
    argument.file = folder / fields.text("file");
    argument.location = fields.locate("file");
  }
  if (int{fields.has("file")} + int{fields.has("fill")} + int{fields.has("value")} > 1) {
    throw bad_input(fields.location(), R"(an argument takes one of "file", "fill" and "value")");
  }
  return argument;
}

Expectation read_expectation(const JsonFields& fields, const fs::path& folder) {
  constexpr int64_t kMaxUlps = int64_t{1} << 53;
  fields.allow_only({"name", "file", "rtol", "atol", "ulp", "dont_care", "actual", "shape"});
  Expectation result{fields.text("name"), fields.locate("file"), folder / fields.text("file")};
  result.tolerance = {fields.amount("rtol"), fields.amount("atol")};
  if (fields.has("ulp")) result.tolerance.ulp = fields.integer("ulp", 0, kMaxUlps);
  if (fields.has("dont_care")) result.dont_care = folder / fields.text("dont_care");
  if (fields.has("actual")) result.actual = fields.text("actual");
  if (!fields.has("shape")) return result;
  const json& shape = fields.at("shape");
  const auto is_extent = [](const json& n) {
    return n.is_number() && n > 0 && n <= sim::Buffer::kMaxBytes && n == std::floor(n.get<double>());
  };
  if (!shape.is_array() || !std::all_of(shape.begin(), shape.end(), is_extent))
    throw fields.wrong("shape", "a list of whole numbers above zero");
  result.shape = shape.get<std::vector<int64_t>>();
  return result;
}

}  // namespace

Case load_case(const std::string& path) { return read_case(read_text(path, {path}), path); }

Case read_case(std::string text, const std::string& path) {
  const LocatedJson document(std::move(text), path);
  const JsonFields fields(document, LocatedJson::Pointer());
  fields.require_schema(kCaseSchema);
  fields.allow_only({"schema", "kernel", "part", "entry", "arch", "kind", "block_dim", "ranks", "sync", "args",
                     "expect", "include_dirs", "defines", "std", "pto_isa", "chip"});

  const fs::path folder = fs::path(path).parent_path();
  Case result{.kernel = folder / fields.text("kernel"),
              .kernel_location = fields.locate("kernel"),
              .entries = fields.texts("entry")};
  result.arch = fields.choice("arch", isa::parse_arch, "a3 or a5");
  if (fields.has("chip")) {
    result.chip = models::built_in(fields.text("chip")) ? fields.text("chip") : (folder / fields.text("chip")).string();
    result.chip_location = fields.locate("chip");
  }
  result.sync = fields.choice("sync", isa::from_name<sim::SyncMode>, "as-written or auto");
  result.kind = fields.choice("kind", isa::from_name<KernelKind>, "vector, cube or mixed");
  if (fields.has("block_dim")) result.block_dim = static_cast<int>(fields.integer("block_dim", 1, kMaxBlocks));
  if (fields.has("part")) result.part = static_cast<int>(fields.integer("part", 1, INT32_MAX));
  if (fields.has("ranks")) result.ranks = static_cast<int>(fields.integer("ranks", 1, kMaxRanks));
  for (const std::string& dir : fields.texts("include_dirs"))
    result.compiler_flags.push_back(fmt::format("-I{}", (folder / dir).string()));
  for (const std::string& macro : fields.texts("defines")) result.compiler_flags.push_back(fmt::format("-D{}", macro));
  if (fields.has("std")) result.compiler_flags.push_back(fmt::format("-std={}", fields.text("std")));
  if (fields.has("pto_isa"))
    result.compiler_flags.push_back(fmt::format("{}{}", cpp::kPtoIsaFlag, (folder / fields.text("pto_isa")).string()));
  for (const JsonFields& argument : fields.objects("args")) result.arguments.push_back(read_argument(argument, folder));
  for (const JsonFields& expected : fields.objects("expect"))
    result.expectations.push_back(read_expectation(expected, folder));
  return result;
}

std::vector<std::string> compiler_flags_of(const Case& launch, const Request& request) {
  std::vector<std::string> flags = launch.compiler_flags;
  std::ranges::copy(request.kernel.compiler_flags, std::back_inserter(flags));
  return flags;
}

std::vector<fs::path> files_named_by(const fs::path& path, const std::optional<std::string>& text) {
  std::vector<fs::path> files;
  std::string key;
  const auto collect = [&](int /*depth*/, json::parse_event_t event, const json& parsed) {
    if (event == json::parse_event_t::key) key = parsed;
    const bool names_file = key == "kernel" || key == "chip" || key == "file" || key == "dont_care";
    if (event == json::parse_event_t::value && names_file && parsed.is_string())
      std::ranges::copy(paths_for_ranks(path.parent_path() / parsed.get<std::string>()), std::back_inserter(files));
    // The parser keeps no object, so that a large file of another kind costs little.
    return event != json::parse_event_t::object_end;
  };
  std::error_code error;
  if (!text && fs::file_size(path, error) > kMaxTextBytes) return files;
  std::ignore = json::parse(text ? *text : contents_of(path), collect, false, true);
  return files;
}

bool looks_like_case(const fs::path& path) {
  if (path.filename() == "case.json") return true;
  // Traces and results live beside cases too, and can be large.
  constexpr std::uintmax_t kMaxCaseBytes = 1 << 20;
  std::error_code error;
  if (fs::file_size(path, error) > kMaxCaseBytes) return false;
  std::ifstream in(path);
  const json document = json::parse(in, nullptr, false, true);
  return document.contains("schema") && document.contains("kernel");
}

}  // namespace ptosim::driver
