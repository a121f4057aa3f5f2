// Makes the summary of the GM bytes that a launch touches.
#pragma once

#include <map>

#include "sim/api/gm_summary.hpp"
#include "sim/api/observer.hpp"

namespace ptosim::sim {

/// An observer that collects the GM touches of each site. Its size follows the distinct ranges, and not the ops.
class GmSummariser final : public Observer {
 public:
  void on_event(const EventPtr& event, const Clock& before) override;
  /// Returns the accesses in source order, and leaves none.
  GmSummary take();

 private:
  struct Ranges {
    void add(const isa::StridedRange& range);

    std::vector<isa::StridedRange> all;
    std::size_t distinct = 0;  // How many there were when repeats were last removed.
  };

  std::map<std::tuple<const SourceOp*, int, GmUse>, Ranges> ranges_;
};

}  // namespace ptosim::sim
