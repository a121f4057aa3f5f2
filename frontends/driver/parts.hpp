// The parts of a file of IR: the dumps in a compiler's log, or what `// -----` splits.
#pragma once

#include "frontends/driver/source.hpp"

namespace ptosim::driver {

struct SourcePart {
  traces::Part part;
  std::string_view text;
  std::optional<isa::Arch> arch;  // For the dump of a lone function, that of the latest module.
};

/// Those that hold a function. Empty if the file is one whole, as it also is where its parts need one another.
/// `arch` is the one that the request or the case names.
std::vector<SourcePart> parts_of(const Source& source, bool is_nvvm, std::optional<isa::Arch> arch,
                                 const sim::Limits& limits);

/// The part with this number, or else those that name each of the entries. Throws a sim::Error if there is no such
/// number.
std::vector<SourcePart> choose_parts(std::vector<SourcePart> parts, std::optional<int> number,
                                     const std::vector<std::string>& entries, const std::string& path);

}  // namespace ptosim::driver
