#include "sim/core/pitches.hpp"

#include <algorithm>

namespace ptosim::sim {
namespace {

std::string_view remedy(isa::Space space, const isa::Instruction& instruction) {
  if (space == isa::Space::Acc)
    return "a product lays out its own M rows, so make the accumulator compact, with M valid rows, or give it M rows, "
           "rounded up to 16";
  if (!instruction.on_a3())
    return "a product takes its own M and N, so make the tile compact, or give it those sizes, rounded up to 16";
  if (space == isa::Space::Left && instruction.dtype(instruction.op->leading_source()) == isa::DType::F32)
    return "a product takes its own K, rounded up to 8, or to 16 after SetKAligned(true); make the tile compact, and "
           "call SetKAligned(true) if its load transposes";
  return "a product takes its own K and N, so make the tile compact, or give it those sizes, rounded up to a fractal";
}

}  // namespace

void Pitches::check(const isa::Instruction& instruction, const isa::FractalPitch& pitch, const OpInstance& origin) {
  const isa::Tile& tile = instruction.tile(pitch.operand);
  const isa::Role role = instruction.op->operands[pitch.operand].role;
  const auto known = std::ranges::find_if(
      written_, [&](const Written& each) { return each.space == tile.space && each.address == tile.address; });
  // Tiles of different types may take the same bytes in another shape on purpose.
  if (known != written_.end() && role != isa::Role::Write && known->pitch.declared == pitch.declared &&
      known->pitch.used != pitch.used && pitch.matters && known->pitch.matters)
    report(*known, instruction, pitch, origin);
  if (!writes(role)) return;
  const Written now{tile.space, tile.address, pitch, origin.site};
  known != written_.end() ? void(*known = now) : written_.push_back(now);
}

void Pitches::report(const Written& written, const isa::Instruction& instruction, const isa::FractalPitch& pitch,
                     const OpInstance& origin) {
  const bool by_columns =
      written.space == isa::Space::Acc || (written.space == isa::Space::Left && !instruction.on_a3());
  Finding finding =
      Finding::at(*origin.site, FindingKind::LayoutMismatch,
                  fmt::format("{} takes the {} of fractals of {} to be {} bytes apart in {}, but they lie {} apart, so "
                              "a board gives wrong values{}",
                              origin.site->op, by_columns ? "columns" : "rows", instruction.name(pitch.operand),
                              pitch.used, memory_name(written.space), written.pitch.used, origin.in_iteration()));
  finding.arguments |= written.site->arguments;
  finding.locations.push_back(written.site->location);
  finding.notes.push_back({written.site->location, fmt::format("this {} laid them out", written.site->op)});
  finding.notes.push_back({origin.location(), fmt::format("fix: {}", remedy(written.space, instruction))});
  core_.report(std::move(finding));
}

}  // namespace ptosim::sim
