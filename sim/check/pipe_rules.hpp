#pragma once

#include <optional>

#include "sim/api/ordering_rule.hpp"
#include "sim/check/access_log.hpp"

namespace ptosim::sim {

/// Completes "there is no barrier between ...".
std::string_view describe(OrderingRule rule);

/// For a conflict between an event and an earlier one of its pipe and core. `chain` is what the event follows.
std::optional<OrderingRule> rule_for(isa::Arch arch, const Conflict& conflict, const Event& event,
                                     const Chain& chain = {});

/// Whether the excuse holds for every earlier op with the same touch too.
bool covers_earlier_ops(OrderingRule rule, const Conflict& conflict);

}  // namespace ptosim::sim
