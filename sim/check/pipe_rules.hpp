// The exceptions to the rule that two conflicting operations on one pipe need a barrier between them.
#pragma once

#include <optional>

#include "sim/api/ordering_rule.hpp"
#include "sim/check/access_log.hpp"

namespace ptosim::sim {

/// Describes the pairs of ops that a rule is for, in words that complete "there is no barrier between ...".
std::string_view describe(OrderingRule rule);

/// Returns the rule, if any, that applies to a conflict between an event and an earlier one that nothing orders.
/// `chain` holds the ops that the event follows element by element, and `sources` those that its values come from.
std::optional<OrderingRule> rule_for(isa::Arch arch, const Conflict& conflict, const Event& event,
                                     const Chain& chain = {}, const Chain& sources = {});

/// Returns whether the rule also holds for every earlier op with the same touch.
bool covers_earlier_ops(OrderingRule rule, const Conflict& conflict);

}  // namespace ptosim::sim
