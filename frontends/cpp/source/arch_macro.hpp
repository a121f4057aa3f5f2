// Chooses the value of __NPU_ARCH__. For A5 the vendor's compiler has changed it, and sources test for either number.
#pragma once

#include <functional>
#include <memory>

#include "frontends/cpp/source/tokens.hpp"

namespace ptosim::cpp {

inline constexpr int kNpuArchOfA3 = 2201;

/// A preprocessed source, once for each target that it is built for: a kind of core, or the host.
using Passes = std::vector<std::unique_ptr<Tokens>>;

/// The source as it was preprocessed with the chosen number.
struct Preprocessed {
  Passes passes;
  std::optional<std::string> note;  // A note for the user, if the number decides which of their code is built.
};

/// Preprocesses a source with A5's current number, unless it has code for the older number and never names the current
/// one. `text_in_no_file` is the text of a source that cannot be read by its name.
Preprocessed preprocess_for_a5(const std::function<Passes(int npu_arch)>& preprocess, std::string_view text_in_no_file);

}  // namespace ptosim::cpp
