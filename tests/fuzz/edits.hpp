// The fuzzer's edits of text.
#pragma once

#include <random>
#include <string>

namespace ptosim::fuzz {

/// Changes a number, a word or a line. Unlike an edit of bytes, that often leaves valid IR or JSON, which then runs.
std::string edited(std::string text, std::minstd_rand& random);

}  // namespace ptosim::fuzz
