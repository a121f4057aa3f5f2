// Parses JSON so that errors can name a line and a column.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "sim/api/source_op.hpp"

namespace ptosim::driver {

/// A JSON document that knows where each of its members stands in the text.
class LocatedJson {
 public:
  using Pointer = nlohmann::json::json_pointer;

  /// Throws a located sim::Error for a syntax error or a repeated key.
  LocatedJson(std::string text, std::string path);

  const nlohmann::json& root() const { return root_; }
  /// Returns the location of a member or an object or, if that is unknown, of the nearest one that encloses it.
  sim::Location locate(Pointer pointer) const;

 private:
  sim::Location at_offset(std::size_t offset) const;

  std::string text_;
  std::string path_;
  std::vector<std::size_t> line_starts_{0};
  std::map<std::string, std::size_t> offsets_;
  nlohmann::json root_;
};

}  // namespace ptosim::driver
