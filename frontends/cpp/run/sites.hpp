// The call sites of a C++ kernel, each identified by the return addresses that lead to it.
#pragma once

#include <map>
#include <set>

#include "frontends/cpp/run/image.hpp"
#include "isa/op.hpp"

namespace ptosim::cpp {

struct Intrinsic;

/// One intrinsic or access, reached through one chain of calls.
struct CallSite {
  sim::SourceOp site;
  std::vector<std::string> arguments;  // As the source spells them, if the source can be read.
  std::vector<sim::Location> calls;    // Its line in the user's files, and then the line of each caller.
  const Intrinsic* intrinsic = nullptr;
  std::optional<isa::Attributes> verified;  // The attributes with which its op last passed the verifier.
};

/// The lines on which each op ran, with the column 0, by the op's name without its namespace. The name "" has the lines
/// that call a function of the user's in which an op ran.
using LinesByOp = std::map<std::string, std::set<sim::Location>>;

/// All the call sites that a kernel has reached so far.
class CallSites {
 public:
  /// Returns the call site that these code addresses lead to, the innermost first, and adds it if it is new. A site
  /// that is in none of the user's files gets the location `fallback`.
  CallSite& at(const Image& image, const std::vector<uintptr_t>& code, const char* name, const sim::Location& fallback);
  /// Returns the lines that ran, for the call sites that `entered` marks by their SourceOp::block.
  LinesByOp lines_of(const std::vector<bool>& entered) const;
  /// Supplies the text of a source, which need not be in a file.
  void add_source(const std::string& name, std::istream&& text);

 private:
  void read_source(CallSite& call_site);

  std::map<std::pair<std::vector<uintptr_t>, const char*>, CallSite> sites_;
  std::map<std::string, std::vector<std::string>> lines_;
};

}  // namespace ptosim::cpp
