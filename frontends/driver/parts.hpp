// Splits a file of IR into parts: the dumps in a compiler's log, or the pieces between `// -----` lines.
#pragma once

#include "frontends/driver/source.hpp"

namespace ptosim::driver {

/// One part of a file of IR, which is compiled by itself.
struct SourcePart {
  traces::Part part;
  std::string_view text;
  std::optional<isa::Arch> arch;  // For the dump of a lone function, the architecture of the latest module before it.
};

/// Returns the parts of the source that hold a function. The list is empty if the file is one whole, which includes a
/// file whose parts need one another. `arch` is the architecture that the request or the case names.
std::vector<SourcePart> parts_of(const Source& source, bool is_nvvm, std::optional<isa::Arch> arch,
                                 const sim::Limits& limits);

/// Returns the part with this number, or else the parts that mention every entry. Throws a sim::Error if no part has
/// the number.
std::vector<SourcePart> choose_parts(std::vector<SourcePart> parts, std::optional<int> number,
                                     const std::vector<std::string>& entries, const std::string& path);

}  // namespace ptosim::driver
