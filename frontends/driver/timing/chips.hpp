// Loads the chip description that --chip or a case names.
#pragma once

#include "models/description.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::driver {

/// Returns the built-in chip of this name, or else reads the file. Throws a located sim::Error, which stands at
/// `named_at` if the name itself is wrong.
models::Description load_chip(const std::string& name_or_path, const sim::Location& named_at);

}  // namespace ptosim::driver
