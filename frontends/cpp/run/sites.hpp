// The call sites of a C++ kernel, each identified by the return addresses that lead to it.
#pragma once

#include <map>
#include <set>

#include "frontends/cpp/run/image.hpp"
#include "frontends/cpp/run/register_call.hpp"
#include "isa/machine/row.hpp"
#include "isa/simt/ops.hpp"

namespace ptosim::cpp {

struct Intrinsic;

/// One intrinsic or access, reached through one chain of calls.
struct CallSite {
  sim::SourceOp site;
  std::vector<std::string> arguments;  // As the source spells them, if the source can be read.
  std::vector<sim::Location> calls;    // Its line in the user's files, and then the line of each caller.
  const Intrinsic* intrinsic = nullptr;
  const isa::simt::Op* thread_op = nullptr;                // Its row, if it is a builtin of SIMT.
  std::optional<isa::Attributes> verified;                 // The attributes with which its op last passed the verifier.
  std::unique_ptr<isa::machine::Instruction> instruction;  // Its latest machine instruction, if it is a builtin.
  /// For a vector scope, the register ops inside it. A number tells apart those that share a site.
  std::map<std::pair<const sim::SourceOp*, std::size_t>, std::unique_ptr<RegisterCall>> register_calls;
};

/// The lines on which each op ran, with the column 0, by the op's name without its namespace. The name "" has the lines
/// that call a function of the user's in which an op ran, and kInPtoIsa has those that led into the user's pto-isa.
using LinesByOp = std::map<std::string, std::set<sim::Location>>;

inline constexpr std::string_view kInPtoIsa = "pto-isa";

/// All the call sites that a kernel has reached so far.
class CallSites {
 public:
  /// The address of a call's name, and then the code addresses that lead to it, the innermost first.
  using Chain = std::vector<uintptr_t>;

  /// Returns the call site of a chain, and adds it if it is new. A site that is in none of the user's files gets the
  /// location `fallback`.
  CallSite& at(const Image& image, const Chain& chain, const char* name, const sim::Location& fallback);
  /// Returns the lines that ran, for the call sites that `entered` marks by their SourceOp::block.
  LinesByOp lines_of(const std::vector<bool>& entered) const;
  /// Supplies the text of a source, which need not be in a file.
  void add_source(const std::string& name, std::istream&& text);

 private:
  using Sites = std::map<Chain, CallSite>;
  static constexpr int kRecentBits = 12;

  void describe(CallSite& call_site, const Image& image, const Chain& chain, const char* name,
                const sim::Location& fallback);
  void read_source(CallSite& call_site);

  Sites sites_;
  /// The latest site for each hash of a chain, as every call of a kernel looks one up.
  std::vector<Sites::value_type*> recent_{std::size_t{1} << kRecentBits};
  std::map<std::string, std::vector<std::string>> lines_;
};

}  // namespace ptosim::cpp
