#include "sim/check/tile_bounds.hpp"

#include "isa/library/rows/table.hpp"
#include "isa/operation.hpp"

namespace ptosim::sim {
namespace {

using isa::Fault;

/// The footprint of a valid region beyond this could take more parts than isa::resolve allows.
constexpr int64_t kMaxValidBytes = 16 << 20;

/// Whether a tile that does not fit its memory at least starts in it, so that ops may still touch only bytes inside.
bool starts_inside(const isa::Tile& tile, const Hardware& hardware) {
  const bool is_modest = tile.valid_rows <= tile.rows && tile.valid_cols <= tile.cols &&
                         std::max<int64_t>(tile.valid_rows, 0) * std::max<int64_t>(tile.valid_cols, 0) <=
                             kMaxValidBytes / size_of(tile.dtype);
  return is_modest && !tile.auto_placed && tile.address >= 0 &&
         tile.address < hardware.capacities[index_of(tile.space)];
}

/// Calls `report(fault, severity)` for each way in which the tile is out of place.
template <typename Report>
void check_tile(const isa::Tile& tile, const Hardware& hardware, bool needs_alignment, Report report) {
  try {
    isa::verify_placement(tile, hardware.capacities, false);
  } catch (const Fault& fault) {
    if (fault.kind() == Fault::Kind::Invalid) throw;
    if (!starts_inside(tile, hardware)) return report(fault, Severity::Error);
    report(Fault(fault.kind(),
                 fmt::format("{}; that is harmless as long as no op touches the bytes past the end", fault.what())),
           Severity::Warning);
  }
  try {
    if (needs_alignment) isa::verify_alignment(tile);
  } catch (const Fault& fault) {
    report(fault, Severity::Error);
  }
}

Finding finding_of(const Fault& fault, Severity severity, const OpInstance& origin) {
  Finding finding = Finding::at(origin, fault);
  finding.severity = severity;
  if (severity != Severity::Error) finding.arguments = 0;
  return finding;
}

/// Adds a finding at the definition of an operand's tile, so that one bad address is one finding however many ops use
/// it.
Finding& add_for_operand(Finding finding, const SourceOp& site, std::size_t operand, FindingLog& findings) {
  if (operand < site.operands.size() && !site.operands[operand].name.empty())
    finding.locations = {site.operands[operand].defined_at};
  Finding& kept = findings.add(std::move(finding), 0);
  if (kept.locations.size() == 1 && kept.locations.front() != site.location) {
    kept.locations.push_back(site.location);
    kept.notes.push_back({site.location, fmt::format("{} is the first to use it", site.op)});
  }
  return kept;
}

/// Whether an operand is a tmp beyond its memory, of which the library touches nothing.
bool is_unused_scratch(const isa::Instruction& instruction, std::size_t i, const Hardware& hardware) {
  const isa::Tile& tile = instruction.tile(i);
  if (!instruction.in_library() || instruction.name(i) != "tmp" || tile.auto_placed ||
      tile.address + tile.size_bytes() <= hardware.capacities[index_of(tile.space)])
    return false;
  return std::ranges::none_of(isa::library::resolve(instruction).accesses,
                              [&](const isa::Access& access) { return access.operand == i && !access.ranges.empty(); });
}

bool reaches_reserved_bytes(const isa::Tile& tile, const Hardware& hardware) {
  return hardware.reserved_ub_bytes > 0 && tile.space == isa::Space::Vec && !tile.auto_placed &&
         tile.address > hardware.capacities[index_of(tile.space)] - hardware.reserved_ub_bytes - tile.span_bytes();
}

/// Checks the bytes that an instruction really touches, when one of its tiles reaches past those that a kernel may use.
/// Returns whether the instruction can run.
bool check_touched_bytes(const isa::Instruction& instruction, const Hardware& hardware, const OpInstance& origin,
                         FindingLog& findings) {
  for (const isa::Access& access : isa::library::resolve(instruction).accesses) {
    const auto* tile = std::get_if<isa::Tile>(&instruction.operands[access.operand]);
    if (tile == nullptr || tile->auto_placed || access.ranges.empty()) continue;
    const int64_t capacity = hardware.capacities[index_of(access.space)];
    const int64_t end = hull_of(access.ranges).end;
    // Memories::admit checks the bytes that indices select.
    if (end > capacity && !access.indexed) {
      const Fault fault = misfit(*tile, capacity);
      Finding& kept =
          add_for_operand(finding_of(fault, Severity::Error, origin), *origin.site, access.operand, findings);
      if (kept.notes.empty())
        kept.notes.push_back(
            {origin.location(), fmt::format("this {} touches it up to byte {}", origin.site->op, end)});
      return false;
    }
    const int64_t usable = capacity - hardware.reserved_ub_bytes;
    if (access.space != isa::Space::Vec || end <= usable || end > capacity) continue;
    const Fault fault = isa::out_of_bounds(
        "the tile at address {} reaches the last {} KiB of UB, which the vendor reserves; a kernel may use {} KiB",
        tile->address, hardware.reserved_ub_bytes >> 10, std::max<int64_t>(usable, 0) >> 10);
    add_for_operand(finding_of(fault, Severity::Warning, origin), *origin.site, access.operand, findings);
  }
  return true;
}

}  // namespace

void check_address(const isa::Tile& tile, const Hardware& hardware, const OpInstance& origin, FindingLog& findings) {
  try {
    check_tile(tile, hardware, !tile.is_subview(),
               [&](const Fault& fault, Severity severity) { findings.add(finding_of(fault, severity, origin)); });
  } catch (const Fault& fault) {
    findings.add(Finding::at(origin, fault));
  }
}

std::optional<Fault::Kind> check_tiles(const isa::Instruction& instruction, const Hardware& hardware,
                                       const OpInstance& origin, FindingLog& findings) {
  std::optional<Fault::Kind> worst;
  bool reaches_the_end = false;
  for (std::size_t i = 0; i < instruction.operands.size() && worst != Fault::Kind::OutOfBounds; ++i) {
    const auto* tile = std::get_if<isa::Tile>(&instruction.operands[i]);
    if (tile == nullptr || is_unused_scratch(instruction, i, hardware)) continue;
    check_tile(*tile, hardware, instruction.op->cost != isa::CostClass::Scalar,
               [&](const Fault& fault, Severity severity) {
                 add_for_operand(finding_of(fault, severity, origin), *origin.site, i, findings);
                 if (severity == Severity::Error) worst = fault.kind();
                 reaches_the_end = reaches_the_end || severity == Severity::Warning;
               });
    reaches_the_end = reaches_the_end || reaches_reserved_bytes(*tile, hardware);
  }
  if (worst == Fault::Kind::OutOfBounds || !reaches_the_end) return worst;
  return check_touched_bytes(instruction, hardware, origin, findings) ? worst : Fault::Kind::OutOfBounds;
}

}  // namespace ptosim::sim
