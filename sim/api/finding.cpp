#include "sim/api/finding.hpp"

namespace ptosim::sim {

std::string hex_range(int64_t begin, int64_t end) { return fmt::format("[{:#06x}, {:#06x})", begin, end); }

std::optional<Note> library_note(const SourceOp& site) {
  if (!site.in_library) return std::nullopt;
  const auto& [instruction, location] = *site.in_library;
  return Note{location, !site.is_step_of_tile_op() ? fmt::format("the library has that {} here", instruction)
                                                   : fmt::format("inside {}, that is this {}", site.op, instruction)};
}

Finding Finding::at(const SourceOp& site, FindingKind kind, std::string message) {
  Finding finding{.kind = kind, .message = std::move(message), .locations = {site.location}};
  finding.arguments = site.arguments;
  if (site.generator) finding.notes.push_back({*site.generator, "generated from here"});
  if (std::optional<Note> note = library_note(site)) finding.notes.push_back(std::move(*note));
  return finding;
}

Finding Finding::at(const OpInstance& origin, const isa::Fault& fault) {
  FindingKind kind = FindingKind::InvalidIr;
  if (fault.kind() == isa::Fault::Kind::OutOfBounds) kind = FindingKind::OutOfBounds;
  if (fault.kind() == isa::Fault::Kind::Misaligned) kind = FindingKind::Misaligned;
  if (fault.kind() == isa::Fault::Kind::FieldOverflow) kind = FindingKind::FieldOverflow;
  if (fault.kind() == isa::Fault::Kind::Precondition) kind = FindingKind::Precondition;
  if (fault.kind() >= isa::Fault::Kind::OperandOverlap) kind = FindingKind::OperandOverlap;
  Finding finding =
      at(*origin.site, kind, fmt::format("{}: {}{}", origin.site->op, fault.what(), origin.in_iteration()));
  if (fault.lies_in_form()) finding.arguments = 0;
  return finding;
}

Finding& FindingLog::add(Finding finding, int64_t repeats) {
  const auto [entry, is_new] = findings_.try_emplace({finding.locations, finding.kind});
  Finding& kept = entry->second;
  if (is_new) return kept = std::move(finding);
  if (finding.severity < kept.severity) {
    // The caller may have added locations to the one that was kept.
    finding.locations = std::move(kept.locations);
    return kept = std::move(finding);
  }
  if (finding.severity == kept.severity) kept.count += repeats;
  return kept;
}

bool FindingLog::has(const Finding& finding) const {
  const auto known = findings_.find({finding.locations, finding.kind});
  return known != findings_.end() && known->second.severity <= finding.severity;
}

std::vector<Finding> FindingLog::sorted() const {
  std::vector<Finding> result;
  result.reserve(findings_.size());
  for (const auto& entry : findings_) result.push_back(entry.second);
  return result;
}

}  // namespace ptosim::sim
