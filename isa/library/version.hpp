// The version of pto-isa that the tile ops model.
#pragma once

#include <string_view>

namespace ptosim::isa::library {

inline constexpr std::string_view kModelledCommit = "3186c381";
/// The digest of that commit's headers for a board, as frontends/cpp/source/pto_isa.cpp computes it.
inline constexpr std::string_view kModelledDigest = "c6f9a79e-543c-51f7-90da-889ee0edb2fb";

}  // namespace ptosim::isa::library
