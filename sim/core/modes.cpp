#include "sim/core/modes.hpp"

#include <algorithm>

namespace ptosim::sim {
namespace {

using isa::machine::Mode;

constexpr std::array kModes{Mode::MaskMode, Mode::Mask, Mode::Atomic};
constexpr int64_t kAllLanes = 128;

std::string_view remedy(Mode mode) {
  if (mode == Mode::Atomic) return "set_atomic_none()";
  return mode == Mode::Mask ? "set_vector_mask(-1, -1)" : "set_mask_norm() and set_vector_mask(-1, -1)";
}

}  // namespace

void Modes::note_setter(isa::EnumSet<Mode> modes, const OpInstance& origin, int64_t tile_op) {
  is_any_changed_ = false;
  for (const Mode mode : kModes) {
    if (modes.contains(mode)) setters_[isa::index_of(mode)] = {origin, tile_op};
    is_any_changed_ = is_any_changed_ || is_changed(mode, kAllLanes);
  }
}

bool Modes::is_changed(Mode mode, int64_t lanes) const {
  if (mode == Mode::Atomic) return registers_.atomic_mode().has_value();
  return mode == Mode::MaskMode ? registers_.counts_lanes() : !registers_.vector_mask.is_full(lanes);
}

std::string Modes::describe(Mode mode) const {
  if (mode == Mode::MaskMode) return "the vector mask in counter mode";
  if (mode == Mode::Mask)
    return fmt::format("the vector mask at ({:#x}, {:#x})", registers_.vector_mask.high, registers_.vector_mask.low);
  const isa::AtomicMode atomic = registers_.atomic_mode().value_or(isa::AtomicMode());
  return fmt::format("the atomic mode at {} of {}", name_of(atomic.op), name_of(atomic.dtype));
}

void Modes::report_leak_into(const OpInstance& origin, Mode mode, Severity severity, std::string_view consequence) {
  const SourceOp& setter = *setters_[isa::index_of(mode)].origin.site;
  Finding finding = Finding::at(
      *origin.site, FindingKind::ModeLeak,
      fmt::format("{} starts with {}, {}{}", origin.site->op, describe(mode), consequence, origin.in_iteration()));
  finding.severity = severity;
  finding.arguments = 0;
  finding.locations.push_back(setter.location);
  finding.notes.push_back({setter.location, fmt::format("this {} left it so", setter.op)});
  finding.notes.push_back(
      {origin.location(), fmt::format("fix: before this {}, call {}", origin.site->op, remedy(mode))});
  core_.report(std::move(finding));
}

void Modes::check_instruction(const isa::machine::Decoded& decoded, isa::DType stored, const OpInstance& origin,
                              int64_t tile_op) {
  const std::optional<isa::AtomicMode> atomic = registers_.atomic_mode();
  // The library passes some pointers as integers of the same size.
  const bool fits_atomic_mode = atomic && size_of(atomic->dtype) == size_of(stored);
  for (const Mode mode : kModes) {
    const Setter& setter = setters_[isa::index_of(mode)];
    if (!decoded.modes.contains(mode) || setter.tile_op == tile_op || !is_changed(mode, decoded.lanes)) continue;
    // A kernel may turn the atomic mode on around a store of its own.
    if (mode == Mode::Atomic && setter.tile_op == 0 && fits_atomic_mode) continue;
    return report_leak_into(origin, mode, Severity::Error, "which the library does not expect");
  }
}

void Modes::check_tile_op(const isa::Operation& operation, const OpInstance& origin) {
  const auto is_plain_store = [](const isa::Access& access) {
    return access.space == isa::Space::Gm && access.role == isa::Role::Write;
  };
  if ((operation.accesses.empty() && !operation.library) || operation.pipe == isa::Pipe::S) return;
  if (is_changed(Mode::Atomic, 0) && std::ranges::any_of(operation.accesses, is_plain_store))
    return report_leak_into(origin, Mode::Atomic, Severity::Error, "which a board applies to its stores");
  if (operation.pipe != isa::Pipe::V || operation.arch != isa::Arch::A3) return;
  // An op whose steps are not known is taken to obey both.
  const bool is_known = operation.library && operation.library->mask;
  const isa::MaskUse use =
      is_known ? *operation.library->mask
               : isa::MaskUse{true, std::min(isa::kRepeatBytes / size_of(operation.unit.dtype), kAllLanes)};
  for (const Mode mode : {Mode::MaskMode, Mode::Mask}) {
    if (!(mode == Mode::Mask || use.obeys_mode) || !is_changed(mode, use.obeyed_lanes)) continue;
    return report_leak_into(origin, mode, is_known ? Severity::Error : Severity::Warning,
                            is_known ? "which the library does not expect" : "which the library may not expect");
  }
}

void Modes::leave(const isa::MaskUse& use, const OpInstance& origin) {
  isa::EnumSet<Mode> modes;
  if (use.leaves_counting) {
    registers_.control =
        (registers_.control & ~isa::kCtrlMaskCounts) | (*use.leaves_counting ? isa::kCtrlMaskCounts : 0);
    modes = {Mode::MaskMode};
  }
  if (use.leaves_mask) {
    registers_.vector_mask = *use.leaves_mask;
    modes = modes | isa::EnumSet{Mode::Mask};
  }
  note_setter(modes, origin, 0);
}

void Modes::check_exit() {
  for (const Mode mode : kModes) {
    const bool is_implied = mode == Mode::Mask && registers_.counts_lanes();
    const bool has_no_effect = mode != Mode::Atomic && core_.kind() == isa::CoreKind::Cube;
    if (!is_changed(mode, kAllLanes) || is_implied || has_no_effect) continue;
    const SourceOp& setter = *setters_[isa::index_of(mode)].origin.site;
    Finding finding = Finding::at(
        setter, FindingKind::ModeLeak,
        fmt::format("{} leaves {} to the end of the kernel, and the next kernel on this core starts with that",
                    setter.op, describe(mode)));
    finding.severity = Severity::Warning;
    finding.arguments = 0;
    finding.notes.push_back({setter.location, fmt::format("fix: before the kernel returns, call {}", remedy(mode))});
    core_.report(std::move(finding));
  }
}

}  // namespace ptosim::sim
