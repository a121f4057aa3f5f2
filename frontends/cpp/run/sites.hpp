// The places in a C++ source, known by the return addresses that lead to them.
#pragma once

#include <map>
#include <set>

#include "frontends/cpp/run/image.hpp"
#include "isa/op.hpp"

namespace ptosim::cpp {

struct Intrinsic;

/// One intrinsic or access, reached through one chain of calls.
struct Place {
  sim::SourceOp site;
  std::vector<std::string> arguments;  // As the source spells them, if it is at hand.
  std::vector<sim::Location> calls;    // Its own line in the user's files, and then those of the calls around it.
  const Intrinsic* intrinsic = nullptr;
  std::optional<isa::Attributes> verified;  // With which the op has passed the verifier.
};

/// Lines with the column 0, by the name of an op without its namespace. Those that call a function of the user's in
/// which an op ran stand under "".
using LinesByOp = std::map<std::string, std::set<sim::Location>>;

class Places {
 public:
  /// `code` holds addresses in the image, the innermost first. Those in no file of the user's stand at `fallback`.
  Place& at(const Image& image, const std::vector<uintptr_t>& code, const char* name, const sim::Location& fallback);
  /// The lines that ran, for the places that `entered` marks by their SourceOp::block.
  LinesByOp lines_of(const std::vector<bool>& entered) const;
  /// For a source that is in no file.
  void add_source(const std::string& name, std::istream&& text);

 private:
  void read_source(Place& place);

  std::map<std::pair<std::vector<uintptr_t>, const char*>, Place> places_;
  std::map<std::string, std::vector<std::string>> lines_;
};

}  // namespace ptosim::cpp
