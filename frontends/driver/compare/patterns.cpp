#include "frontends/driver/compare/patterns.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

namespace ptosim::driver {
namespace {

/// Describes which of some numbered things are marked, or returns nothing if they form no pattern. At least one must be
/// unmarked.
std::optional<std::string> pattern_among(const std::vector<bool>& marked, std::string_view noun) {
  constexpr std::size_t kMaxListed = 4;
  std::vector<int64_t> picked;
  for (int64_t i = 0; i < std::ssize(marked); ++i) {
    if (marked[i]) picked.push_back(i);
  }
  const int64_t total = std::ssize(marked);
  const int64_t count = std::ssize(picked);
  const int64_t step = count > 1 ? picked[1] - picked[0] : 1;
  const bool is_even =
      std::ranges::adjacent_find(picked, [&](int64_t a, int64_t b) { return b - a != step; }) == picked.end();
  if (is_even && step == 1) {
    const bool is_first = picked.front() == 0;
    if (!is_first && picked.back() != total - 1) {
      return count == 1 ? fmt::format("{} {} of {}", noun, picked.front(), total)
                        : fmt::format("{}s {} to {} of {}", noun, picked.front(), picked.back(), total);
    }
    const std::string_view end = is_first ? "first" : "last";
    return count == 1 ? fmt::format("the {} {} of {}", end, noun, total)
                      : fmt::format("the {} {} {}s of {}", end, count, noun, total);
  }
  if (is_even && picked.front() < step && picked.back() + step >= total) {
    return fmt::format("{} of {}, from {} {}",
                       step == 2 ? fmt::format("every second {}", noun) : fmt::format("one {} in every {}", noun, step),
                       total, noun, picked.front());
  }
  if (picked.size() <= kMaxListed) return fmt::format("{}s {} of {}", noun, fmt::join(picked, ", "), total);
  return std::nullopt;
}

bool all_marked(const std::vector<bool>& marked) { return std::ranges::count(marked, false) == 0; }

/// Says which blocks have wrong tiles, unless all do, and removes the tiles of the other blocks.
std::optional<std::string> which_blocks(std::vector<StoredTile>& tiles) {
  std::vector<bool> marked(std::ranges::max(tiles, {}, &StoredTile::block).block + 1);
  for (const StoredTile& tile : tiles) marked[tile.block] = marked[tile.block] || tile.wrong > 0;
  if (std::erase_if(tiles, [&](const StoredTile& tile) { return !marked[tile.block]; }) == 0) return std::nullopt;
  const int64_t count = std::ranges::count(marked, true);
  if (count == 1) return fmt::format("only block {} of {}", tiles.front().block, marked.size());
  return "only " + pattern_among(marked, "block").value_or(fmt::format("{} of {} blocks", count, marked.size()));
}

/// Like which_blocks(), but for the two vector cores of a mixed block.
std::optional<std::string> which_subblock(std::vector<StoredTile>& tiles) {
  std::map<int, int> first_cores;
  for (const StoredTile& tile : tiles) {
    int& first = first_cores.try_emplace(tile.block, tile.core).first->second;
    first = std::min(first, tile.core);
  }
  const auto subblock_of = [&](const StoredTile& tile) { return tile.core == first_cores.at(tile.block) ? 0 : 1; };
  std::array<bool, 2> marked{};
  for (const StoredTile& tile : tiles) marked[subblock_of(tile)] |= tile.wrong > 0;
  if (std::erase_if(tiles, [&](const StoredTile& tile) { return !marked[subblock_of(tile)]; }) == 0)
    return std::nullopt;
  return fmt::format("only sub-block {}", marked[0] ? 0 : 1);
}

/// Says which tiles are wrong. Each core numbers the tiles of each of its blocks from 0.
std::optional<std::string> which_tiles(const std::vector<StoredTile>& tiles) {
  std::map<std::pair<int, int>, std::size_t> counts;
  std::vector<bool> marked;
  for (const StoredTile& tile : tiles) {
    const std::size_t number = counts[{tile.block, tile.core}]++;
    marked.resize(std::max(marked.size(), number + 1));
    if (tile.wrong > 0) marked[number] = true;
  }
  const auto is_wrong = [](const StoredTile& tile) { return tile.wrong > 0; };
  const int64_t wrong = std::ranges::count_if(tiles, is_wrong);
  const int64_t numbers = std::ranges::count(marked, true);
  if (tiles.size() == 1) return std::nullopt;
  if (wrong == std::ssize(tiles)) return fmt::format("all {} tiles", wrong);
  const std::string some = fmt::format("{} of {} tiles", wrong, tiles.size());
  if (wrong != numbers * std::ssize(counts) || all_marked(marked)) return some;
  return pattern_among(marked, "tile").value_or(some) +
         (numbers == 1 ? std::ranges::find_if(tiles, is_wrong)->iteration : "");
}

/// Says which rows or columns are wrong. They are also counted from the end, where a ragged tail has its faults.
std::optional<std::string> which_lines(const std::vector<StoredTile>& tiles, std::vector<bool> StoredTile::*lines,
                                       std::string_view noun) {
  std::vector<bool> from_start;
  std::vector<bool> from_end;
  bool all_whole = true;
  for (const StoredTile& tile : tiles) {
    const std::vector<bool>& own = tile.*lines;
    if (tile.wrong == 0) continue;
    all_whole = all_whole && all_marked(own);
    from_start.resize(std::max(from_start.size(), own.size()));
    from_end.resize(from_start.size());
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (own[i]) from_start[i] = from_end[own.size() - 1 - i] = true;
    }
  }
  std::reverse(from_end.begin(), from_end.end());
  const bool is_tail = std::ranges::count(from_end, true) < std::ranges::count(from_start, true);
  const std::vector<bool>& marked = is_tail ? from_end : from_start;
  return all_whole || all_marked(marked) ? std::nullopt : pattern_among(marked, noun);
}

std::string where_in_tiles(const std::vector<StoredTile>& tiles) {
  int64_t wrong = 0;
  int64_t kept = 0;
  for (const StoredTile& tile : tiles) {
    wrong += tile.wrong;
    kept += tile.wrong > 0 ? tile.kept : 0;
  }
  if (wrong == kept) return "every element";
  const std::optional<std::string> rows = which_lines(tiles, &StoredTile::wrong_rows, "row");
  const std::optional<std::string> cols = which_lines(tiles, &StoredTile::wrong_cols, "column");
  if (rows && cols) return fmt::format("{}, in {}", *cols, *rows);
  if (rows || cols) return rows.value_or("") + cols.value_or("");
  return fmt::format("{:.2g}% of the elements, scattered",
                     std::min(99.0, 100.0 * static_cast<double>(wrong) / static_cast<double>(kept)));
}

}  // namespace

std::string pattern_of(const std::vector<StoredTile>& tiles) {
  std::vector<StoredTile> rest = tiles;
  // A store that later stores overwrote completely is neither right nor wrong.
  std::erase_if(rest, [](const StoredTile& tile) { return tile.kept == 0; });
  std::vector<std::string> parts;
  for (const std::optional<std::string>& part : {which_blocks(rest), which_subblock(rest), which_tiles(rest)}) {
    if (part) parts.push_back(*part);
  }
  parts.push_back(where_in_tiles(rest));
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace ptosim::driver
