// Refuses a built source if pto-isa would not compile one of its calls.
#pragma once

#include <string>
#include <string_view>

#include "frontends/cpp/source/toolchain.hpp"

namespace ptosim::cpp {

/// Throws a sim::Error at the first call that the library refuses. `built` is what the toolchain has made of `text`.
void refuse_bad_calls(Toolchain& toolchain, std::string text, std::string_view built);

}  // namespace ptosim::cpp
