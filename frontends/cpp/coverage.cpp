#include "frontends/cpp/coverage.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "sim/support/text.hpp"

namespace ptosim::cpp {
namespace {

bool lies_on(const Effect& effect, const std::set<sim::Location>& lines) {
  const auto next = lines.lower_bound({effect.location.file, effect.location.line});
  return next != lines.end() && next->file == effect.location.file && next->line <= effect.last_line;
}

}  // namespace

Effects live_effects(Effects effects, const Image& image) {
  for (std::vector<Effect>& function : effects) {
    for (Effect& effect : function) effect.location.file = image.name_of_file(effect.location.file);
    std::erase_if(function, [&](const Effect& effect) { return !lies_on(effect, image.lines_with_code()); });
  }
  const auto leads_nowhere = [&](const Effect& effect) {
    return !effect.callees.empty() &&
           std::ranges::all_of(effect.callees, [&](std::size_t i) { return effects[i].empty(); });
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::vector<Effect>& function : effects) changed = std::erase_if(function, leads_nowhere) > 0 || changed;
  }
  return effects;
}

void add_unreached(const Effects& effects, const LinesByOp& reached, std::vector<sim::Unreached>& list) {
  const auto ran = [&](const Effect& effect) {
    return std::ranges::any_of(std::array{effect.op, std::string(kInPtoIsa)}, [&](const std::string& op) {
      const auto lines = reached.find(op);
      return lines != reached.end() && lies_on(effect, lines->second);
    });
  };
  for (const std::vector<Effect>& function : effects) {
    if (&function != effects.data() && std::ranges::none_of(function, ran)) continue;
    for (auto first = function.begin(); (first = std::find_if_not(first, function.end(), ran)) != function.end();) {
      const auto end = std::find_if(first, function.end(), ran);
      const int last_line = end[-1].last_line;
      const std::string lines =
          last_line > first->location.line ? fmt::format("the code from here to line {}", last_line) : "the code here";
      if (std::ranges::count(list, first->location, &sim::Unreached::location) == 0) {
        list.push_back({first->location,
                        fmt::format("{} never ran; it has {}", lines, sim::counted(end - first, "sync or memory op"))});
      }
      first = end;
    }
  }
}

}  // namespace ptosim::cpp
