#include "frontends/driver/inspect/dumps.hpp"

#include <algorithm>
#include <sstream>

#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/npy.hpp"

namespace ptosim::driver {
namespace {

/// Returns the tiles that an op writes or, for a store or a print, the tile that it reads.
std::vector<const isa::Access*> tiles_of(const sim::ProbedOp& effect) {
  const auto is_no_tile = [&](const isa::Access* access) {
    return access->space == isa::Space::Gm || effect.memory(*access) == sim::cells_of_threads(*effect.event.core);
  };
  std::vector<const isa::Access*> tiles = effect.results();
  std::erase_if(tiles, is_no_tile);
  if (!tiles.empty()) return tiles;
  tiles = effect.sources();
  std::erase_if(tiles, is_no_tile);
  return tiles.empty() ? tiles : std::vector{tiles.front()};
}

}  // namespace

void Dumps::start() {
  visits_.clear();
  files_.clear();
}

void Dumps::after(const sim::ProbedOp& effect) {
  const sim::SourceOp& site = effect.site();
  const int line = site.location.line;
  if (std::ranges::count(points_, line, &DumpPoint::line) == 0) return;
  const std::vector<const isa::Access*> tiles = tiles_of(effect);
  if (tiles.empty() || std::filesystem::path(site.location.file).filename() != kernel_.filename()) return;
  const int64_t visit = visits_[line]++;
  const auto wants = [&](const DumpPoint& point) {
    return point.line == line && (point.visit ? point.visit == visit : visit < kMaxVisits);
  };
  if (std::ranges::none_of(points_, wants)) return;
  for (const isa::Access* tile : tiles) {
    const isa::View& view = effect.view(*tile);
    const std::string_view role = effect.operation.op->operands[tile->operand].name;
    const bool is_named = tile->operand < site.operands.size() && !site.operands[tile->operand].name.empty();
    std::ostringstream contents;
    write_npy(contents, view);
    files_.push_back(
        {{fmt::format("line{}_{}{}.npy", line, visit, tiles.size() > 1 ? fmt::format("_{}", role) : ""), site.location,
          fmt::format("{} of {}, {}x{} {}, in block {} on {}{}", is_named ? site.operands[tile->operand].name : role,
                      site.op, view.rows(), view.cols(), name_of(view.dtype()), effect.event.block,
                      effect.event.core->name, effect.event.origin.in_iteration())},
         contents.str()});
  }
}

void Dumps::account(bool completed, std::vector<std::string>& notes) const {
  for (const auto& [line, visit, file] : points_) {
    const int64_t visits = visits_.contains(line) ? visits_.at(line) : 0;
    if (!visit && visits > kMaxVisits) {
      notes.push_back(
          fmt::format("line {} ran {} times, and the first {} were dumped; pick another with --dump {}:VISIT", line,
                      visits, kMaxVisits, line));
    }
    if (visits > visit.value_or(0)) continue;
    const std::string cause = visits == 0
                                  ? fmt::format("--dump {} gives nothing, as no op on a tile ran at that line", line)
                                  : fmt::format("--dump {}:{} gives nothing, as the last visit of that line is {}",
                                                line, visit.value_or(0), visits - 1);
    if (completed) throw bad_input({kernel_, line, 1}, "{}", cause);
    notes.push_back(cause);
  }
}

}  // namespace ptosim::driver
