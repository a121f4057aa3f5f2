#pragma once

#include <map>
#include <vector>

#include "sim/access_log.hpp"

namespace ptosim::sim {

/// The first time that two places in the source raced, and how often they did.
struct Race {
  struct Side {
    EventPtr event;
    Touch touch;
  };

  Side first;  // On one core, the earlier in program order.
  Side second;
  isa::ByteRange bytes;
  int64_t count = 0;
};

/// Finds conflicting operations that no chain of synchronisation orders. The verdict holds for every interleaving
/// of the run's control path.
class RaceChecker final : public Observer {
 public:
  explicit RaceChecker(isa::Arch arch) : arch_(arch) {}

  void on_event(const EventPtr& event, const Clock& before) override;
  const std::vector<Race>& races() const { return races_; }

 private:
  isa::Arch arch_;
  AccessLog log_;
  std::vector<Race> races_;
  std::map<std::pair<const Site*, const Site*>, std::size_t> race_of_sites_;
};

}  // namespace ptosim::sim
