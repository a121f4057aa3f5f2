#include "sim/api/runner.hpp"

#include "sim/support/limits.hpp"

namespace ptosim::sim {

void Runner::refuse_more(int64_t limit, std::string_view what, const OpInstance& origin) {
  throw Error(Finding::at(*origin.site, FindingKind::InvalidInput,
                          fmt::format("the launch runs more than {} {}; if it is not an endless loop, {}", limit, what,
                                      how_to_raise({.instructions = limit}, &Limits::instructions))));
}

}  // namespace ptosim::sim
