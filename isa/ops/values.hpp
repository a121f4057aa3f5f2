// The elements of a view as plain numbers, for code that looks at data and knows no op.
#pragma once

#include <span>
#include <vector>

#include "isa/types/view.hpp"

namespace ptosim::isa {

/// Returns the view's elements row by row. A packed type gives two for each byte.
std::vector<double> values_of(const View& view);

/// Sets the view's elements from `values`, one for each, rounded to nearest even. The type must not be a packed one.
void set_values(const View& view, std::span<const double> values);

}  // namespace ptosim::isa
