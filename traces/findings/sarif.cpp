#include "traces/findings/sarif.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <map>

#include "traces/findings/flood.hpp"

namespace ptosim::traces {
namespace {

namespace fs = std::filesystem;
using Problem = Summary::Problem;

// GitHub's code scanning keeps 5000 results of a run and 100 locations of a result, and refuses a file over 10 MB.
constexpr std::size_t kMaxResults = 5000;
constexpr std::size_t kMaxRelatedLocations = 99;
constexpr std::size_t kMaxBytesOfResults = 9'900'000;
// One result must not take the room of all the others.
constexpr std::size_t kMaxBytesOfMessage = 20'000;

std::string meaning_of(const std::string& kind) {
  const std::optional<sim::FindingKind> known = isa::from_name<sim::FindingKind>(kind);
  if (!known) return kind == kMismatchKind ? "An output differs from its golden" : kind;
  switch (*known) {
    using enum sim::FindingKind;
    case Race: return "Nothing orders two accesses to the same bytes";
    case Deadlock: return "A wait that nothing can end";
    case FlagLeak: return "A flag is set and never waited for";
    case FlagOverflow: return "A flag is set again before its wait";
    case WrongCore: return "The core lacks a pipe, a memory or a mode";
    case OutOfBounds: return "An access leaves its tile, view, buffer or memory";
    case Misaligned: return "An address is not aligned";
    case Trap: return "The kernel traps or crashes";
    case InvalidIr: return "The kernel is not valid";
    case InvalidInput: return "The kernel cannot be run with this input, or within the limits";
    case UninitializedRead: return "A read of bytes that nothing has written";
    case StaleCache: return "A scalar access may see, hide or restore old bytes";
    case RedundantSync: return "A flag or barrier orders nothing";
    case WeakGolden: return "An output would make a poor test";
    case TooSlow: return "The kernel takes more cycles than it may";
    case BarrierOverflow: return "A counted barrier gets more than its phase expects";
    case BarrierMisuse: return "A barrier between threads is used in a way that is undefined";
    case UnfinishedWork: return "An entry returns to its runtime with work in flight or a cache line unflushed";
    case TooManyBlocks: return "A mixed kernel has more blocks than the chip has cores";
    case FieldOverflow: return "A size or a stride does not fit the field of its instruction";
    case OperandOverlap: return "The operands of an op overlap in a way that spoils its result";
    case TileOverrun: return "The library writes outside the tiles of an op";
    case ModeLeak: return "A vector mask or an atomic mode leaks into a tile op or out of the kernel";
    case LibraryAssertion: return "An assertion of the library fails";
    case Precondition: return "A board would not give what the op is defined to give";
    case LayoutMismatch: return "A tile is read in another layout than it was written in";
    case RuntimeMisuse: return "The host makes a call that the runtime refuses";
  }
  return kind;
}

/// Returns a SARIF message with the text escaped. SARIF would read {0} as a placeholder, and [text](target) as a link.
Json message_of(std::string text) {
  for (const auto& [plain, escaped] : {std::pair{"{", "{{"}, {"}", "}}"}, {"](", "\\]\\("}})
    boost::replace_all(text, plain, escaped);
  return {{"text", text}};
}

std::string uri_of(const std::string& file, const fs::path& root) {
  fs::path path = fs::path(file).lexically_normal();
  if (const fs::path inside = path.lexically_relative(root); path.is_absolute() && *inside.begin() != "..")
    path = inside;
  std::string uri = path.is_absolute() ? "file://" : "";
  for (const unsigned char c : path.string()) {
    const bool is_plain = (c < 0x80 && std::isalnum(c) != 0) || std::string_view("/-._~").find(c) != std::string::npos;
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return uri;
}

Json place_of(const Problem& problem, std::size_t position, const fs::path& root) {
  const sim::Location& location = problem.locations[position];
  const auto other = problem.code_point_columns.find(location);
  const int column = other != problem.code_point_columns.end() ? other->second : location.column;
  Json physical{{"artifactLocation", {{"uri", uri_of(location.file, root)}}}};
  if (location.line > 0) physical["region"]["startLine"] = location.line;
  if (location.line > 0 && column > 0) physical["region"]["startColumn"] = column;
  return {{"physicalLocation", physical}};
}

Json result_of(const Problem& problem, const Summary& kernel, const fs::path& root) {
  std::vector<sim::Note> notes = problem.notes;
  Json related = Json::array();
  for (std::size_t i = 0; problem.locations.size() > 1 && i < std::min(problem.locations.size(), kMaxRelatedLocations);
       ++i) {
    related.push_back(place_of(problem, i, root));
    related.back()["id"] = i + 1;
    const auto note = std::ranges::find(notes, problem.locations[i], &sim::Note::location);
    if (note == notes.end()) continue;
    related.back()["message"] = message_of(note->text);
    notes.erase(note);
  }
  std::string text = problem.message;
  for (const sim::Note& note : notes) text += fmt::format("\n{}: {}", note.location.to_string(), note.text);
  if (text.size() > kMaxBytesOfMessage) text = text.substr(0, kMaxBytesOfMessage) + "...";

  Json result{{"ruleId", problem.kind},
              {"level", isa::name_of(problem.severity)},
              {"message", message_of(text)},
              {"locations", Json::array({place_of(problem, 0, root)})},
              {"occurrenceCount", std::max<int64_t>(problem.count, 1)},
              {"suppressions", Json::array()},
              {"properties", {{"kernel", kernel.file}, {"entry", kernel.entry}}}};
  if (!kernel.arch.empty()) result["properties"]["arch"] = kernel.arch;
  if (!related.empty()) result["relatedLocations"] = related;
  if (!problem.fingerprint.empty()) result["partialFingerprints"]["ptosim/v1"] = problem.fingerprint;
  return result;
}

/// Returns the size of a result in the file, including its indent.
std::size_t bytes_of(const Json& result) {
  constexpr std::size_t kIndent = 8;
  const std::string text = to_text(result, 2);
  return text.size() + (std::ranges::count(text, '\n') + 2) * kIndent;
}

/// The results of a SARIF run: the most severe findings that fit GitHub's limits, in their original order.
struct Results {
  Results(std::span<const Summary> kernels, const fs::path& root) {
    std::vector<const Problem*> problems;
    std::vector<Weight> weights;
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      for (const Problem& problem : kernels[i].problems) {
        accepted += problem.acceptance ? 1 : 0;
        if (problem.acceptance) continue;
        problems.push_back(&problem);
        weights.push_back({problem.severity, problem.kind, i});
      }
      for (const Problem& problem : kernels[i].omitted) {
        accepted += problem.acceptance ? 1 : 0;
        if (!problem.acceptance) omissions.add(problem.severity);
      }
    }
    std::map<std::size_t, Json> chosen;
    std::size_t bytes = 0;
    for (const std::size_t i : by_severity(weights)) {
      if (chosen.size() < kMaxResults && bytes <= kMaxBytesOfResults) {
        Json result = result_of(*problems[i], kernels[weights[i].kernel], root);
        bytes += bytes_of(result);
        if (bytes <= kMaxBytesOfResults) chosen.emplace(i, std::move(result));
      }
      if (!chosen.contains(i)) omissions.add(problems[i]->severity);
    }
    for (auto& entry : chosen) list.push_back(std::move(entry.second));
  }

  Json list = Json::array();
  Omissions omissions;
  int64_t accepted = 0;
};

}  // namespace

void write_sarif(std::ostream& out, std::span<const Summary> kernels, std::string_view version,
                 const std::string& root) {
  const Results results(kernels, root);
  std::map<std::string, std::string> meanings;
  for (const Json& result : results.list) meanings[result["ruleId"]] = meaning_of(result["ruleId"]);
  Json rules = Json::array();
  for (const auto& [kind, meaning] : meanings)
    rules.push_back({{"id", kind}, {"shortDescription", message_of(meaning)}});
  Json invocation{{"executionSuccessful", std::ranges::count(kernels, Status::Error, &Summary::status) == 0}};
  if (results.omissions.count() > 0) {
    invocation["toolExecutionNotifications"] =
        Json::array({{{"level", "warning"}, {"message", message_of(results.omissions.to_string())}}});
  }
  const Json run{{"tool", {{"driver", {{"name", "ptosim"}, {"version", version}, {"rules", rules}}}}},
                 {"invocations", Json::array({invocation})},
                 {"columnKind", "unicodeCodePoints"},
                 {"properties", {{"accepted", results.accepted}, {"omitted", results.omissions.count()}}},
                 {"results", results.list}};
  const Json log{
      {"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
      {"version", "2.1.0"},
      {"runs", Json::array({run})}};
  out << to_text(log, 2) << '\n';
}

}  // namespace ptosim::traces
