#include "traces/findings/json_report.hpp"

#include <fmt/format.h>

#include "isa/library/version.hpp"
#include "traces/findings/fingerprint.hpp"
#include "traces/findings/flood.hpp"
#include "traces/timing/verdict_report.hpp"

namespace ptosim::traces {
namespace {

using traces::json_of;

/// Returns a location, with its column in code points too if that differs. SARIF counts columns that way, and may be
/// made from a saved result where the sources are missing.
Json json_of(const sim::Location& location, const Sources& sources) {
  Json result = json_of(location);
  if (const int column = sources.code_point_column(location); column != location.column)
    result["code_point_column"] = column;
  return result;
}

Json json_of(const sim::Finding& finding, const Sources& sources) {
  Json result{{"kind", isa::name_of(finding.kind)},
              {"severity", isa::name_of(finding.severity)},
              {"message", finding.message},
              {"locations", Json::array()},
              {"notes", Json::array()},
              {"count", finding.count},
              {"fingerprint", fingerprint_of(finding, sources)}};
  for (const sim::Location& location : finding.locations) result["locations"].push_back(json_of(location, sources));
  for (const sim::Note& note : finding.notes) {
    result["notes"].push_back({{"message", note.text}, {"location", json_of(note.location)}});
  }
  if (finding.saved_cycles) result["saved_cycles"] = *finding.saved_cycles;
  return result;
}

/// For each kind and severity, the count of the findings that are not listed, and what a baseline needs of each.
Json omitted_json(const Listing& listing, const Sources& sources) {
  std::map<std::tuple<sim::Severity, sim::FindingKind, std::string_view>, std::vector<std::string>> groups;
  const auto add = [&](const sim::Finding& finding, std::string_view by) {
    std::string& key = groups[{finding.severity, finding.kind, by}].emplace_back(fingerprint_of(finding, sources));
    for (const sim::Location& location : finding.locations) key += fmt::format(" {}", location.line);
  };
  for (const sim::Finding* finding : listing.omitted) add(*finding, "");
  for (const Accepted* each : listing.omitted_accepted) add(each->finding, isa::name_of(each->acceptance.by));
  Json result = Json::array();
  for (const auto& [group, keys] : groups) {
    const auto& [severity, kind, by] = group;
    Json& entry = result.emplace_back(
        Json{{"kind", isa::name_of(kind)}, {"severity", isa::name_of(severity)}, {"count", keys.size()}});
    if (!by.empty()) entry["by"] = by;
    entry["keys"] = keys;
  }
  return result;
}

Json json_of(const Assumption& assumption) { return {{"name", assumption.name}, {"value", assumption.value}}; }

Json json_of(const sim::Unreached& code) { return {{"message", code.what}, {"location", json_of(code.location)}}; }

Json json_of(const Repair& repair) {
  return {{"op", repair.op}, {"side", repair.after ? "after" : "before"}, {"location", json_of(repair.location)}};
}

Json json_of(const Divergence& divergence) {
  return {{"name", divergence.name}, {"elements", divergence.elements}, {"first_index", divergence.first_index}};
}

Json json_of(const Tolerance& tolerance) {
  return {{"rtol", tolerance.rtol}, {"atol", tolerance.atol}, {"ulp", tolerance.ulp}};
}

Json json_of(const Comparison::Culprit& culprit, const Sources& sources) {
  return {{"location", culprit.location ? json_of(*culprit.location, sources) : Json()},
          {"op", culprit.location ? Json(culprit.op) : Json()},
          {"elements", culprit.elements},
          {"pattern", culprit.pattern}};
}

Json json_of(const Comparison& comparison, const Sources& sources) {
  Json result{{"name", comparison.name},
              {"file", comparison.file},
              {"dtype", name_of(comparison.dtype)},
              {"tolerance", json_of(comparison.tolerance)},
              {"count", comparison.count},
              {"dont_care", comparison.dont_care},
              {"mismatches", comparison.mismatches}};
  if (comparison.wrong_size_bytes) {
    result["size_mismatch"] = {{"actual_bytes", *comparison.wrong_size_bytes},
                               {"expected_bytes", comparison.count * size_of(comparison.dtype)}};
  }
  if (const auto& shapes = comparison.wrong_shape)
    result["shape_mismatch"] = {{"actual", shapes->actual}, {"expected", shapes->expected}};
  if (const auto& worst = comparison.worst) {
    result["worst"] = {{"index", worst->index},
                       {"coordinates", worst->coordinates.empty() ? Json() : Json(worst->coordinates)},
                       {"actual", worst->actual},
                       {"expected", worst->expected},
                       {"ulp", worst->ulps ? Json(*worst->ulps) : Json()}};
  }
  for (const Comparison::Culprit& culprit : comparison.culprits) result["stores"].push_back(json_of(culprit, sources));
  return result;
}

Json json_of(const Golden& golden) {
  return {{"name", golden.name},     {"dtype", name_of(golden.dtype)}, {"count", golden.count},
          {"stored", golden.stored}, {"dont_care", golden.dont_care},  {"tolerance", json_of(golden.tolerance)},
          {"reason", golden.reason}};
}

Json json_of(const Dump& dump) {
  return {{"file", dump.file}, {"message", dump.what}, {"location", json_of(dump.location)}};
}

template <typename Range>
Json array_of(const Range& items) {
  Json result = Json::array();
  for (const auto& item : items) result.push_back(json_of(item));
  return result;
}

}  // namespace

Json kernel_json(const Report& report, const Listing& listing) {
  Json result{{"file", report.file},
              {"entry", report.entry},
              {"arch", report.arch ? Json(name_of(*report.arch)) : Json()},
              {"status", isa::name_of(report.status())}};
  if (const std::optional<Part>& part = report.part)
    result["part"] = {{"number", part->number}, {"line", part->line}, {"name", part->name}};
  if (const std::optional<Library>& library = report.library) {
    result["library"] = library->folder.empty() ? Json{{"kind", "built-in"}, {"commit", isa::library::kModelledCommit}}
                                                : Json{{"kind", "folder"}, {"folder", library->folder}};
  }
  if (report.continues_file) result["continues_file"] = true;
  if (report.instructions) {
    result["block_dim"] = report.block_dim;
    result["sync"] = report.auto_sync ? "auto" : "as-written";
    result["ranks"] = report.ranks;
    if (report.threads) result["threads"] = *report.threads;
    result["strict"] = report.strict;
    result["schedule"] = isa::name_of(report.schedule);
    result["instructions"] = *report.instructions;
  }
  if (report.timing() != nullptr) result.update(verdict_json(report));
  result["severity_rules"] = kSeverityRules;
  result["findings"] = Json::array();
  for (const sim::Finding* finding : listing.findings) result["findings"].push_back(json_of(*finding, report.sources));
  for (const Accepted* each : listing.accepted) {
    Json& entry = result["accepted"].emplace_back(json_of(each->finding, report.sources));
    entry.update({{"by", isa::name_of(each->acceptance.by)}, {"reason", each->acceptance.reason}});
  }
  if (Json omitted = omitted_json(listing, report.sources); !omitted.empty()) result["omitted"] = std::move(omitted);
  result["assumed"] = array_of(report.assumptions);
  result["given"] = array_of(report.given);
  for (const OtherPath& path : report.other_paths)
    result["other_paths"].push_back({{"assumed", array_of(path.arguments)}, {"instructions", path.instructions}});
  if (report.unreached) result["unreached"] = array_of(*report.unreached);
  if (report.divergences) result["differs_from_eager"] = array_of(*report.divergences);
  if (report.repairs) result["repairs"] = array_of(*report.repairs);
  if (report.redundant_cycles) result["redundant_cycles"] = *report.redundant_cycles;
  result["notes"] = report.notes;
  result["printed"] = report.printed;
  result["comparisons"] = Json::array();
  for (const Comparison& each : report.comparisons) result["comparisons"].push_back(json_of(each, report.sources));
  if (report.goldens) result["outputs"] = array_of(*report.goldens);
  if (report.dumps) result["dumps"] = array_of(*report.dumps);
  result["written"] = report.written_files;
  return result;
}

std::string json_of(const Report& report) { return to_text(kernel_json(report, {report, kMaxSaved})); }

void write_json(std::ostream& out, std::span<const std::string> kernels, const std::optional<Shard>& shard) {
  Json result{{"schema", 1}};
  if (shard) {
    result["shard"] = {
        {"index", shard->index}, {"count", shard->count}, {"kernels", shard->kernels}, {"corpus", shard->corpus}};
  }
  Json& list = result["kernels"] = Json::array();
  for (const std::string& kernel : kernels) list.push_back(Json::parse(kernel));
  out << to_text(result, 2) << '\n';
}

}  // namespace ptosim::traces
