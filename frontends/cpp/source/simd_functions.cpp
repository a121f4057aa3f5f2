#include "frontends/cpp/source/simd_functions.hpp"

#include "frontends/cpp/source/device_functions.hpp"

namespace ptosim::cpp {
namespace {

/// The text goes after the token before the loop, since a pragma may stand between the two.
void count_for_loops(const Tokens& tokens, Range body, Edits& edits) {
  for (std::size_t i = body.begin; i < body.end; ++i) {
    if (tokens[i] != "for") continue;
    edits[i - 1].after += " if (::ptosim::abi::CountedLoop ptosim_counted; false) {} else ";
    edits[tokens[i + 1].partner].after += " if (++ptosim_counted.trips; false) {} else ";
  }
}

}  // namespace

void rewrite_simd_functions(const Tokens& tokens, Edits& edits) {
  bool makes_addresses = false;
  for (std::size_t i = 0; i < tokens.size() && !makes_addresses; ++i)
    makes_addresses = tokens[i].is_any_of({"vag_b8", "vag_b16", "vag_b32"});
  for (const DeviceFunction& function : device_functions(tokens)) {
    for (std::size_t i = function.range.begin; i < function.body.begin; ++i) {
      if (tokens[i] == "__simd_vf__")
        edits[function.body.begin].after += " const ::ptosim::abi::VectorScope ptosim_scope;";
    }
    if (makes_addresses && !function.constexpr_at) count_for_loops(tokens, function.body, edits);
  }
}

}  // namespace ptosim::cpp
