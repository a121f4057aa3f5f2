// The value of __NPU_ARCH__. For A5 the vendor's compiler has changed it, and sources test for either number.
#pragma once

#include <functional>
#include <memory>

#include "frontends/cpp/source/tokens.hpp"

namespace ptosim::cpp {

inline constexpr int kNpuArchOfA3 = 2201;

using Passes = std::vector<std::unique_ptr<Tokens>>;

struct Preprocessed {
  Passes passes;
  std::optional<std::string> note;  // If the number decides which of the user's code is built.
};

/// Uses the current number, unless the source has code for the older one and never names the current one.
/// `text_in_no_file` is that of a source that cannot be read by its name.
Preprocessed preprocess_for_a5(const std::function<Passes(int npu_arch)>& preprocess, std::string_view text_in_no_file);

}  // namespace ptosim::cpp
