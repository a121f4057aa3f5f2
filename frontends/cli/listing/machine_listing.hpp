// The part of `ptosim ops` that lists the machine instructions, in each of its forms.
#pragma once

#include <ostream>

#include "traces/json.hpp"

namespace ptosim::cli {

traces::Json machine_instructions_json();
void print_machine_table(std::ostream& out);
void print_machine_manual(std::ostream& out);

}  // namespace ptosim::cli
