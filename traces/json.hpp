// The JSON type and the helpers that all JSON output shares.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "sim/api/source_op.hpp"

namespace ptosim::traces {

using Json = nlohmann::ordered_json;

/// Returns JSON as text, with invalid UTF-8 replaced. File names and source text need not be valid UTF-8, but JSON
/// must.
inline std::string to_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

inline Json json_of(const sim::Location& location) {
  return {{"file", location.file}, {"line", location.line}, {"column", location.column}};
}

}  // namespace ptosim::traces
