#include "sim/core/library_checks.hpp"

namespace ptosim::sim {
namespace {

Finding finding_of(const isa::Breach& breach, const OpInstance& origin) {
  const isa::Precondition& precondition = *breach.precondition;
  Finding finding = Finding::at(origin, isa::Fault(precondition.kind, breach.effect));
  if (precondition.is_warning) finding.severity = Severity::Warning;
  finding.notes.push_back({origin.location(), fmt::format("the precondition: {}", precondition.text)});
  finding.notes.push_back({origin.location(), fmt::format("fix: {}", precondition.remedy)});
  return finding;
}

}  // namespace

void LibraryChecks::check(const isa::Instruction& instruction, const isa::Operation& operation,
                          const OpInstance& origin) {
  const isa::LibraryEffects* effects = operation.library.get();
  if (modes_.is_any_changed()) modes_.check_tile_op(operation, origin);
  if (overruns_.has_strays() || (effects != nullptr && !effects->overruns.empty()))
    overruns_.check_tile_op(instruction, operation, origin);

  if (effects == nullptr) return;
  for (const isa::Breach& breach : effects->breaches) core_.report(finding_of(breach, origin));
  if (effects->mask && (modes_.is_any_changed() || !effects->mask->leaves_defaults()))
    modes_.leave(*effects->mask, origin);
  for (const isa::FractalPitch& pitch : effects->pitches) pitches_.check(instruction, pitch, origin);
}

}  // namespace ptosim::sim
