// VMI's ops in the IR. Their syntax and their checks follow from the rows in isa/scope/vmi.
#pragma once

#include "frontends/ir/syntax/op_forms.hpp"

namespace ptosim::ir::vmi {

std::vector<OpForm> forms();

}  // namespace ptosim::ir::vmi
