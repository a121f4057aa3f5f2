#include "traces/timing/diff.hpp"

#include <fmt/ostream.h>

#include <algorithm>
#include <deque>
#include <map>

#include "traces/json.hpp"

namespace ptosim::traces {
namespace {

using Figure = Summary::Figure;

constexpr std::size_t kMaxListed = 6;

/// One group of figures in a diff, with its JSON key and its title.
struct Section {
  const char* key;
  const char* title;
  std::vector<Figure> Summary::*figures;
  bool needs_path;
};
constexpr std::array<Section, 5> kSections{{{"parts", "critical path", &Summary::parts, true},
                                            {"lines", "lines on the critical path", &Summary::lines, true},
                                            {"stalls", "stalls, over all cores", &Summary::stalls, true},
                                            {"busy", "busy, on the busiest core", &Summary::busy, false},
                                            {"work", "work", &Summary::work, false}}};

bool has_paths(const Pair& pair) { return !pair.before.bound.empty() && !pair.after.bound.empty(); }

std::vector<Change> changes_in(const Pair& pair, const Section& section) {
  if (section.needs_path && !has_paths(pair)) return {};
  std::vector<Change> changes = changes_between(pair.before.*section.figures, pair.after.*section.figures);
  // A figure that an earlier release did not report does not count as a change.
  if (!has_paths(pair))
    std::erase_if(changes,
                  [](const Change& change) { return change.before.name.empty() || change.after.name.empty(); });
  return changes;
}

std::string growth_of(double before, double after) {
  return before > 0 ? fmt::format("{:+.1f}%", 100 * (after / before - 1)) : "from nothing";
}

Json change_json(const Change& change) {
  Json result{{"name", change.either().name}, {"before", change.before.value}, {"after", change.after.value}};
  if (!change.either().location) return result;
  result["location_before"] = change.before.location ? json_of(*change.before.location) : Json();
  result["location_after"] = change.after.location ? json_of(*change.after.location) : Json();
  return result;
}

Json side_json(const Summary& side) {
  return {{"file", side.file},
          {"entry", side.entry},
          {"status", isa::name_of(side.status)},
          {"chip", side.chip},
          {"timing_model", side.timing_model},
          {"cycles", side.cycles.value()},
          {"time_us", side.time_us},
          {"bound", side.bound.empty() ? Json() : Json(side.bound)}};
}

}  // namespace

std::string Change::to_string() const {
  return fmt::format("{} {:+} ({} -> {})", either().name, growth(), before.value, after.value);
}

std::vector<Change> changes_between(const std::vector<Figure>& before, const std::vector<Figure>& after) {
  std::vector<Change> changes;
  changes.reserve(before.size() + after.size());
  for (const Figure& figure : before) changes.push_back({figure});
  std::ranges::stable_sort(changes, {}, [](const Change& change) { return change.before.location; });
  std::vector<Figure> left = after;
  std::ranges::stable_sort(left, {}, &Figure::location);

  // Match the ops of the two runs by the text of their lines, or else by line number. The rest pair up in the source's
  // order.
  enum class Likeness : uint8_t { TextAndLine, Text, Line, Name };
  for (const Likeness likeness : {Likeness::TextAndLine, Likeness::Text, Likeness::Line, Likeness::Name}) {
    const auto key_of = [&](const Figure& figure) {
      const bool by_line = figure.location && (likeness == Likeness::TextAndLine || likeness == Likeness::Line);
      return std::tuple(figure.name, likeness <= Likeness::Text ? figure.text : "",
                        by_line ? figure.location->line : 0);
    };
    std::map<std::tuple<std::string, std::string, int>, std::deque<Change*>> open;
    for (Change& change : changes) {
      if (change.after.name.empty()) open[key_of(change.before)].push_back(&change);
    }
    std::erase_if(left, [&](const Figure& figure) {
      std::deque<Change*>& alike = open[key_of(figure)];
      if (alike.empty()) return false;
      alike.front()->after = figure;
      alike.pop_front();
      return true;
    });
  }
  for (const Figure& figure : left) changes.push_back({{}, figure});
  std::erase_if(changes, [](const Change& change) { return change.growth() == 0; });
  std::ranges::stable_sort(changes, std::greater<>(), [](const Change& change) { return std::abs(change.growth()); });
  return changes;
}

void write_diff(std::ostream& out, const Pair& pair) {
  const auto& [before, after] = pair;
  const int64_t from = before.cycles.value();
  const int64_t to = after.cycles.value();
  fmt::print(out, "{} -> {}: {} -> {} cycles ({})\n", before.file, after.file, from, to,
             from == to ? "no change" : growth_of(static_cast<double>(from), static_cast<double>(to)));
  if (before.chip != after.chip) {
    fmt::print(out, "  {:.3f} us on {} -> {:.3f} us on {} ({})\n", before.time_us, before.chip, after.time_us,
               after.chip, growth_of(before.time_us, after.time_us));
  }
  if (before.timing_model != after.timing_model)
    out << "  note: two releases with different timing models made these, so the kernel may not be the cause\n";
  for (const Summary* side : {&before, &after}) {
    if (side->status != Status::Ok)
      fmt::print(out, "  note: the status of {} is {}\n", side->file, isa::name_of(side->status));
  }
  if (has_paths(pair) && before.bound != after.bound)
    fmt::print(out, "  before: {}\n  after:  {}\n", before.bound, after.bound);
  for (const Section& section : kSections) {
    const std::vector<Change> changes = changes_in(pair, section);
    if (!changes.empty()) fmt::print(out, "  {}:\n", section.title);
    int64_t rest = 0;
    for (std::size_t i = 0; i < changes.size(); ++i) {
      const std::optional<sim::Location>& at = changes[i].either().location;
      if (i >= kMaxListed && at) {
        rest += changes[i].growth();
      } else {
        fmt::print(out, "    {}{}\n", at ? at->to_string() + ": " : "", changes[i].to_string());
      }
    }
    if (changes.size() > kMaxListed && changes.front().either().location)
      fmt::print(out, "    {} more, together {:+}\n", changes.size() - kMaxListed, rest);
  }
}

void write_diff_json(std::ostream& out, std::span<const Pair> pairs, const std::vector<std::string>& unmatched) {
  Json list = Json::array();
  for (const Pair& pair : pairs) {
    Json& entry = list.emplace_back(Json{{"before", side_json(pair.before)}, {"after", side_json(pair.after)}});
    for (const Section& section : kSections) {
      Json& changes = entry[section.key] = Json::array();
      for (const Change& change : changes_in(pair, section)) changes.push_back(change_json(change));
    }
  }
  out << to_text({{"schema", 1}, {"diffs", std::move(list)}, {"unmatched", unmatched}}, 2) << '\n';
}

}  // namespace ptosim::traces
