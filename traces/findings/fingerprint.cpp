#include "traces/findings/fingerprint.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <set>

namespace ptosim::traces {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Returns a line of code without its spaces, its comment and its loc(...). It also drops the numbers of values such as
/// %12 and %v_12, which a compiler renumbers after any edit.
std::string essence_of(std::string_view line) {
  // A generated file may be one long line.
  constexpr std::size_t kMaxRead = 4096;
  line = line.substr(0, kMaxRead);
  line = line.substr(0, std::min({line.find("//"), line.find(" loc("), line.find("\tloc(")}));
  std::string essence;
  bool in_name = false;
  for (const char c : line) {
    in_name = c == '%' || (in_name && (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'));
    const bool is_counter = in_name && is_digit(c) && (essence.back() == '%' || essence.back() == '_');
    if (!is_counter && c != ' ' && c != '\t') essence += c;
  }
  return essence;
}

}  // namespace

std::string fingerprint_of(const sim::Finding& finding, const Sources& sources) {
  return fingerprint_of(finding, sources, finding.severity);
}

std::string fingerprint_of(const sim::Finding& finding, const Sources& sources, sim::Severity severity) {
  std::multiset<std::string> code;
  for (const sim::Location& location : finding.locations) code.insert(essence_of(sources.whole_line_at(location)));
  const std::string text =
      fmt::format("{}\n{}\n{}", isa::name_of(finding.kind), isa::name_of(severity), fmt::join(code, "\n"));
  return to_string(boost::uuids::name_generator_sha1(boost::uuids::uuid{})(text));
}

}  // namespace ptosim::traces
