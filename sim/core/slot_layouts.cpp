#include "sim/core/slot_layouts.hpp"

namespace ptosim::sim {
namespace {

/// A kernel has few types of tile, so its first transfers show them all.
constexpr int64_t kComparedTransfers = 256;

/// Whether only one of two tiles has fractals, and that changes the order of the elements. Two layouts of the same kind
/// are a way to transpose.
bool is_scrambled(const isa::Tile& a, const isa::Tile& b) {
  if ((a.boxing == isa::Boxing::None) == (b.boxing == isa::Boxing::None)) return false;
  const isa::Tile& plain = a.boxing == isa::Boxing::None ? a : b;
  return (plain.order == isa::Order::RowMajor ? plain.cols : plain.rows) * size_of(plain.dtype) > isa::kBlockBytes;
}

}  // namespace

void SlotLayouts::note(CoreContext& core, const Key& key, bool is_push, const isa::Tile& tile,
                       const OpInstance& origin) {
  if (std::get<2>(key) >= kComparedTransfers) return;
  std::array<End, 2>& ends = transfers_[key];
  ends[is_push ? 1 : 0] = {origin.site, tile};
  const auto& [pop, push] = ends;
  if (pop.site == nullptr || push.site == nullptr || !is_scrambled(push.tile, pop.tile)) return;
  Finding finding = Finding::at(
      *push.site, FindingKind::LayoutMismatch,
      fmt::format("{} leaves the tile in the slot as {}, but it is popped as {}, so a board gives wrong values",
                  push.site->op, name_of(push.tile.layout()), name_of(pop.tile.layout())));
  finding.arguments = 0;
  finding.locations.push_back(pop.site->location);
  finding.notes.push_back({pop.site->location, fmt::format("this {} takes the bytes as they are", pop.site->op)});
  finding.notes.push_back(
      {push.site->location, std::get<1>(key) ? "fix: pop a tile of the layout that is pushed"
                                             : "fix: move the tile into one of the popped layout, and push that"});
  core.report(std::move(finding));
}

}  // namespace ptosim::sim
