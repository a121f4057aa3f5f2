#include "frontends/driver/case_file.hpp"

#include <fmt/ranges.h>

#include <fstream>
#include <set>

#include "frontends/driver/files.hpp"
#include "frontends/driver/located_json.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// One JSON object of a case. A misspelt key would silently change the launch, so unknown keys are errors.
class Fields {
 public:
  Fields(const LocatedJson& document, LocatedJson::Pointer pointer)
      : document_(document), pointer_(std::move(pointer)), object_(document.root().at(pointer_)) {
    if (!object_.is_object()) throw bad_input(location(), "expected a JSON object, found {}", object_.type_name());
  }

  void allow_only(std::initializer_list<std::string_view> keys) const {
    for (const auto& member : object_.items()) {
      if (member.key() == "note" || std::ranges::find(keys, member.key()) != keys.end()) continue;
      throw bad_input(locate(member.key()), "the key \"{}\" is unknown; expected one of {}", member.key(),
                      fmt::join(keys, ", "));
    }
  }

  bool has(const std::string& key) const { return object_.contains(key); }
  sim::Location location() const { return document_.locate(pointer_); }
  sim::Location locate(const std::string& key) const { return document_.locate(pointer_ / key); }

  sim::Error wrong(const std::string& key, std::string_view expected) const {
    constexpr std::size_t kMaxQuoted = 60;
    return bad_input(locate(key), "\"{}\" is {}; expected {}", key, at(key).dump(-1, ' ', true).substr(0, kMaxQuoted),
                     expected);
  }

  const json& at(const std::string& key) const {
    if (!has(key)) throw bad_input(location(), "the key \"{}\" is missing", key);
    return object_.at(key);
  }

  std::string text(const std::string& key) const {
    if (!at(key).is_string() || at(key).get<std::string>().find('\0') != std::string::npos)
      throw wrong(key, "a string");
    return at(key);
  }

  int64_t integer(const std::string& key, int64_t least, int64_t most) const {
    const double value = at(key).is_number() ? at(key).get<double>() : std::nan("");
    if (value != std::floor(value) || value < static_cast<double>(least) || value > static_cast<double>(most)) {
      throw wrong(key, fmt::format("a whole number from {} to {}", least, most));
    }
    return static_cast<int64_t>(value);
  }

  double tolerance(const std::string& key) const {
    if (has(key) && (!at(key).is_number() || at(key).get<double>() < 0)) throw wrong(key, "a number, zero or more");
    return object_.value(key, 0.0);
  }

  /// JSON has no infinity or NaN, so a string may stand in for a number.
  std::optional<std::string> number(const std::string& key) const {
    if (!has(key)) return std::nullopt;
    if (!at(key).is_number() && !at(key).is_string()) throw wrong(key, "a number");
    return at(key).is_string() ? text(key) : at(key).dump();
  }

  template <typename Parse>
  auto choice(const std::string& key, Parse parse, std::string_view expected) const -> decltype(parse("")) {
    if (!has(key)) return std::nullopt;
    const auto value = parse(text(key));
    if (!value) throw wrong(key, expected);
    return value;
  }

  std::vector<Fields> objects(const std::string& key) const {
    std::vector<Fields> result;
    if (!has(key)) return result;
    if (!at(key).is_array()) throw wrong(key, "a list");
    for (std::size_t i = 0; i < at(key).size(); ++i) result.emplace_back(document_, pointer_ / key / i);
    return result;
  }

 private:
  const LocatedJson& document_;
  LocatedJson::Pointer pointer_;
  const json& object_;
};

GivenArgument read_argument(const Fields& fields, const fs::path& folder) {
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

Expectation read_expectation(const Fields& fields, const fs::path& folder) {
  constexpr int64_t kMaxUlps = int64_t{1} << 53;
  fields.allow_only({"name", "file", "rtol", "atol", "ulp", "dont_care", "actual", "shape"});
  Expectation result{fields.text("name"), fields.locate("file"), folder / fields.text("file")};
  result.tolerance = {fields.tolerance("rtol"), fields.tolerance("atol")};
  if (fields.has("ulp")) result.tolerance.ulp = fields.integer("ulp", 0, kMaxUlps);
  if (fields.has("dont_care")) result.dont_care = folder / fields.text("dont_care");
  if (fields.has("actual")) result.actual = fields.text("actual");
  if (!fields.has("shape")) return result;
  const json& shape = fields.at("shape");
  const auto is_extent = [](const json& n) { return n.is_number_integer() && n > 0 && n <= sim::Buffer::kMaxBytes; };
  if (!shape.is_array() || !std::all_of(shape.begin(), shape.end(), is_extent))
    throw fields.wrong("shape", "a list of whole numbers above zero");
  result.shape = shape.get<std::vector<int64_t>>();
  return result;
}

std::vector<std::string> read_texts(const Fields& fields, const std::string& key) {
  if (!fields.has(key)) return {};
  const json list = fields.at(key).is_array() ? fields.at(key) : json::array({fields.at(key)});
  if (!std::all_of(list.begin(), list.end(),
                   [](const json& name) { return name.is_string() && !name.get<std::string>().empty(); }))
    throw fields.wrong(key, "a name or a list of names");
  return list;
}

}  // namespace

std::optional<sim::SyncMode> parse_sync_mode(std::string_view name) {
  if (name == "auto") return sim::SyncMode::Auto;
  return name == "as-written" ? std::optional(sim::SyncMode::AsWritten) : std::nullopt;
}

Case load_case(const std::string& path) {
  const LocatedJson document(read_text(path, {path}), path);
  const Fields fields(document, LocatedJson::Pointer());
  if (fields.at("schema") != kCaseSchema) throw fields.wrong("schema", "1, the only one that this release reads");
  fields.allow_only({"schema", "kernel", "entry", "arch", "kind", "block_dim", "ranks", "sync", "args", "expect",
                     "include_dirs", "defines", "std"});

  const fs::path folder = fs::path(path).parent_path();
  Case result{folder / fields.text("kernel"), fields.locate("kernel"), read_texts(fields, "entry")};
  result.arch = fields.choice("arch", isa::parse_arch, "a3 or a5");
  result.sync = fields.choice("sync", parse_sync_mode, "as-written or auto");
  result.kind = fields.choice("kind", isa::from_name<KernelKind>, "vector, cube or mixed");
  if (fields.has("block_dim")) result.block_dim = static_cast<int>(fields.integer("block_dim", 1, kMaxBlocks));
  if (fields.has("ranks")) result.ranks = static_cast<int>(fields.integer("ranks", 1, kMaxRanks));
  for (const std::string& dir : read_texts(fields, "include_dirs"))
    result.compiler_flags.push_back(fmt::format("-I{}", (folder / dir).string()));
  for (const std::string& macro : read_texts(fields, "defines"))
    result.compiler_flags.push_back(fmt::format("-D{}", macro));
  if (fields.has("std")) result.compiler_flags.push_back(fmt::format("-std={}", fields.text("std")));
  for (const Fields& argument : fields.objects("args")) result.arguments.push_back(read_argument(argument, folder));
  for (const Fields& expected : fields.objects("expect"))
    result.expectations.push_back(read_expectation(expected, folder));
  return result;
}

std::vector<std::string> compiler_flags_of(const Case& launch, const Request& request) {
  std::vector<std::string> flags = launch.compiler_flags;
  std::ranges::copy(request.compiler_flags, std::back_inserter(flags));
  return flags;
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
