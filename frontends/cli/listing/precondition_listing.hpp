// The preconditions of tile ops, for `ptosim ops`.
#pragma once

#include <ostream>

#include "isa/op.hpp"
#include "traces/json.hpp"

namespace ptosim::cli {

/// Prints, as items of a Markdown list, what the library asks of one form of an op.
void print_preconditions(std::ostream& out, const isa::OpDef& form);
/// Prints the paragraph of the manual with the preconditions that every op has.
void print_shared_preconditions(std::ostream& out);
/// Returns the texts of a form's own preconditions, by architecture.
traces::Json preconditions_json(const isa::OpDef& form);

}  // namespace ptosim::cli
