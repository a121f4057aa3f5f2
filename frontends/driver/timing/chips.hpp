#pragma once

#include "models/description.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::driver {

/// A built-in chip, or else a file. Throws a located sim::Error; `named_at` is the place for one about the name.
models::Description load_chip(const std::string& name_or_path, const sim::Location& named_at);

}  // namespace ptosim::driver
