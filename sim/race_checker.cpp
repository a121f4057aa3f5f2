#include "sim/race_checker.hpp"

#include <algorithm>

#include "sim/pipe_rules.hpp"

namespace ptosim::sim {

void RaceChecker::on_event(const EventPtr& event, const Clock& before) {
  std::vector<std::size_t> counted;
  log_.for_each_conflict(*event, [&](const Conflict& conflict) {
    const Event& earlier = *conflict.earlier;
    if (before.covers(earlier.core->index, earlier.pipe, earlier.ordinal)) return;
    const bool same_core = earlier.core == event->core;
    if (same_core && earlier.pipe == event->pipe && safe_on_one_pipe(arch_, earlier, *event)) return;

    const auto sites = std::minmax(earlier.origin.site, event->origin.site, std::less<>());
    const auto [found, is_new] = race_of_sites_.try_emplace(sites, races_.size());
    if (is_new) {
      Race& race = races_.emplace_back(
          Race{{conflict.earlier, conflict.earlier_touch}, {event, conflict.touch}, conflict.bytes});
      // A pipe that was held up runs its operation after ones that were issued later.
      if (same_core && earlier.issued > event->issued) std::swap(race.first, race.second);
    }
    if (std::ranges::find(counted, found->second) != counted.end()) return;
    counted.push_back(found->second);
    ++races_[found->second].count;
  });
  log_.add(event);
}

}  // namespace ptosim::sim
